"""`opforge adopt`: makes a PyTorch checkout's build run opforge."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from opforge.adoption.checkout import Change, apply, encode, plan, remove_generated
from opforge.adoption.edits import GENERATORS, MARK
from opforge.diagnostics import Diagnostics, fail
from opforge.releases.locate import find_release, version_in
from opforge.releases.profiles import RELEASES, parse_version


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("root", metavar="DIR", type=Path, help="the root of the checkout")
    parser.add_argument("--undo", action="store_true", help="go back to torchgen")
    parser.add_argument("--no-launcher", action="store_true", help="do not compile through `opforge cc`")
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--diff", action="store_true", help="print the change as a patch, and make none")
    only.add_argument("--check", action="store_true", help="fail if a run would change anything")


def run(options: Namespace, diagnostics: Diagnostics) -> int:
    root: Path = options.root
    if not root.is_dir():
        fail(str(root), "no such folder", "DIR is the root of a PyTorch checkout")
    changes = plan(root, options.undo, not options.no_launcher, diagnostics)
    if not options.undo:
        _check_release(root, diagnostics)
    if options.diff:
        sys.stdout.buffer.write(encode("".join(change.patch() for change in changes)))
        return 0
    if options.check:
        _print_state(root, changes, options.undo)
        return int(bool(changes))
    apply(root, changes)
    names = {generator.file: generator.name for generator in GENERATORS}
    for change in changes:
        new, old = (names[change.name], "opforge") if options.undo else ("opforge", names[change.name])
        if not options.undo and MARK in change.before:
            new, old = "this opforge", "another"
        print(f"{root / change.name}: runs {new} in place of {old}")
    if options.undo and (count := remove_generated(root)):
        print(f"removed {count:,} files that opforge had generated")
    elif not changes:
        _print_state(root, changes, options.undo)
    return 0


def _check_release(root: Path, diagnostics: Diagnostics) -> None:
    found = version_in(str(root))
    if found is None:
        fail(str(root / "version.txt"), "this file must give the checkout's release")
    path, version = found
    number, oldest = parse_version(version), parse_version(RELEASES[0].name)
    if number and oldest and number < oldest:
        fail(path, f"PyTorch {version} is too old: opforge generates {RELEASES[0].name} and later")
    find_release(str(root), None, diagnostics)


def _print_state(root: Path, changes: Sequence[Change], undo: bool) -> None:
    for change in changes:
        state = (
            "runs opforge" if undo else "runs another opforge" if MARK in change.before else "runs torchgen"
        )
        print(f"{root / change.name}: {state}")
    if not changes:
        print(f"{root}: the build runs {'torchgen' if undo else 'this opforge'}")
