"""The shim's headers are checked in, so torchgen must accept those that opforge has rewritten."""

import os
import subprocess
import sys

import pytest

from tests.trees import INVENTED, contents, make_checkout, release_root


@pytest.mark.parametrize(
    ("version", "listed"),
    [
        ("2.6.0", '{"aten.zq_soften.default"}'),
        ("2.13.0", '{"aten.zq_soften.default": {"since": "TORCH_VERSION_2_13_0"}}'),
    ],
)
def test_an_update_gives_the_bytes_that_torchgen_checks_for(tmp_path, opforge, version, listed):
    make_checkout(tmp_path, INVENTED, version)
    shims = tmp_path / "torch/csrc/inductor/aoti_torch/generated"
    # The release's own package, but with this checkout's list of operators.
    launcher = (
        "import torchgen; torchgen.__path__.insert(0, 'torchgen'); import torchgen.gen; torchgen.gen.main()"
    )

    def torchgen(*flags):
        command = [sys.executable, "-c", launcher, "--generate", "sources", "--xpu", *flags]
        subprocess.run(
            command, cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(release_root(version))}, check=True
        )

    torchgen("--update-aoti-c-shim")
    before = contents(shims)["c_shim_cpu.h"]
    with open(tmp_path / "torchgen/aoti/fallback_ops.py", "a") as file:
        file.write(f"\ninductor_fallback_ops = {listed}\n")
    opforge("gen", "--xpu", "--update-aoti-c-shim", cwd=tmp_path)
    assert b"zq_soften" in contents(shims)["c_shim_cpu.h"] and b"zq_soften" not in before
    torchgen()
