"""`opforge build`: from an operator file and its kernels to an importable package."""

from __future__ import annotations

import keyword
import os
import shlex
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from opforge.analysis.checks.library import warn_of_missing_shapes
from opforge.analysis.draft import Purpose
from opforge.analysis.facts.library import kernels_only_under
from opforge.cli.file_options import add_file_options
from opforge.cli.output_options import add_force
from opforge.compiling import ninja, toolchain
from opforge.compiling.failures import report_unmet
from opforge.diagnostics import Diagnostics, Source, Span, fail
from opforge.emit.home import library_home
from opforge.loading import load_file
from opforge.model.dispatch import BACKEND_OF_KEY
from opforge.model.model import Model
from opforge.output.writer import check_tree, write_tree
from opforge.syntax.files import read_source
from opforge.targets.library import package
from opforge.targets.library.headers import obligations

_CPP_SUFFIXES = (".cpp", ".cc", ".cxx")
_CUDA_KEYS = [key for key, backend in BACKEND_OF_KEY.items() if backend == "CUDA"]
_WITHOUT_CUDA = "to build for the other devices alone, pass --no-cuda"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="the operators, in the format of native_functions.yaml")
    parser.add_argument(
        "sources",
        metavar="SOURCE",
        nargs="*",
        default=[],
        help="kernels (.cpp, .cu), and Python with fakes and backwards (.py)",
    )
    parser.add_argument(
        "-o", "--output", metavar="DIR", required=True, help="the package is written to DIR/NS"
    )
    parser.add_argument("--sources-only", action="store_true", help="write the sources, and compile nothing")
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
    model, release = load_file(
        options.file,
        options.tags,
        options.release,
        diagnostics,
        Purpose.LIBRARY,
        _CUDA_KEYS * options.no_cuda,
    )
    kernels, python = _sort_sources(options, diagnostics)
    modules = _modules(python, model, diagnostics)
    warn_of_missing_shapes(model, python, diagnostics)
    destination = os.path.join(options.output, model.library)
    diagnostics.raise_on_errors()

    home = library_home(model.library, release)
    headers = package.headers(model, home)
    cpp = headers | package.sources(model, home, release)
    if options.sources_only:
        write_tree(destination, cpp | package.python_files(model, modules, None), options.force)
        print(f"wrote {destination}: compile its {package.SOURCE} and your kernels into its {package.BINARY}")
        return 0

    job = _job(options, model, kernels, diagnostics)
    files = headers | package.python_files(model, modules, toolchain.torch_version())
    if not options.force:
        check_tree(destination, files | {package.BINARY: ""})
        check_tree(job.folder, cpp | dict.fromkeys(ninja.intruders(job), ""))
    with ninja.claim(job.folder):
        write_tree(job.folder, cpp, options.force)
        print(f"building {model.library}", flush=True)
        binary, log = ninja.build(job)
        if binary is None:
            header = read_source(os.path.join(job.include_folders[0], model.library, "kernels.h"))
            report_unmet(log, obligations(model, home), header, diagnostics)
            diagnostics.raise_on_errors()
            fail(None, f"'{model.library}' did not build; the reason is above")
        write_tree(destination, {**files, package.BINARY: Path(binary).read_bytes()}, options.force)
    count = len(model.operators)
    print(f"{destination}: {count} operator{'s' * (count != 1)} in {time.perf_counter() - started:.1f} s")
    return 0


def _sort_sources(options: Namespace, diagnostics: Diagnostics) -> tuple[list[str], list[Source]]:
    kernels, python = [], []
    for path in {os.path.realpath(path): path for path in options.sources}.values():
        suffix = Path(path).suffix
        if not os.path.isfile(path):
            diagnostics.error(path, "no such file")
        elif suffix == ".py":
            python.append(read_source(path))
        elif suffix in _CPP_SUFFIXES or (suffix == ".cu" and not options.no_cuda):
            kernels.append(path)
        elif suffix not in (".cu", ".h", ".hpp", ".cuh"):
            diagnostics.error(path, f"a source's name must end in {', '.join(_CPP_SUFFIXES)}, .cu or .py")
    return kernels, python


def _modules(python: Sequence[Source], model: Model, diagnostics: Diagnostics) -> dict[str, str]:
    taken = {*package.MODULES, *(operator.schema.stem for operator in model.operators)}
    modules = {}
    for source in python:
        name = Path(source.path).stem
        if not name.isidentifier() or keyword.iskeyword(name):
            diagnostics.error(source.path, f"Python cannot import a module named '{name}'", "rename the file")
        elif name in taken or name in modules:
            diagnostics.error(
                source.path, f"the package already has something named '{name}'", "rename the file"
            )
        try:
            compile(source.text, source.path, "exec", dont_inherit=True)
        except (SyntaxError, ValueError) as error:
            line, column = getattr(error, "lineno", 1) or 1, getattr(error, "offset", 1) or 1
            offset = source.line_offsets[min(line, len(source.lines)) - 1] + column - 1
            diagnostics.error(Span(source, min(offset, len(source.text))), getattr(error, "msg", str(error)))
        modules[name] = source.text
    return modules


def _job(options: Namespace, model: Model, kernels: Sequence[str], diagnostics: Diagnostics) -> ninja.Job:
    if obstacle := toolchain.cpp_obstacle():
        fail(None, *obstacle)
    folder = os.path.join(options.build_dir or os.path.join(options.output, ".opforge-build"), model.library)
    ninja.check_paths([folder, *kernels, *options.include_folders])
    return ninja.Job(
        # Last, so that its static objects find the author's registrations in place.
        sources=[*kernels, os.path.join(folder, package.SOURCE)],
        folder=folder,
        include_folders=[os.path.join(folder, package.INCLUDE), *options.include_folders],
        cxx_flags=options.cxxflags,
        cuda_flags=options.cudaflags,
        link_flags=options.ldflags,
        with_cuda=_needs_cuda(options, model, kernels, diagnostics),
        verbose=options.verbose,
    )


def _needs_cuda(options: Namespace, model: Model, kernels: Sequence[str], diagnostics: Diagnostics) -> bool:
    """A CUDA kernel in a .cpp file may well do without the CUDA compiler."""
    files = [path for path in kernels if path.endswith(".cu")]
    named = list(kernels_only_under(model, _CUDA_KEYS))
    if not files and not named:
        return False
    obstacle = toolchain.cuda_compiler_obstacle(options.cudaflags)
    if obstacle and files:
        fail(files[0], f"cannot compile CUDA: {obstacle}", _WITHOUT_CUDA)
    if missing := toolchain.cuda_runtime_obstacle():
        key, (operator, *_) = named[0]
        fail(operator.origin.value("dispatch", key), f"cannot build a {key} kernel: {missing}", _WITHOUT_CUDA)
    return obstacle is None
