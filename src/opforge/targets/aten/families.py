"""The families of files that each part of `--generate` holds, the slowest to make first."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from importlib import import_module

from opforge.targets.aten.build import Build, File

Family = Callable[[Build], Iterable[File]]

# Each module has a function `files`. A run imports only those that it needs.
_MODULES = {
    "kernel_sources": "sources",
    "function_headers": "headers",
    "key_headers": "headers",
    "native_headers": "headers",
    "operator_headers": "headers",
    "declarations_yaml": "declarations_yaml",
    "functionalization": "sources",
    "vmap_plumbing": "headers",
    "dispatcher_stubs": "sources",
    "tensor_methods": "headers",
    "composite_kernels": "sources",
    "index_headers": "headers",
    "schema_sources": "sources",
    "shim": "sources",
    "view_metas": "sources",
    "ufuncs": "sources",
    "support_headers": "sources",
}

PARTS = ("headers", "sources", "declarations_yaml")


def families(parts: Iterable[str]) -> Iterator[Family]:
    wanted = set(parts)
    for module, part in _MODULES.items():
        if part in wanted:
            yield import_module(f"{__package__}.{module}").files
