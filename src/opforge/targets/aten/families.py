"""The families of files that each part of `--generate` holds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from typing import TYPE_CHECKING

from opforge.emit.files import File

# A run of `gen` that finds its files in the cache needs only PARTS.
if TYPE_CHECKING:
    from opforge.targets.aten.build import Build

Family = Callable[["Build"], Iterable[File]]

# Each module has a function `files`. A run imports only those that it needs.
# Two processes work from the ends inwards. The first four fill ops/, and stand together
# because processes that create files in one folder wait for each other.
_MODULES = {
    "key_headers": "headers",
    "native_headers": "headers",
    "operator_headers": "headers",
    "function_headers": "headers",
    "tensor_methods": "headers",
    "index_headers": "headers",
    "support_headers": "sources",
    "ufuncs": "sources",
    "view_metas": "sources",
    "shim": "sources",
    "schema_sources": "sources",
    "composite_kernels": "sources",
    "vmap_plumbing": "headers",
    "dispatcher_stubs": "sources",
    "functionalization": "sources",
    "declarations_yaml": "declarations_yaml",
    "kernel_sources": "sources",
}

PARTS = ("headers", "sources", "declarations_yaml")


def families(parts: Iterable[str]) -> Iterator[Family]:
    wanted = set(parts)
    for module, part in _MODULES.items():
        if part in wanted:
            yield import_module(f"{__package__}.{module}").files
