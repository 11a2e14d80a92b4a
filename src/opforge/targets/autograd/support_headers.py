"""The copies of the hand-written headers."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from opforge.emit.autograd_build import GENERATED
from opforge.emit.files import File
from opforge.emit.support_headers import support_text

_HEADERS = ("Register.h", "Signature.h", "Trace.h")


def files() -> Iterator[File]:
    for name in _HEADERS:
        yield File(f"{GENERATED}opforge/{name}", partial(support_text, name))
