"""The options of the commands that read an operator file wherever it stands."""

from __future__ import annotations

from argparse import ArgumentParser


def add_file_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--tags",
        metavar="FILE",
        help="the tags file (default: tags.yaml beside the operator file, else the installed PyTorch's)",
    )
    parser.add_argument(
        "--release",
        metavar="VERSION",
        help="the PyTorch release, such as 2.13 (default: that of the file's tree, else the installed one)",
    )
