"""The options of the commands that read ATen's data."""

from __future__ import annotations

import os
from argparse import ArgumentParser

from opforge.diagnostics import fail
from opforge.output.templates import Templates
from opforge.releases.locate import Aten
from opforge.syntax.files import read_source


def add_source_path(parser: ArgumentParser, *flags: str) -> None:
    parser.add_argument(
        *flags,
        dest="source_path",
        metavar="DIR",
        help="the folder with native/ and templates/ (default: aten/src/ATen, else the installed PyTorch's)",
    )


def add_release(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--release",
        metavar="VERSION",
        help="the PyTorch release, such as 2.13 (default: the one beside the data)",
    )


def add_no_warnings(parser: ArgumentParser) -> None:
    parser.add_argument("--no-warnings", action="store_true", help="print errors only")


def open_templates(aten: Aten) -> Templates:
    advice = f"the data is read as PyTorch {aten.release.name}'s; if it is another release's, pass --release"
    for marker, present in (
        ("ViewMetaClasses.h", aten.release.view_meta_classes),
        ("NativeAotStubs.h", aten.release.native_aot),
    ):
        path = os.path.join(aten.templates, marker)
        if os.path.exists(path) and not present:
            fail(path, f"PyTorch {aten.release.name} has no such template", advice)
    return Templates(aten.templates, read_source, advice)
