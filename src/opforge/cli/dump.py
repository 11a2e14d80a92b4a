"""opforge dump"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from opforge.cli.file_options import add_file_options
from opforge.cli.report import print_json
from opforge.diagnostics import Diagnostics
from opforge.loading import load_file
from opforge.queries.dump import dump


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a file like native_functions.yaml")
    add_file_options(parser)
    parser.set_defaults(no_warnings=True)


def run(options: Namespace, diagnostics: Diagnostics) -> int:
    print_json(dump(*load_file(options.file, options.tags, options.release, diagnostics)))
    return 0
