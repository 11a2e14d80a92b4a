"""What differs between releases in autograd and the Python bindings. Each lists what changed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from opforge.releases.profiles import Release

# PyTorch takes a name in a string, or after `.` or `::`, for the argument, and so saves these for nothing.
# They are members of installed structs, and Python sees them.
_SAVED_UNUSED = {
    "complex": ("real", "imag"),
    "batch_norm_backward": ("reserve",),
    "cudnn_batch_norm_backward": ("reserveSpace",),
    "sparse_compressed_tensor.comp_plain_value_size": ("values",),
}

# The views that no release lists. The first gives a tensor that nothing else has seen, the second a sparse one.
UNTRACKED_VIEWS = ("lift_fresh", "_sparse_broadcast_to")

# PyTorch's tests of __torch_function__ cannot pass these their required keywords.
TESTED_WITHOUT_KEYWORDS = frozenset({"diagonal", "round", "round_", "scatter_"})


class AutogradFacts(NamedTuple):
    # How many files each family is split into. CMake names them.
    variable_type_shards: int = 5
    trace_type_shards: int = 5
    view_type_shards: int = 2
    python_function_shards: int = 5
    python_torch_function_shards: int = 3
    # `new_zeros` and its like start no device for a subclass that dispatches in Python.
    new_spares_subclasses: bool = False

    # By operator, the arguments that are saved for their own gradients, whatever the formula needs.
    saved_unused: Mapping[str, tuple[str, ...]] = _SAVED_UNUSED
    # Compiled autograd calls a node's formulas as a pure function, rather than the node itself.
    functional_nodes: bool = False
    # The zero tangent of a wrapped number is a wrapped number.
    wrapped_tangents: bool = False
    # A tensor's Python object counts as one of its users.
    python_object_is_a_user: bool = False
    # Nodes are held by intrusive_ptr, not shared_ptr.
    intrusive_nodes: bool = False
    node_creation_hooks: bool = False
    # A debug build checks that the tensors of a list keep their storage, as it does for single ones.
    checks_storage_in_lists: bool = False


_2_6 = AutogradFacts()
_2_7 = _2_6._replace(functional_nodes=True)
_2_10 = _2_7._replace(wrapped_tangents=True, python_object_is_a_user=True)
_2_13 = _2_10._replace(
    variable_type_shards=10, trace_type_shards=10, intrusive_nodes=True, new_spares_subclasses=True
)
_2_14 = _2_13._replace(node_creation_hooks=True)
_2_15 = _2_14._replace(checks_storage_in_lists=True)

# Newest first, by the first release that each holds for.
_SINCE = {15: _2_15, 14: _2_14, 13: _2_13, 10: _2_10, 7: _2_7, 0: _2_6}


def autograd_facts(release: Release) -> AutogradFacts:
    minor = int(release.name.partition(".")[2])
    return next(facts for first, facts in _SINCE.items() if first <= minor)
