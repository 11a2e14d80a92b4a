"""The project that `opforge new NAME --device` writes."""

from __future__ import annotations

from pathlib import Path
from string import Template

from opforge.model.cpp_names import namespace_name

_PROJECT = Path(__file__).parent / "project"


def device_project_files(name: str) -> dict[str, str]:
    files = {}
    for template in sorted(_PROJECT.rglob("*.in")):
        # A dot would hide the file from the tools that package opforge.
        path = (
            template.relative_to(_PROJECT).as_posix().removesuffix(".in").replace("gitignore", ".gitignore")
        )
        files[path] = Template(template.read_text(encoding="utf-8")).substitute(
            name=name, scope=namespace_name(name)
        )
    return files
