"""`opforge build`: from an operator file and its kernels to an importable package."""

from __future__ import annotations

import json
import os
import shlex
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence

from opforge.cli.build_binary import compiled, plan_job
from opforge.cli.build_inputs import load_package
from opforge.cli.file_options import add_file_options
from opforge.cli.output_options import add_force
from opforge.cli.package_options import add_abi, module_name
from opforge.compiling import ninja, toolchain
from opforge.diagnostics import Diagnostics, fail
from opforge.output.writer import check_tree, write_tree
from opforge.targets.library import package as contents
from opforge.targets.library.package import BINARY, Package


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the operators, in the format of native_functions.yaml")
    parser.add_argument(
        "sources",
        metavar="SOURCE",
        nargs="*",
        default=[],
        help="kernels (.cpp, .cu), formulas (.yaml) and their headers (.h), and Python with fakes and backwards (.py)",
    )
    parser.add_argument(
        "-o", "--output", metavar="DIR", required=True, help="the package is written to DIR/NS"
    )
    parser.add_argument(
        "--package",
        metavar="NAME",
        type=module_name,
        help="the package's name in place of NS, such as my_project._ops; FILE may then have several namespaces",
    )
    add_abi(parser)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--sources-only", action="store_true", help="write the sources, and compile nothing")
    mode.add_argument(
        "--plan",
        action="store_true",
        help="for a build system: write the Python, put the C++ in --build-dir, and print what to compile, as JSON",
    )
    parser.add_argument(
        "--extension",
        metavar="NAME",
        type=module_name,
        help="with those two, the module that you compile the C++ into (default: _C in the package)",
    )
    parser.add_argument("--no-cuda", action="store_true", help="leave out .cu files and CUDA kernels")
    parser.add_argument("--build-dir", metavar="DIR", help="keeps the objects (default: DIR/.opforge-build)")
    parser.add_argument(
        "-I", dest="include_folders", metavar="DIR", action="append", default=[], help="a folder of headers"
    )
    for option, tool, variable in (
        ("--cxxflags", "C++ compiler", "CXXFLAGS"),
        ("--cudaflags", "CUDA compiler", "CUDAFLAGS"),
        ("--ldflags", "linker", "LDFLAGS"),
    ):
        parser.add_argument(
            option,
            metavar="FLAGS",
            type=shlex.split,
            default=os.environ.get(variable, ""),
            help=f"more flags for the {tool}, as in {option}=-g (default: ${variable})",
        )
    parser.add_argument("-v", "--verbose", action="store_true", help="show each command")
    add_file_options(parser)
    add_force(parser)

    # As with a compiler, a source may follow an option. A command's parser has no setting for that.
    def intermixed(arguments: Sequence[str], namespace: Namespace) -> tuple[Namespace, list[str]]:
        del parser.parse_known_args
        return parser.parse_known_intermixed_args(arguments, namespace)

    vars(parser)["parse_known_args"] = intermixed


def run(options: Namespace, diagnostics: Diagnostics) -> int:
    started = time.perf_counter()
    if options.extension and not (options.sources_only or options.plan):
        fail(None, "--extension names a binary that you build", "pass --sources-only too")
    package, inputs = load_package(options, diagnostics)
    destination = _destination(options.output, package)
    if options.sources_only:
        write_tree(destination, contents.sources_only(package), options.force)
        binary = package.extension or f"its {BINARY}"
        print(f"wrote {destination}: compile its {contents.SOURCE} and your kernels into {binary}")
        return 0

    if package.floor and (obstacle := toolchain.floor_obstacle(package.floor)):
        fail(None, *obstacle)
    package = package._replace(built_for=toolchain.torch_version())
    folder = os.path.join(options.build_dir or os.path.join(options.output, ".opforge-build"), package.name)
    headers, python = contents.headers(package), contents.python_files(package)
    cpp = headers | contents.sources(package, sharded=True)
    generated = [os.path.join(folder, path) for path in cpp if path.endswith(".cpp")]
    if options.plan:
        if not options.force:
            check_tree(destination, python)
        write_tree(folder, cpp, options.force)
        write_tree(destination, python, options.force)
        paths = {
            "sources": [*inputs.kernels, *generated],
            "generated": [os.path.join(folder, path) for path in cpp],
            "include_folders": [os.path.join(folder, contents.INCLUDE), *options.include_folders],
            "python_files": [os.path.join(destination, path) for path in python],
            "inputs": [options.file, *inputs.read_by_opforge],
        }
        print(_plan(package, paths))
        return 0

    job = plan_job(options, package, inputs.kernels, folder, generated)
    if not options.force:
        check_tree(destination, headers | python | {BINARY: ""})
        check_tree(folder, cpp | dict.fromkeys(ninja.intruders(job), ""))
    with compiled(job, package, cpp, options.force, diagnostics) as compiled_binary:
        write_tree(destination, {**headers, **python, BINARY: compiled_binary}, options.force)
    count = sum(len(library.operators) for library in package.libraries)
    print(f"{destination}: {count} operator{'s' * (count != 1)} in {time.perf_counter() - started:.1f} s")
    return 0


def _destination(output: str, package: Package) -> str:
    folder = output
    for part in package.name.split("."):
        folder = os.path.join(folder, part)
        if "." in package.name and os.path.isfile(f"{folder}.py"):
            fail(f"{folder}.py", f"the package '{package.name}' would clash with this module", "name another")
    return folder


def _plan(package: Package, paths: Mapping[str, Sequence[str]]) -> str:
    absolute = {kind: list(map(os.path.abspath, found)) for kind, found in paths.items()}
    return json.dumps(
        {"version": 1, "package": package.name, "definitions": package.definitions, **absolute}, indent=2
    )
