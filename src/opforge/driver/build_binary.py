"""This module compiles a package's binary for `opforge build`, and says what is lacking where that fails."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from opforge.analysis.facts.library import kernels_only_under
from opforge.compiling import ninja, toolchain
from opforge.compiling.failures import report_unmet
from opforge.diagnostics import Diagnostics, fail
from opforge.driver.build_inputs import CUDA_KEYS, Inputs, Options
from opforge.output.writer import write_tree
from opforge.syntax.files import read_source
from opforge.targets.library import package as contents
from opforge.targets.library.package import Package

_WITHOUT_CUDA = "to build for the other devices alone, pass --no-cuda"


def plan_job(
    options: Options, package: Package, inputs: Inputs, folder: str, generated: Sequence[str]
) -> ninja.Job:
    if obstacle := toolchain.cpp_obstacle():
        fail(None, *obstacle)
    kernels = inputs.kernels
    if any(path.endswith(".c") for path in kernels) and (obstacle := toolchain.c_obstacle()):
        fail(None, *obstacle)
    ninja.check_paths([folder, *kernels, *options.include_folders])
    with_cuda = _needs_cuda(options, package, kernels)
    macros = [f"-D{name}" for name in (*package.definitions, *cuda_definitions(package, kernels))]
    link_flags = list(options.ldflags)
    if package.floor:
        # PyTorch's libraries export parts of the C++ library too, which a later release may not.
        link_flags.append("-lstdc++")
    return ninja.Job(
        # Ours are last, so that their static objects find the author's registrations in place.
        sources=[*inputs.compiled, *generated],
        folder=folder,
        include_folders=[os.path.join(folder, contents.INCLUDE), *options.include_folders],
        cxx_flags=[*macros, *options.cxxflags],
        cuda_flags=[*macros, *options.cudaflags],
        link_flags=link_flags,
        with_cuda=with_cuda,
        verbose=options.verbose,
        is_rocm=with_cuda and toolchain.is_rocm(),
        # The author's inline code can come only from a header, or from a source that an adapter includes.
        glue=[] if inputs.headers or package.adapters else generated,
    )


@contextmanager
def compiled(
    job: ninja.Job, package: Package, cpp: dict[str, str], force: bool, diagnostics: Diagnostics
) -> Iterator[bytes]:
    """Gives the binary. No other build uses the folder meanwhile."""
    with ninja.claim(job.folder):
        write_tree(job.folder, cpp, force)
        print(f"building {package.name}", flush=True)
        binary, log = ninja.build(job)
        if binary is None:
            for library in package.libraries:
                header = read_source(os.path.join(job.folder, contents.kernels_header_path(library)))
                report_unmet(log, contents.obligations(package, library), header, diagnostics)
            diagnostics.raise_on_errors()
            fail(None, f"'{package.name}' did not build; the reason is above")
        yield Path(binary).read_bytes()


def uses_cuda(package: Package, kernels: Sequence[str]) -> bool:
    has_files = any(path.endswith(toolchain.GPU_SUFFIXES) for path in kernels)
    return has_files or any(any(kernels_only_under(library, CUDA_KEYS)) for library in package.compiled)


def cuda_definitions(package: Package, kernels: Sequence[str]) -> list[str]:
    """The stable ABI declares its functions for streams only on request."""
    return ["USE_CUDA"] if package.floor and uses_cuda(package, kernels) else []


def _needs_cuda(options: Options, package: Package, kernels: Sequence[str]) -> bool:
    """A CUDA kernel in a .cpp file may well do without the CUDA compiler, and a stable one without CUDA."""
    files = [path for path in kernels if path.endswith(toolchain.GPU_SUFFIXES)]
    hip_files = [path for path in files if path.endswith(".hip")]
    if hip_files and (obstacle := toolchain.hip_compiler_obstacle()):
        fail(hip_files[0], f"cannot compile HIP: {obstacle}", "leave it out of the sources")
    named = [found for library in package.compiled for found in kernels_only_under(library, CUDA_KEYS)]
    if not files and not named:
        return False
    obstacle = toolchain.cuda_compiler_obstacle(options.cudaflags)
    if obstacle and files:
        fail(files[0], f"cannot compile CUDA: {obstacle}", _WITHOUT_CUDA)
    if not package.floor and (missing := toolchain.cuda_runtime_obstacle()):
        key, (operator, *_) = named[0]
        fail(operator.origin.value("dispatch", key), f"cannot build a {key} kernel: {missing}", _WITHOUT_CUDA)
    return obstacle is None
