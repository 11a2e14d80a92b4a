"""opforge check"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from opforge.cli.file_options import add_file_options
from opforge.diagnostics import Diagnostics, OpforgeError
from opforge.loading import load_file


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help="a file like native_functions.yaml")
    add_file_options(parser)
    parser.add_argument(
        "--format",
        dest="message_format",
        choices=["text", "json"],
        default="text",
        help="text on standard error, or JSON on standard output (default: text)",
    )
    parser.add_argument("--no-warnings", action="store_true", help="print no warnings")


def run(options: Namespace, diagnostics: Diagnostics) -> int:
    for path in options.files:
        # Its own list, so that one file's errors do not stop the checks of the next.
        found = Diagnostics()
        try:
            load_file(path, options.tags, options.release, found)
        except OpforgeError as error:
            found.extend(error.diagnostics)
        diagnostics.extend(found.in_order())
    return 1 if diagnostics.error_count else 0
