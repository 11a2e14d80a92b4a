"""Of a seeded sample of awkward entries, those that a stable build accepts compile, and their package imports."""

import re
import subprocess
import sys
from bisect import bisect_right
from importlib.util import find_spec
from itertools import accumulate
from pathlib import Path

import pytest

from tests.awkward.entries import NAMESPACE, Maker
from tests.awkward.sample import LIBRARY, accepted
from tests.awkward.targets import Compiler, run
from tests.front_end.helpers import write

pytestmark = pytest.mark.slow


def generate_accepted(entries, folder):
    options = "--abi=stable", "--min-torch=2.13", "--sources-only", "-o", folder
    while True:
        entries = accepted(entries, folder)
        command = [sys.executable, "-m", "opforge", "build", write(folder, "".join(entries)), *options]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode == 0:
            return entries
        starts = list(accumulate((entry.count("\n") for entry in entries), initial=1))
        lines = map(int, re.findall(r"yaml:(\d+):\d+: error", result.stderr))
        refused = {bisect_right(starts, line) - 1 for line in lines}
        assert refused, result.stderr
        entries = [entry for index, entry in enumerate(entries) if index not in refused]


def test_the_sample_compiles_and_imports(tmp_path):
    maker = Maker(0)
    entries = [maker.entry().replace(NAMESPACE, f"{LIBRARY}::") for _ in range(200)]
    assert len(generate_accepted(entries, tmp_path)) > 40
    package = tmp_path / LIBRARY
    Compiler("clang++")(f'#include "{package}/csrc/library.cpp"', f"-I{package}/include")
    # The schemas, the guards and the tables of the bypass need no kernels.
    stub, libraries = tmp_path / "stub.c", Path(find_spec("torch").origin).parent / "lib"
    stub.write_text(f"void* {LIBRARY}_start_bypass_2(void* runtime) {{ return runtime; }}\n")
    linked = "-Wl,--no-as-needed", f"-L{libraries}", "-ltorch_cpu"
    run("cc", "-shared", "-fPIC", stub, *linked, "-o", package / "_C.so")
    run(sys.executable, "-c", f"import {LIBRARY}; assert {LIBRARY}._library._bypass._served", cwd=tmp_path)
