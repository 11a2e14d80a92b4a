"""The options of the commands that read ATen's data."""

from __future__ import annotations

from argparse import ArgumentParser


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
