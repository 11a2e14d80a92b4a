"""A checkout's files: what would change in them, and changing them."""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from difflib import unified_diff
from pathlib import Path
from typing import NamedTuple

import yaml

from opforge.adoption.edits import GENERATORS, adopted, restored
from opforge.diagnostics import Diagnostics, OpforgeError, Source, fail
from opforge.output.cmake import quote
from opforge.output.ownership import MARK
from opforge.output.unmarked import has_telltale

# The build generates these inside the source tree, and installs the headers among them there too.
_GENERATED = (
    *(
        f"{root}/csrc/{part}/generated"
        for root in ("torch", "torch/include/torch")
        for part in ("autograd", "functionalization", "lazy")
    ),
    "torch/testing/_internal/generated",
)
# The headers beside these are checked in.
_SHIM_SOURCES = "torch/csrc/inductor/aoti_torch/generated/c_shim_*.cpp"
# CMake passes these to the shell as they are, or splits a list at them.
_UNSAFE = re.compile(r"""[\x00-\x1f;"'`$#&|<>()\[\]\\*?]""")


class Change(NamedTuple):
    name: str
    before: str
    after: str

    def patch(self) -> str:
        before, after = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (self.before, self.after))
        lines = unified_diff(before, after, f"a/{self.name}", f"b/{self.name}")
        return "".join(
            line if line[-1] == "\n" else f"{line}\n\\ No newline at end of file\n" for line in lines
        )


def plan(root: Path, undo: bool, launcher: bool, diagnostics: Diagnostics) -> list[Change]:
    """Raises OpforgeError unless every file is recognised."""
    setup = None if undo else _setup(launcher)
    changes = []
    for generator in GENERATORS:
        try:
            source = _read(root / generator.file)
            after = restored(source) if setup is None else adopted(source, generator, setup)
        except OpforgeError as error:
            diagnostics.extend(error.diagnostics)
        else:
            changes.append(Change(generator.file, source.text, after))
    diagnostics.raise_on_errors()
    return [change for change in changes if change.before != change.after]


def apply(root: Path, changes: Sequence[Change]) -> None:
    """No file is replaced until all are written."""
    places = [(root / change.name).resolve() for change in changes]
    drafts = [place.with_name(f".{place.name}.opforge") for place in places]
    try:
        for change, place, draft in zip(changes, places, drafts):
            draft.write_bytes(encode(change.after))
            shutil.copymode(place, draft)
        for place, draft in zip(places, drafts):
            os.replace(draft, place)
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)


def remove_generated(root: Path) -> int:
    """Deletes what opforge has generated in the checkout, and returns how many files that was."""
    found = sorted(_generated(root), reverse=True)
    files = sum(not path.is_dir() for path in found)
    for path in found:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
    return files


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _generated(root: Path) -> Iterator[Path]:
    own_folders = [root / folder / "opforge" for folder in _GENERATED]
    # Only a build that has run opforge has the token.
    for token in root.glob("*/opforge/token"):
        own_folders += token.parent, token.parents[1] / "aten/src/ATen/opforge"
    for folder in own_folders:
        if folder.is_dir() and not folder.is_symlink():
            yield from (folder, *folder.rglob("*"))
    yield from (path for path in root.glob(_SHIM_SOURCES) if MARK.encode() in path.read_bytes())
    # Some templates leave no place for a mark. Such a file is ours if the last run was.
    was_last = (root / _GENERATED[0] / "opforge").is_dir()
    for name in _GENERATED:
        for path in filter(Path.is_file, (root / name).glob("*")):
            data = path.read_bytes()
            if MARK.encode() in data or (was_last and has_telltale(str(path), data)):
                yield path


def _read(path: Path) -> Source:
    """Unlike other inputs, these are written back, so every byte is kept."""
    try:
        return Source(str(path), path.read_bytes().decode(errors="surrogateescape"))
    except OSError as error:
        fail(str(path), f"cannot read the file: {error.strerror}", "DIR is the root of a PyTorch checkout")


def _setup(launcher: bool) -> list[str]:
    module, python, libraries = (
        Path(os.path.abspath(path)).as_posix()
        for path in (Path(__file__).with_name("build.cmake"), sys.executable, Path(yaml.__file__).parents[1])
    )
    for path in module, python, libraries:
        if unsafe := _UNSAFE.search(path):
            fail(
                path, f"a build cannot run a path with {unsafe[0]!r} in it", "install opforge somewhere else"
            )
    arguments = [quote(python), quote(libraries), *([] if launcher else ["NO_LAUNCHER"])]
    return [f"include({quote(module)})", f"opforge_commands({' '.join(arguments)})"]
