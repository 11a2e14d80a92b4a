"""This process does what extension.py does, for C++ alone, without importing PyTorch.

That import is a third of a stable library's first build, and nearly all of a build that has nothing to do.
Its further arguments are the job's glue, which can have flags of its own here.
"""

from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from opforge.compiling.toolchain import wheel_folder

_RULES = """\
rule compile
  command = $cxx -MMD -MF $out.d $cflags -c $in -o $out
  depfile = $out.d
  deps = gcc
rule link
  command = $cxx $in $ldflags -o $out
"""
# With these, GCC compiles glue a sixth faster. It collects its garbage later, which takes up to 1 GB more. The passes
# that it leaves out save 2% of the glue's instructions, which is 0.4% of a call's.
_GCC_ON_GLUE = (
    "--param=ggc-min-heapsize=1048576 -fno-code-hoisting -fno-gcse -fno-ipa-modref -fno-rerun-cse-after-loop "
    "-fno-schedule-insns2 -fno-thread-jumps -fno-tree-pre -fno-tree-vrp"
)
_QUICK_LOAD = "import ctypes, sys; [ctypes.CDLL(path) for path in sys.argv[1:]]"
_FULL_LOAD = """
import sys, torch
try:
    torch.ops.load_library(sys.argv[1])
except OSError as error:
    sys.exit(str(error.__cause__ or error))
"""


def _cached(compiler: str) -> str:
    """Puts a compiler cache in front where there is one, as PyTorch does."""
    caches = () if os.environ.get("TORCH_NO_COMPILER_WRAPPER") else ("ccache", "sccache")
    cache = next(filter(shutil.which, caches), None)
    return f"{cache} {compiler}" if cache and cache not in compiler else compiler


def _flags_of_glue(compiler: str) -> str:
    """Other compilers warn of them, and an old GCC lacks one."""
    probe = shlex.split(f"{compiler} -Werror {_GCC_ON_GLUE} -fsyntax-only -x c++ {os.devnull}")
    return _GCC_ON_GLUE if subprocess.run(probe, capture_output=True).returncode == 0 else ""


def _ninja_file(job: dict[str, Any], glue: Sequence[str], torch: Path) -> str:
    def flags(*words: object) -> str:
        return shlex.join(map(str, words)).replace("$", "$$")

    compiler = os.environ.get("CXX") or "c++"
    system = torch / "include", torch / "include/torch/csrc/api/include", sysconfig.get_path("include")
    cflags = flags(
        *(f"-DTORCH_EXTENSION_NAME={job['name']}", "-DTORCH_API_INCLUDE_EXTENSION_H", "-fPIC", "-std=c++20"),
        *(f"-I{os.path.abspath(folder)}" for folder in job["extra_include_paths"]),
        *(word for folder in system for word in ("-isystem", folder)),
    )
    libraries = flags(f"-L{torch / 'lib'}", "-lc10", "-ltorch_cpu", "-ltorch", "-ltorch_python")
    objects = {f"{Path(path).stem}.o".replace(" ", "$ "): path for path in job["sources"]}
    lines = [
        f"cxx = {_cached(compiler)}",
        f"cflags = {cflags} {' '.join(job['extra_cflags'])}",
        f"ldflags = -shared {' '.join(job['extra_ldflags'])} {libraries}",
        f"glue_flags = {_flags_of_glue(compiler) if glue else ''}",
        _RULES,
    ]
    for name, source in objects.items():
        lines.append(f"build {name}: compile {source.replace(' ', '$ ')}")
        if source in glue:
            lines.append("  cflags = $glue_flags $cflags")
    lines.append(f"build {job['name']}.so: link {' '.join(objects)}\n")
    return "\n".join(lines)


def _loads(binary: Path, torch: Path) -> bool:
    """A library that needs more than libtorch gets a second try, inside PyTorch."""
    quick = [sys.executable, "-c", _QUICK_LOAD, str(torch / "lib/libtorch.so"), str(binary)]
    if subprocess.run(quick, capture_output=True).returncode == 0:
        return True
    return subprocess.call([sys.executable, "-W", "ignore", "-c", _FULL_LOAD, binary]) == 0


def main() -> int:
    job, torch = json.loads(sys.argv[1]), wheel_folder()
    assert torch
    folder, limit = Path(job["build_directory"]), os.environ.get("MAX_JOBS", "")
    (folder / "build.ninja").write_bytes(os.fsencode(_ninja_file(job, sys.argv[2:], torch)))
    command = ["ninja", "-v"]
    if limit.isdigit():
        command += ["-j", limit]
    if subprocess.call(command, cwd=folder):
        return 1
    return 0 if _loads(folder / f"{job['name']}.so", torch) else 1


if __name__ == "__main__":
    sys.exit(main())
