"""Tells the YAML formats around PyTorch apart, so that a file of the wrong one gets one message."""

from __future__ import annotations

from collections import Counter
from typing import Final, NamedTuple

from opforge.diagnostics import Source, Span, fail
from opforge.syntax.yaml_nodes import Mapping, Node, Scalar, Sequence


class Format(NamedTuple):
    name: str
    # What to do with such a file.
    use: str


OPERATORS: Final = Format("an operator file", "'opforge check' and 'opforge build' take it")
TAGS: Final = Format("a tags file", "put it beside the operator file, as tags.yaml")
DERIVATIVES: Final = Format(
    "a derivatives file", "check it with 'opforge check OPERATORS.yaml --derivatives FILE'"
)
BACKEND: Final = Format("a backend's list of operators", "'opforge backend' takes it")
SELECTION: Final = Format("the operator list of a selective build", "'opforge gen' takes it as a selection")
_NAMES = Format(
    "a list of names without schemas",
    "'opforge backend' takes such names, under 'supported:'. To declare operators, write each one's schema",
)
_EXECUTORCH = Format(
    "in ExecuTorch's format, with 'kernels' or 'op' keys",
    "opforge does not read it. PyTorch's format has a schema under 'func', and the kernels under 'dispatch'",
)
_DECLARATIONS = Format("a generated Declarations.yaml", "use the native_functions.yaml that it was made from")
_VENDORS = "opforge does not read it. 'opforge backend' takes a list of ATen's names under 'supported:'"
_OP_PLUGIN = Format("in the format of Ascend's op-plugin", _VENDORS)
_MLU = Format("in the format of torch_mlu", _VENDORS)

# By a key that only that format has: at the top of the file, and in an entry of a list.
_TOP_KEYS = {
    "backend": BACKEND,
    "cpp_namespace": BACKEND,
    "operators": SELECTION,
    "include_all_operators": SELECTION,
    "official": _OP_PLUGIN,
    "aten": _MLU,
}
_ENTRY_KEYS = {
    "op": _EXECUTORCH,
    "kernels": _EXECUTORCH,
    "operator_name": _DECLARATIONS,
    "func": OPERATORS,
    "name": DERIVATIVES,
    "tag": TAGS,
}
# Enough entries to tell, and few enough to cost nothing.
_SAMPLE = 50


def refuse_other_format(source: Source, root: Node, expected: Format) -> None:
    """Raises OpforgeError if most of the file is in another format."""
    if isinstance(root, Mapping):
        found = next((kind for key, kind in _TOP_KEYS.items() if key in root.items), None)
    elif isinstance(root, Sequence) and root.items:
        sample = root.items[:: len(root.items) // _SAMPLE + 1]
        [(found, count)] = Counter(map(_format_of, sample)).most_common(1)
        # One entry alone is more likely a slip, unless it has all the marks of ExecuTorch's.
        if count * 2 <= len(sample) or (count == 1 and not _has_keys(sample[0], "op", "kernels")):
            return
    else:
        return
    if found and found is not expected:
        fail(Span(source, root.start), f"this is not {expected.name}: it is {found.name}", found.use)


def _format_of(entry: Node) -> Format | None:
    found = next((kind for key, kind in _ENTRY_KEYS.items() if _has_keys(entry, key)), None)
    name = entry.items["func"][1] if found is OPERATORS and isinstance(entry, Mapping) else entry
    if isinstance(name, Scalar) and name.text.replace("::", "").replace(".", "").isidentifier():
        return _NAMES
    return found


def _has_keys(entry: Node, *keys: str) -> bool:
    return isinstance(entry, Mapping) and all(key in entry.items for key in keys)
