"""The copies of the hand-written headers, and the one that tells them the release."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from opforge.emit.autograd.release import release_header
from opforge.emit.autograd_build import GENERATED, AutogradBuild
from opforge.emit.files import File
from opforge.emit.support_headers import support_text

_HEADERS = (
    *("Backward.h", "Below.h", "Record.h", "RecordImpl.h", "ViewState.h", "Views.h"),
    *("Register.h", "Signature.h", "Trace.h"),
)


def files(build: AutogradBuild) -> Iterator[File]:
    for name in _HEADERS:
        yield File(f"{GENERATED}opforge/{name}", partial(support_text, name))
    yield File(f"{GENERATED}opforge/AutogradRelease.h", partial(release_header, build.release))
