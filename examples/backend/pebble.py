"""Generates, builds and loads the `pebble` device, then computes on it: python pebble.py BUILD_DIR"""

import subprocess
import sys
import types
from pathlib import Path

import torch
from torch.utils import cpp_extension

HERE = Path(__file__).resolve().parent


def load(build: Path) -> None:
    kernels = HERE / "kernels.cpp"
    generate = ["backend", "-s", HERE / "pebble.yaml", "-o", build, "--impl-path", kernels]
    subprocess.run([sys.executable, "-m", "opforge", *generate], check=True)
    torch.utils.rename_privateuse1_backend("pebble")
    torch._register_device_module("pebble", types.ModuleType("pebble"))
    cpp_extension.load(
        "pebble",
        [str(source) for source in (HERE / "device.cpp", kernels, build / "RegisterPrivateUse1.cpp")],
        extra_include_paths=[str(build)],
        build_directory=str(build),
        is_python_module=False,
    )


if __name__ == "__main__":
    load(Path(sys.argv[1]).resolve())
    x = torch.tensor([[1.0, -2.0], [3.0, 4.0]]).to("pebble")
    y = (x @ x + x).relu_()
    print(y.device, y.cpu().tolist())
