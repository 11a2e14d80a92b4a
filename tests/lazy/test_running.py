"""The generated nodes and kernels, compiled and run in the installed PyTorch."""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
# As one file, so that PyTorch's headers are parsed once.
UNIT = """
#include "LazyNativeFunctions.cpp"
#include "LazyNonNativeIr.h"
#include "RegisterLazy.cpp"
extern "C" C10_EXPORT void register_kernels() { at::RegisterOursLazyNativeFunctions(); }
"""


def test_they_record_and_compute_what_the_wheels_do(tmp_path, opforge, aten):
    torch = aten.parents[2] / "torch"
    flags = "--gen-ts-lowerings --backend-name Ours --node-base TsNode --node-base-hdr torch/csrc/lazy/ts_backend/ts_node.h"
    opforge("lazy", "-s", HERE / "small.yaml", "-o", tmp_path, *flags.split())
    (tmp_path / "unit.cpp").write_text(UNIT)
    compiler = "g++ -std=c++20 -shared -fPIC -fvisibility=hidden -DAT_PER_OPERATOR_HEADERS -Wall -Werror unit.cpp -o ours.so"
    paths = ["-isystem", torch / "include", f"-L{torch}/lib", "-ltorch_cpu", "-lc10", "-Wl,--no-undefined"]
    subprocess.run([*compiler.split(), *paths], cwd=tmp_path, check=True)
    result = subprocess.run(
        [sys.executable, HERE / "calls.py", tmp_path / "ours.so"], capture_output=True, text=True
    )
    assert result.stdout == "done\n", result.stderr
