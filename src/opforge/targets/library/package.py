"""All the files of a library's package but its binary, by their paths within it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final

from opforge.emit.home import Home
from opforge.emit.support_headers import DISPATCH_HEADERS, support_files
from opforge.model.model import Model
from opforge.releases.profiles import Release
from opforge.targets.library.frames import FOLDER, read
from opforge.targets.library.headers import kernels_header, operators_header
from opforge.targets.library.python import package_module, package_stubs
from opforge.targets.library.source import library_source

INCLUDE: Final = "include"
SOURCE: Final = "csrc/library.cpp"
BINARY: Final = "_C.so"
# The package's own modules.
MODULES: Final = ("__init__", "_C", "_loader")


def headers(model: Model, home: Home) -> dict[str, str]:
    return {
        f"{INCLUDE}/{model.library}/ops.h": operators_header(model, home),
        f"{INCLUDE}/{model.library}/kernels.h": kernels_header(model, home),
    }


def sources(model: Model, home: Home, release: Release) -> dict[str, str]:
    own = sorted(path.name for path in (FOLDER / "support").glob("*.h"))
    return {
        SOURCE: library_source(model, home, release),
        **support_files(DISPATCH_HEADERS, "csrc/"),
        **{f"csrc/opforge/{name}": read(f"support/{name}") for name in own},
    }


def python_files(model: Model, modules: Mapping[str, str], torch_version: str | None) -> dict[str, str]:
    """`modules` holds the author's Python, by module name."""
    return {
        "__init__.py": package_module(model, list(modules), torch_version),
        "__init__.pyi": package_stubs(model),
        "_loader.py": read("support/loader.py"),
        "py.typed": "",
        **{f"{name}.py": text for name, text in modules.items()},
    }
