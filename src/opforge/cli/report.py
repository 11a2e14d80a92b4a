"""Prints a command's messages when it ends."""

from __future__ import annotations

import sys
from argparse import Namespace

from opforge.diagnostics import Diagnostics
from opforge.diagnostics.render import render


def report(diagnostics: Diagnostics, options: Namespace) -> None:
    found = diagnostics.in_order()
    if getattr(options, "no_warnings", False):
        found = [diagnostic for diagnostic in found if diagnostic.severity != "warning"]
    sys.stderr.write(render(found))
