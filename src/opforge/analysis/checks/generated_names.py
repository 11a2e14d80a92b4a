"""The names that generated C++ needs for itself, where users' names are in scope too."""

from __future__ import annotations

from typing import Final

from opforge.model.schema import Signature

# No argument can have one of these.
IN_EVERY_KERNEL: Final = frozenset(
    {"dispatchKeySet", "int64_t", "Tensor", "DispatchKey", "batch_rule", "to_meta"}
    | {"_device", "_guard", "_keys", "_layer", "_level", "_meta", "_needs_strides", "_op", "_precomputed"}
    | {"_result", "_result0", "_results", "_scope", "_strided", "_unbatched", "_view", "_views"}
)
# Nor can a view's argument, which becomes a member of a class and a parameter of the view's inverse.
IN_VIEW_METAS: Final = frozenset(
    {"base", "mutated_view", "reapply_views", "inverse_return_mode", "has_symbolic_inputs"}
    | {"forward", "reverse", "name", "to_serializable_tuple"}
)
IN_VIEW_METAS_OF_LISTS: Final = frozenset({"out_index", "mutated_view_idx", "to_out_index"})
# An operator is a struct with these members, and a member cannot have its struct's name.
STRUCT_MEMBERS: Final = frozenset(
    {"name", "overload_name", "schema", "schema_str", "ptr_schema", "call", "redispatch"}
)
# The namespaces and classes beside ATen's functions.
IN_NAMESPACE_AT: Final = frozenset(
    {"cpu", "cuda", "meta", "mps", "xpu", "native", "detail", "impl", "symint", "Tensor", "Scalar"}
)

_LOCALS_OF_A_TENSOR = ("plain", "meta", "value", "dim", "clone")


def derived_name_clash(signature: Signature) -> str | None:
    """An argument that has the name of a local which stands for another."""
    derived = {f"_{tensor.name}_{suffix}" for tensor in signature.tensors for suffix in _LOCALS_OF_A_TENSOR}
    return next((argument.name for argument in signature.arguments if argument.name in derived), None)
