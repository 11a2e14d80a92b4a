"""Tells the YAML formats around PyTorch apart, so that a file of the wrong one gets one message."""

from __future__ import annotations

import re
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
    "a derivatives file",
    "check it with 'opforge check OPERATORS.yaml --derivatives FILE', and give it to 'opforge build' after the operators",
)
BACKEND: Final = Format("a backend's list of operators", "'opforge backend' takes it")
SELECTION: Final = Format("the operator list of a selective build", "'opforge gen' takes it as a selection")
NAMES: Final = Format(
    "a list of names without schemas, as torch_musa's is",
    "'opforge import FILE' turns it into a list for 'opforge backend'. To declare operators, write their schemas",
)
_EXECUTORCH = Format(
    "in ExecuTorch's format, with 'kernels' or 'op' keys",
    "opforge does not read it. PyTorch's format has a schema under 'func', and the kernels under 'dispatch'",
)
_DECLARATIONS = Format("a generated Declarations.yaml", "use the native_functions.yaml that it was made from")
_VENDORS = "'opforge import FILE' turns it into a list for 'opforge backend', and an operator file"
NPU: Final = Format("in the format of Ascend's torch_npu", _VENDORS)
OP_PLUGIN: Final = Format("in the format of Ascend's op-plugin", _VENDORS)
MLU: Final = Format("in the format of torch_mlu", _VENDORS)

# By a key that only that format has: at the top of the file, and in an entry of a list.
_TOP_KEYS = {
    "backend": BACKEND,
    "cpp_namespace": BACKEND,
    "operators": SELECTION,
    "include_all_operators": SELECTION,
    "official": OP_PLUGIN,
    "aten": MLU,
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
    found = format_of(root)
    if found and found is not expected:
        fail(Span(source, root.start), f"this is not {expected.name}: it is {found.name}", found.use)


def format_of(root: Node) -> Format | None:
    if isinstance(root, Mapping):
        found = next((kind for key, kind in _TOP_KEYS.items() if key in root.items), None)
        return NPU if found is BACKEND and _is_torch_npus(root) else found
    if isinstance(root, Sequence) and root.items:
        sample = root.items[:: len(root.items) // _SAMPLE + 1]
        [(found, count)] = Counter(map(_format_of, sample)).most_common(1)
        if count * 2 > len(sample) and (count > 1 or _is_unmistakable(sample[0])):
            return found
    return None


def _is_unmistakable(entry: Node) -> bool:
    """One entry alone is more likely a slip, unless it has all the marks of ExecuTorch's, or has a formula."""
    if _has_keys(entry, "op", "kernels"):
        return True
    if not isinstance(entry, Mapping) or "func" in entry.items or "name" not in entry.items:
        return False
    schema = entry.items["name"][1]
    tensors = re.findall(r"Tensor\S* (\w+)", schema.text) if isinstance(schema, Scalar) else []
    return any(key in entry.items for key in ("result", *tensors))


def _is_torch_npus(root: Mapping) -> bool:
    backend, supported = (root.items.get(key, (None, None))[1] for key in ("backend", "supported"))
    return (isinstance(backend, Scalar) and backend.text == "NPU") or (
        isinstance(supported, Sequence) and any(_has_keys(item, "func") for item in supported.items)
    )


def _format_of(entry: Node) -> Format | None:
    found = next((kind for key, kind in _ENTRY_KEYS.items() if _has_keys(entry, key)), None)
    name = entry.items["func"][1] if found is OPERATORS and isinstance(entry, Mapping) else entry
    if isinstance(name, Scalar) and name.text.replace("::", "").replace(".", "").isidentifier():
        return NAMES
    return found


def _has_keys(entry: Node, *keys: str) -> bool:
    return isinstance(entry, Mapping) and all(key in entry.items for key in keys)
