"""The command line. Each command is a module with `add_arguments(parser)` and `run(options, diagnostics)`.

Only the module of the command that runs is imported.
"""

from __future__ import annotations

import argparse
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from opforge import __version__
from opforge.cli.commands import COMMANDS, module_of
from opforge.cli.report import report
from opforge.diagnostics import Diagnostics, OpforgeError


def make_parser(commands: Sequence[str]) -> argparse.ArgumentParser:
    """It has only the given commands. If none is known, it lists them all, without their arguments."""
    parser = argparse.ArgumentParser(prog="opforge", description="An operator compiler for PyTorch.")
    parser.add_argument("--version", action="version", version=f"opforge {__version__}")
    chosen = COMMANDS.keys() & commands
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        if chosen and name not in chosen:
            continue
        subparser = subparsers.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        if chosen:
            import_module(module_of(name)).add_arguments(subparser)
    return parser


def main(arguments: Sequence[str]) -> int:
    options = make_parser(arguments[:1]).parse_args(arguments)
    diagnostics = Diagnostics()
    try:
        status: int = import_module(module_of(options.command)).run(options, diagnostics)
    except OpforgeError as error:
        diagnostics.extend(error.diagnostics)
        status = 1
    report(diagnostics, options)
    return status


def _repair_surroundings() -> None:
    """What a process inherits from the build system or the daemon that starts it."""
    for name, mode in ("stdin", "r"), ("stdout", "w"), ("stderr", "w"):
        # In this order each takes its own descriptor, which the next file to be opened would get.
        stream = getattr(sys, name) or open(os.devnull, mode, encoding="utf-8")  # noqa: SIM115
        setattr(sys, name, stream)
        if mode == "w" and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    if hasattr(signal, "SIGCHLD"):
        # While it is ignored, a child's exit status is lost.
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)


def run() -> NoReturn:
    # The model holds no cycles and lives to the end, so collecting and freeing it is wasted time.
    gc.disable()
    _repair_surroundings()
    try:
        try:
            status = main(sys.argv[1:])
        except SystemExit as request:
            status = request.code if isinstance(request.code, int) else 1
        sys.stdout.flush()
        sys.stderr.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        status = 141
    except OSError as error:
        with suppress(OSError):
            print(f"{error.filename or 'opforge'}: error: {error.strerror}", file=sys.stderr, flush=True)
        status = 1
    os._exit(status)
