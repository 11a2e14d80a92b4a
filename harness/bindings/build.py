"""Compiles a tree's Python bindings, and links them into a module."""

import shutil
import sys
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.autograd import trees
from harness.build import WARNINGS, Compiler
from harness.pytorch import REPOSITORY, PyTorch, run

HERE = Path(__file__).parent
# What no module can be without.
CORE = ("python_torch_functions", "python_variable_methods", "python_return_types")


def python_sources(tree: Path, families: Collection[str] | None = None) -> list[str]:
    sources = filter(trees.is_python, trees.sources(tree))
    return [source for source in sources if families is None or trees.family(source) in families]


def quick_compiler(pytorch: PyTorch, tree: Path, work: Path) -> Compiler:
    """Unoptimized, with warnings as errors, and with NumPy's scalars as in the installed PyTorch."""
    numpy = run([pytorch.python, "-c", "import numpy; print(numpy.get_include())"]).strip()
    flags = [*trees.source_flags(pytorch, "python"), "-DUSE_NUMPY", "-isystem", numpy]
    flags += ["-DAT_PER_OPERATOR_HEADERS", "-isystem", str(pytorch.folder / "include/torch/csrc/api/include")]
    return Compiler(pytorch, tree, work / "cache", [*flags, *WARNINGS])


def all_objects(pytorch: PyTorch, tree: Path, work: Path, jobs: int = 1) -> list[Path]:
    trees.add_missing_headers(pytorch, tree, work)
    compiler = quick_compiler(pytorch, tree, work)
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
