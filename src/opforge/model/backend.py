"""An out-of-tree backend: what its file says, and what that comes to."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from opforge.diagnostics import Span
from opforge.model.registration import Registration


class Mention(NamedTuple):
    name: str
    span: Span


class BackendFile(NamedTuple):
    backend: Mention
    cpp_namespace: str
    class_name: str | None
    device_guard: bool
    use_out_as_primary: bool
    extra_headers: Sequence[str]
    # By key of the file, such as `supported`, the operators that it lists.
    lists: Mapping[str, Sequence[Mention]]


class BackendKernel(NamedTuple):
    """A member of the backend's class."""

    registration: Registration
    span: Span
    # The lazy tensor generator defines those under `full_codegen`.
    is_hand_written: bool


class Backend(NamedTuple):
    key: str
    cpp_namespace: str
    class_name: str
    device_guard: bool
    extra_headers: Sequence[str]
    # Both are by dispatch key: the backend's own, then its autograd key if it has such kernels.
    kernels: Mapping[str, Sequence[BackendKernel]]
    registrations: Mapping[str, Sequence[Registration]]
