"""`opforge new`: starts a project of custom operators, or of a device."""

from __future__ import annotations

import os
import shlex
from argparse import ArgumentParser, Namespace

from opforge.analysis.checks.library import namespace_fault
from opforge.cli import new_device
from opforge.cli.output_options import add_force
from opforge.cli.package_options import add_abi, chosen_floor
from opforge.diagnostics import Diagnostics, fail
from opforge.output.writer import write_tree
from opforge.targets.library.scaffold import BUILD_SYSTEMS, project_files


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "namespace", metavar="NS", help="the name of the operators' namespace and of the package"
    )
    parser.add_argument("-o", "--output", metavar="DIR", help="the project's folder (default: NS)")
    parser.add_argument(
        "--build-system",
        choices=BUILD_SYSTEMS,
        default=BUILD_SYSTEMS[0],
        help=f"what pip builds it with (default: {BUILD_SYSTEMS[0]})",
    )
    parser.add_argument("--device", action="store_true", help="start a device named NS, with a fallback")
    add_abi(parser)
    add_force(parser)


def run(options: Namespace, diagnostics: Diagnostics) -> int:
    name, folder = options.namespace, options.output or options.namespace
    if fault := namespace_fault(name):
        fail(None, f"a library cannot be named '{name}': {fault}")
    if name != name.strip("_"):
        fail(None, f"a project cannot be named '{name}': pip takes no name that starts or ends with '_'")
    floor = chosen_floor(options)
    if options.device and (floor or options.build_system != BUILD_SYSTEMS[0]):
        fail(None, f"a device is built with {BUILD_SYSTEMS[0]}, on ATen's ABI", "leave the other options out")
    files = (
        new_device.project_files(name) if options.device else project_files(name, options.build_system, floor)
    )
    for path in files:
        if os.path.lexists(os.path.join(folder, path)) and not options.force:
            fail(
                os.path.join(folder, path),
                "the file exists already",
                "name another folder with -o, or pass --force",
            )
    write_tree(folder, files, options.force, mark=False)
    print(
        f"wrote {folder}. To build and test it:\n  cd {shlex.quote(folder)}\n  pip install . pytest\n  pytest"
    )
    return 0
