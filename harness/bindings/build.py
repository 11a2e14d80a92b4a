"""Compiles a tree's Python bindings, and links them into a module."""

import shutil
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.autograd import trees
from harness.build import WARNINGS, Compiler
from harness.pytorch import REPOSITORY, PyTorch, run

HERE = Path(__file__).parent


def python_sources(tree: Path) -> list[str]:
    return list(filter(trees.is_python, trees.sources(tree)))


def quick_objects(pytorch: PyTorch, tree: Path, work: Path, jobs: int = 1) -> list[Path]:
    """Unoptimized, with warnings as errors, and with NumPy's scalars as in the installed PyTorch."""
    numpy = run([pytorch.python, "-c", "import numpy; print(numpy.get_include())"]).strip()
    flags = [*trees.source_flags(pytorch, "python"), "-DUSE_NUMPY", "-isystem", numpy]
    compiler = trees.compiler(pytorch, tree, work, [*flags, *WARNINGS])
    header = compiler.compile(str(HERE / "common.h"), ["-x", "c++-header"], ".h.gch")
    shutil.copy(HERE / "common.h", header.parent)

    def one(source: str) -> Path:
        is_empty = (tree / source).stat().st_size < 500
        return compiler.compile(source, [] if is_empty else ["-include", str(header.with_suffix(""))])

    with ThreadPoolExecutor(jobs) as pool:
        return list(pool.map(one, python_sources(tree)))


def link_module(pytorch: PyTorch, tree: Path, work: Path, objects: Sequence[Path], name: str) -> Path:
    compiler = Compiler(pytorch, tree, work / "cache", trees.source_flags(pytorch, "python"))
    paths = [*map(str, objects), str(compiler.compile(str(HERE / "module.cpp"), [f"-DMODULE={name}"]))]
    library = pytorch.library.with_name("libtorch_python.so").resolve()
    stubs, module = work / f"{name}.s", work / f"{name}.so"
    stubs.write_text(run([sys.executable, str(REPOSITORY / "tools/link-stubs"), str(library), *paths]))
    flags = [*pytorch.link_flags, f"-Wl,-rpath,{library.parent}", str(library)]
    run(["g++", "-shared", *paths, str(stubs), *flags, "-o", str(module)])
    return module
