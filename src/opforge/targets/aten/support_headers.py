"""The copies of the hand-written headers."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from opforge.emit.files import File
from opforge.emit.support_headers import DISPATCH_HEADERS, support_text
from opforge.targets.aten.build import Build


def files(build: Build) -> Iterator[File]:
    for name in DISPATCH_HEADERS:
        yield File(f"opforge/{name}", partial(support_text, name))
