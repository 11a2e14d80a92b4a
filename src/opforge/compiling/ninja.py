"""This module runs one incremental build, and shows its progress."""

from __future__ import annotations

import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from opforge import atomic
from opforge.compiling import c_sources
from opforge.compiling.toolchain import GPU_SUFFIXES, search_path, wheel_folder
from opforge.diagnostics import fail

_NAME = "library"
_CLAIM = "claim"
_C_FOLDER = "c-objects"
_STEP = re.compile(r"(\[\d+/\d+\]) .* -o (\S.*?) *")
_CHATTER = (
    "FAILED: ",
    "ninja: no work to do",
    "ninja: Entering directory",
    "ninja: build stopped",
    "Emitting ninja",
    "Building extension",
    "Loading extension",
    "Detected CUDA",
)
# cpp_extension writes paths into build.ninja as they are.
_NINJA_SYNTAX = re.compile(r"[$:|\n\r\"]")


class Job(NamedTuple):
    # In the order in which they are linked.
    sources: Sequence[str]
    folder: str
    include_folders: Sequence[str]
    cxx_flags: Sequence[str]
    cuda_flags: Sequence[str]
    link_flags: Sequence[str]
    with_cuda: bool
    verbose: bool
    # Whether hipcc stands in for nvcc.
    is_rocm: bool = False
    # The sources that hold none of the author's C++ but formulas, and so no loop over a tensor's elements.
    glue: Sequence[str] = ()


class Outcome(NamedTuple):
    # None if the build failed.
    binary: str | None
    # What the compiler and the linker said.
    log: list[str]


@contextmanager
def claim(folder: str) -> Iterator[None]:
    """Builds in one folder take turns."""
    os.makedirs(folder, exist_ok=True)
    with open(os.path.join(folder, _CLAIM), "a") as file:
        atomic.lock(file.fileno())
        # cpp_extension's own lock outlives a killed build, and the next would wait for ever.
        Path(folder, "lock").unlink(missing_ok=True)
        yield


def intruders(job: Job) -> list[str]:
    """Returns the names that the build writes or removes, unless an earlier build has made the folder its own."""
    if os.path.exists(os.path.join(job.folder, _CLAIM)):
        return []
    names = ["build.ninja", "lock", f"{_NAME}.so", f"{_C_FOLDER}/build.ninja"]
    return [*names, *map(_object_name, job.sources)]


def check_paths(paths: Sequence[str]) -> None:
    for path in paths:
        if found := _NINJA_SYNTAX.search(os.path.abspath(path)):
            fail(path, f"PyTorch's build cannot take a path that holds {found[0]!r}", "move or rename it")


def build(job: Job) -> Outcome:
    binary = Path(job.folder, f"{_NAME}.so")
    log: list[str] = []
    c_objects = _compile_c(job, log)
    if c_objects is None:
        return Outcome(None, log)
    # The link has them among its flags, which Ninja does not watch.
    if binary.exists() and any(os.stat(path).st_mtime_ns > binary.stat().st_mtime_ns for path in c_objects):
        binary.unlink()
    sources = _by_object_name(job)
    # Ninja does not watch PyTorch's headers, but does rebuild when a command changes.
    common = ["-O2", f"-DOPFORGE_TORCH_VERSION={metadata.version('torch')}"]
    # A library needs nothing of Python, though cpp_extension links it in.
    as_needed = ["-Wl,--as-needed"] if sys.platform == "linux" else []
    hidden_on_gpus = "-fvisibility=hidden" if job.is_rocm else "-Xcompiler=-fvisibility=hidden"
    keywords = {
        "name": _NAME,
        "sources": list(sources),
        "build_directory": os.path.abspath(job.folder),
        "extra_include_paths": list(job.include_folders),
        "extra_cflags": _quoted([*common, "-DNDEBUG", "-fvisibility=hidden", *job.cxx_flags]),
        "extra_cuda_cflags": _quoted([*common, hidden_on_gpus, *job.cuda_flags]),
        "extra_ldflags": _quoted([*c_objects, *as_needed, *job.link_flags]),
        "with_cuda": job.with_cuda,
    }
    steps = {_object_name(path): f"compile {shown}" for path, shown in sources.items()}
    if wheel_folder() and not job.with_cuda:
        glue = [str(Path(path).absolute()) for path in job.glue]
        command = [sys.executable, "-m", "opforge.compiling.direct", json.dumps(keywords), *glue]
    else:
        command = [sys.executable, "-m", "opforge.compiling.extension", json.dumps(keywords)]
    return Outcome(str(binary) if _run(command, steps, job.verbose, log) else None, log)


def _compile_c(job: Job, log: list[str]) -> list[str] | None:
    """Returns the objects, or None if a source did not compile."""
    sources = [path for path in job.sources if path.endswith(".c")]
    if not sources:
        return []
    folder = Path(job.folder, _C_FOLDER).absolute()
    folder.mkdir(exist_ok=True)
    objects = {f"{number}-{Path(path).stem}.o": path for number, path in enumerate(sources)}
    absolute = {name: os.path.abspath(path) for name, path in objects.items()}
    (folder / "build.ninja").write_bytes(os.fsencode(c_sources.ninja_file(absolute, job.include_folders)))
    command = ["ninja", "-v", "-C", str(folder)]
    if (limit := os.environ.get("MAX_JOBS", "")).isdigit():
        command += ["-j", limit]
    steps = {name: f"compile {path}" for name, path in objects.items()}
    return [str(folder / name) for name in objects] if _run(command, steps, job.verbose, log) else None


def _run(command: Sequence[str], steps: Mapping[str, str], verbose: bool, log: list[str]) -> bool:
    """Shows each step by its output's name, adds all else to `log`, and tells whether the command succeeded."""
    environment = os.environ | {"PATH": search_path(), "NINJA_STATUS": "[%f/%t] ", "LC_ALL": "C"}
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=environment,
        encoding="utf-8",
        errors="replace",
    ) as process:
        assert process.stdout
        last_command = ""
        for line in map(str.rstrip, process.stdout):
            if step := _STEP.fullmatch(line):
                last_command = line.partition(" ")[2]
                action = steps.get(step[2].strip("'"), "link")
                print(line if verbose else f"{step[1]} {action}", flush=True)
            elif line != last_command and not line.startswith(_CHATTER):
                log.append(line)
                print(line, file=sys.stderr, flush=True)
    return process.returncode == 0


def _quoted(flags: Sequence[str]) -> list[str]:
    return [shlex.quote(flag).replace("$", "$$") for flag in flags]


def _object_name(source: str) -> str:
    return Path(source).stem + (".cuda.o" if source.endswith(GPU_SUFFIXES) else ".o")


def _by_object_name(job: Job) -> dict[str, str]:
    """Says what to compile for each source. An object has its source's base name, so a second needs an alias."""
    sources: dict[str, str] = {}
    for number, source in enumerate(job.sources):
        if source.endswith(".c"):
            continue
        path = Path(source).absolute()
        if _object_name(source) in map(_object_name, sources):
            alias, text = Path(job.folder, f"{path.stem}-{number}{path.suffix}"), f'#include "{path}"\n'
            if not alias.exists() or alias.read_text(encoding="utf-8") != text:
                alias.write_text(text, encoding="utf-8")
            path = alias.absolute()
        sources[str(path)] = os.path.basename(source) if source.startswith(job.folder) else source
    return sources
