"""`opforge import`: an operator file from what is registered by hand, or from a vendor's file."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace

from opforge.analysis.checks.library import namespace_fault
from opforge.cli import import_vendor
from opforge.diagnostics import Diagnostics, fail
from opforge.importing.entries import operator_file
from opforge.importing.registered import registered_operators


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source", metavar="NAMESPACE|FILE", help="a namespace of registered operators, or a vendor's file"
    )
    parser.add_argument(
        "--module",
        dest="modules",
        metavar="NAME",
        action="append",
        default=[],
        help="first import this Python module, which may be in the working folder",
    )
    parser.add_argument(
        "--library",
        dest="libraries",
        metavar="FILE",
        action="append",
        default=[],
        help="first load this shared library",
    )
    import_vendor.add_arguments(parser)


def run(options: Namespace, diagnostics: Diagnostics) -> int:
    if os.path.isfile(options.source) or {".", os.sep} & set(options.source):
        if options.modules or options.libraries:
            fail(None, f"--module and --library go with a namespace, and '{options.source}' names a file")
        return import_vendor.run(options, diagnostics)
    if any((options.output, options.namespace, options.source_path, options.release, options.force)):
        message = f"that option goes with a vendor's file, and there is no file '{options.source}'"
        fail(None, message, "a namespace takes only --module and --library, and is printed")
    if fault := namespace_fault(options.source):
        fail(None, f"a library cannot be named '{options.source}': {fault}")
    text = operator_file(registered_operators(options.source, options.modules, options.libraries))
    sys.stdout.buffer.write(text.encode())
    return 0
