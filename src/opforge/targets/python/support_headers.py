"""The copies of the hand-written headers."""

from __future__ import annotations

import os
from functools import partial

from opforge.emit.files import File

OF_THE_BINDINGS = (
    "PythonCall.h",
    "PythonArguments.h",
    "PythonOverloads.h",
    "PythonNodes.h",
    "PythonResults.h",
)
OF_THE_VIEW_METAS = ("PythonViewMetas.h",)


def copies(folder: str, names: tuple[str, ...]) -> list[File]:
    return [File(f"{folder}opforge/{name}", partial(_text, name)) for name in names]


def _text(name: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), "support", name), encoding="utf-8") as file:
        return file.read()
