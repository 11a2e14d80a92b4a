"""Lists the errors that opforge words in its own way. Each keeps the words that PyTorch's tests match on.

Both sides' messages are put into opforge's words, so the kind of error and its values are still compared.
"""

import re

# What PyTorch says, and what opforge says in its place.
_WORDINGS = (
    (
        r"Bad in-place call: input tensor (\w+) (.*) and output tensor \1 (.*) should match",
        r"an in-place operator cannot change its tensor's \1 from \2 to \3",
    ),
    (
        r"Cannot inplace into non-meta tensor with meta tensor argument",
        r"an in-place operator with a meta argument can write only to a meta tensor",
    ),
    (
        r", please report a bug to PyTorch\. mutating a non-functional tensor .* functionalize\(\) call\.",
        r"cannot write a functional tensor's values to a plain tensor, as the trace would miss that write: "
        r"make the written tensor an input of the traced function, or a buffer of its module",
    ),
    (
        r", please report a bug to PyTorch\. structured kernels don't support multi-device outputs",
        r"the outputs of one call must be on one device",
    ),
    (
        r"Expected a proper Tensor but got None \(.*\) for argument #(\d+) ('\w+')",
        r"argument \2, at index \1, needs a tensor, but got None or an undefined one",
    ),
    (
        r"(does not support it) because it has not been implemented yet\.\nPlease file .*",
        r"\1: it has no forward formula",
    ),
    (r"expected tuple of (\d+) elements but got (\d+)", r"needs a tuple of \1 tensors, not of \2"),
    (r"(does not support it) because it is an out= function", r"\1: no out= function has a forward formula"),
)


def in_our_words(message: str) -> str:
    for theirs, ours in _WORDINGS:
        message = re.sub(theirs, ours, message)
    return message
