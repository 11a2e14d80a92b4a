"""`opforge cc`: a compiler launcher, and its reports."""

from __future__ import annotations

import os
from argparse import REMAINDER, ArgumentParser, Namespace
from collections import Counter

from opforge.diagnostics import Diagnostics, fail
from opforge.launcher import files
from opforge.launcher.launch import launch
from opforge.launcher.state import DEFAULT_FOLDER, State

# The second is where `opforge adopt` has it, seen from the build folder.
_USUAL_FOLDERS = (DEFAULT_FOLDER, "opforge/cc", f"build/{DEFAULT_FOLDER}", "build/opforge/cc")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--state", metavar="DIR", help=f"the folder of records (default: {DEFAULT_FOLDER})")
    report = parser.add_mutually_exclusive_group()
    report.add_argument("--stats", action="store_true", help="count the objects spared and compiled")
    report.add_argument(
        "--why",
        nargs="?",
        const="",
        metavar="NAME",
        help="say what last became of each object whose path holds NAME, or of each that was not spared",
    )
    report.add_argument("--zero-stats", action="store_true", help="forget what --stats and --why report")
    parser.add_argument(
        "arguments", nargs=REMAINDER, metavar="COMPILER ARGUMENT", help="the compiler's command"
    )


def run(options: Namespace, diagnostics: Diagnostics) -> int:
    reports = options.stats or options.zero_stats or options.why is not None
    if bool(options.arguments) == reports:
        fail(None, "give either a compiler's command, or one of --stats, --why and --zero-stats")
    if options.arguments:
        return launch(options.arguments, options.state or DEFAULT_FOLDER)
    folder = options.state or next(filter(os.path.isdir, _USUAL_FOLDERS), DEFAULT_FOLDER)
    if not os.path.isdir(folder):
        fail(folder, "no such folder", "run this in the build folder, or name the records with --state")
    state = State(folder)
    if options.zero_stats:
        files.remove(state.log_path)
        return 0
    requests = state.read_log() if os.path.exists(state.log_path) else []
    if options.stats:
        counts = Counter({"spared": 0, "compiled": 0})
        counts.update(outcome for outcome, _, _ in requests)
        print(", ".join(f"{count:,} {outcome}" for outcome, count in counts.items()))
        return int("differed" in counts)
    latest = {path: (outcome, reason) for outcome, path, reason in requests if options.why in path}
    if options.why and not latest:
        fail(state.log_path, f"no object with {options.why!r} in its path has been asked for")
    for path, (outcome, reason) in sorted(latest.items()):
        if options.why or outcome not in ("spared", "verified"):
            print(f"{os.path.relpath(path)}: {outcome}: {reason}")
    return 0
