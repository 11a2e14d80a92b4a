"""Writes files so that a failed or killed run leaves each one whole.

Changed files go to a staging folder beside their place, and are renamed into it once all are
written. A file whose text is unchanged keeps its time stamp.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from functools import cache
from types import TracebackType

from opforge.diagnostics import fail

_STAGING_PREFIX = ".opforge-staging-"
_BINARY = getattr(os, "O_BINARY", 0)


def write_tree(root: str, files: Mapping[str, str]) -> int:
    """Writes texts by their paths under `root`, and returns how many changed."""
    with Writer([root]) as writer:
        for path, text in files.items():
            writer.stage(root, path, text)
        return writer.commit()


class Writer:
    """One run's changes under some root folders. A forked process may stage files too."""

    def __init__(self, roots: Iterable[str]) -> None:
        token = os.urandom(6).hex()
        self._staging = {
            root: os.path.join(root, f"{_STAGING_PREFIX}{token}-{index}") for index, root in enumerate(roots)
        }
        self._locks = ExitStack()
        # Asking once for a new folder spares a failed `open` for each of its files.
        self._is_folder = cache(os.path.isdir)

    def __enter__(self) -> Writer:
        for root in self._staging:
            try:
                os.makedirs(root, exist_ok=True)
            except OSError as error:
                fail(root, f"cannot create the folder: {error.strerror}")
            # Some file systems have no locks. There, what a killed run left is not swept up.
            with suppress(OSError):
                self._claim(root)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        for staging in self._staging.values():
            _remove(staging)
        self._locks.close()

    def stage(self, root: str, path: str, text: str) -> None:
        data, place = text.encode(), f"{root}/{path}"
        try:
            if not (self._is_folder(place.rpartition("/")[0]) and _holds(place, data)):
                _create(f"{self._staging[root]}/{path}", data)
        except OSError as error:
            fail(os.path.join(root, path), f"cannot write the file: {error.strerror}")

    def commit(self) -> int:
        """Moves every staged file into its place, and returns how many there were."""
        try:
            return sum(
                _move(staging, root) for root, staging in self._staging.items() if os.path.isdir(staging)
            )
        except OSError as error:
            fail(error.filename2 or error.filename, f"cannot write the file: {error.strerror}")

    def _claim(self, root: str) -> None:
        """Every run shares a lock on the root, so one that gets it alone knows all staging is stale."""
        if sys.platform != "win32":
            import fcntl

            descriptor = os.open(root, os.O_RDONLY)
            self._locks.callback(os.close, descriptor)
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                for name in os.listdir(root):
                    if name.startswith(_STAGING_PREFIX):
                        _remove(os.path.join(root, name))
            fcntl.flock(descriptor, fcntl.LOCK_SH)


def _holds(path: str, data: bytes) -> bool:
    try:
        descriptor = os.open(path, os.O_RDONLY | _BINARY)
    except FileNotFoundError:
        return False
    try:
        return os.read(descriptor, len(data) + 1) == data
    finally:
        os.close(descriptor)


def _create(path: str, data: bytes) -> None:
    # Python's file objects would add three system calls to each of thousands of small files.
    flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | _BINARY
    try:
        descriptor = os.open(path, flags, 0o666)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        descriptor = os.open(path, flags, 0o666)
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    finally:
        os.close(descriptor)


def _move(staging: str, target: str) -> int:
    moved = 0
    for entry in list(os.scandir(staging)):
        place = os.path.join(target, entry.name)
        if not entry.is_dir():
            os.replace(entry.path, place)
            moved += 1
            continue
        count = sum(len(names) for _, _, names in os.walk(entry.path))
        try:
            # A new folder arrives whole, in one call.
            os.rename(entry.path, place)
        except OSError:
            _move(entry.path, place)
        moved += count
    os.rmdir(staging)
    return moved


def _remove(folder: str) -> None:
    if os.path.isdir(folder):
        import shutil

        shutil.rmtree(folder, ignore_errors=True)
