"""The build that spares the import of PyTorch runs the commands that `cpp_extension` would."""

import shlex
import subprocess
from pathlib import Path

import pytest

from opforge.compiling import ninja
from tests.trees import ENVIRONMENT

pytestmark = pytest.mark.slow


def commands(folder, source):
    folder.mkdir()
    flags = {"cxx_flags": ["-DTEXT=$a b"], "cuda_flags": [], "link_flags": ["-lm"]}
    job = ninja.Job([str(source)], str(folder), [str(source.parent)], **flags, with_cuda=False, verbose=False)
    assert ninja.build(job).binary
    listing = subprocess.check_output(["ninja", "-t", "commands"], cwd=folder, env=ENVIRONMENT, text=True)
    return [sorted(shlex.split(line)) for line in listing.splitlines()]


def test_both_builds_run_the_same_commands(tmp_path, monkeypatch):
    source = tmp_path / "one.cpp"
    source.write_text("int one = 1;\n")
    assert ninja.wheel_folder()
    direct = commands(tmp_path / "direct", source)
    monkeypatch.setattr(ninja, "wheel_folder", lambda: None)
    assert direct == commands(tmp_path / "extension", source)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_only_glue_is_optimized_less_and_only_by_gcc(compiler, tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", compiler)
    kernel, glue = tmp_path / "kernel.cpp", tmp_path / "the glue.cpp"
    for number, source in enumerate([kernel, glue]):
        source.write_text(f"int number{number} = 1;\n")
    job = ninja.Job([str(kernel), str(glue)], str(tmp_path), [], [], [], [], False, False, glue=[str(glue)])
    binary, log = ninja.build(job)
    assert binary and not log
    listing = subprocess.check_output(["ninja", "-t", "commands"], cwd=tmp_path, env=ENVIRONMENT, text=True)
    lessened = [shlex.split(line)[-1] for line in listing.splitlines() if "-fno-gcse" in line]
    assert lessened == (["the glue.o"] if compiler == "g++" else [])


def test_an_edit_to_a_c_source_is_linked(tmp_path):
    folder, in_c, in_cpp = tmp_path / "objects", tmp_path / "a b.c", tmp_path / "one.cpp"
    folder.mkdir()
    in_cpp.write_text('extern "C" const char* word();\nconst char* kept = word();\n')
    job = ninja.Job([str(in_c), str(in_cpp)], str(folder), [], [], [], [], with_cuda=False, verbose=False)
    for word in "first word", "second word":
        in_c.write_text(f'const char* word(void) {{ const char* new = "{word}"; return new; }}\n')
        assert word.encode() in Path(ninja.build(job).binary).read_bytes()
    in_c.write_text("no C\n")
    binary, log = ninja.build(job)
    assert binary is None and "a b.c:1:1: error" in log[0]
