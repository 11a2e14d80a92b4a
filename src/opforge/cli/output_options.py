"""The options of the commands that write files."""

from __future__ import annotations

from argparse import ArgumentParser


def add_force(parser: ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="also replace files that no generator wrote")
