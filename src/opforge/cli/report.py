"""Prints a command's messages when it ends."""

from __future__ import annotations

import os
import sys
from argparse import Namespace

from opforge.diagnostics import Diagnostics
from opforge.diagnostics.render import as_json, render


def report(diagnostics: Diagnostics, options: Namespace) -> None:
    found = diagnostics.in_order()
    if getattr(options, "no_warnings", False):
        found = [diagnostic for diagnostic in found if diagnostic.severity != "warning"]
    if getattr(options, "message_format", "text") == "json":
        print_json(as_json(found))
    else:
        colour = sys.stderr.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        sys.stderr.write(render(found, colour))


def print_json(value: object) -> None:
    import json  # Not at the top: every command imports this module, and few print JSON.

    print(json.dumps(value, indent=2))
