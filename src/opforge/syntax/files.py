"""Reading a user's file."""

from __future__ import annotations

import os

from opforge.diagnostics import Source, Span, fail
from opforge.syntax import limits


def read_source(path: str) -> Source:
    try:
        if os.path.getsize(path) > limits.FILE_BYTES:
            fail(path, f"the file is larger than the limit of {limits.FILE_BYTES >> 20} MB")
        with open(path, encoding="utf-8-sig") as file:
            return Source(path, file.read(limits.FILE_BYTES))
    except OSError as error:
        fail(path, f"cannot read the file: {error.strerror}")
    except UnicodeDecodeError as error:
        readable = error.object[: error.start].decode()
        fail(Span(Source(path, readable), len(readable)), "the file is not UTF-8", "save it as UTF-8")
