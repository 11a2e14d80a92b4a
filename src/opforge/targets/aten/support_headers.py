"""The hand-written headers that generated sources share."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial

from opforge.targets.aten.build import Build, File

_FOLDER = os.path.join(os.path.dirname(__file__), "support")


def files(build: Build) -> Iterator[File]:
    for name in _names():
        yield File(f"opforge/{name}", partial(_text, name))


def support_files(prefix: str = "") -> dict[str, str]:
    """By path, for a tree whose sources stand in the folder `prefix`."""
    return {f"{prefix}opforge/{name}": _text(name) for name in _names()}


def _names() -> list[str]:
    return sorted(name for name in os.listdir(_FOLDER) if name.endswith(".h"))


def _text(name: str) -> str:
    with open(os.path.join(_FOLDER, name), encoding="utf-8") as file:
        return file.read()


def with_support(source: str, *names: str) -> str:
    """Includes support headers above the first namespace, where the templates have no placeholder.

    The path is relative, so it holds wherever the tree is installed.
    """
    lines = "".join(f'#include "opforge/{name}"\n' for name in names)
    return source.replace("\nnamespace ", f"\n{lines}\nnamespace ", 1)
