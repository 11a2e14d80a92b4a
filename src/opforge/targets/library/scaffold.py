"""The project that `opforge new` writes."""

from __future__ import annotations

from opforge.targets.library.frames import FOLDER, fill


def project_files(namespace: str) -> dict[str, str]:
    root = FOLDER / "project"
    paths = sorted(path.relative_to(root).as_posix() for path in root.rglob("*.in"))
    return {
        # A dot would hide the file from the tools that package opforge.
        path.removesuffix(".in").replace("gitignore", ".gitignore"): fill(
            f"project/{path}", namespace=namespace
        )
        for path in paths
    }
