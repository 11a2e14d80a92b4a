"""PyTorch-like trees for tests, and the comparison with torchgen on them."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[1]
INVENTED = (ROOT / "tests/invented.yaml").read_text()
# The tools call `python3` and `opforge`, which must be those of this environment.
ENVIRONMENT = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


@cache
def release_root(version):
    found = subprocess.run(
        [ROOT / "tools/release", version], stdout=subprocess.PIPE, text=True, check=True, env=ENVIRONMENT
    )
    return Path(found.stdout.strip())


def release_aten(version):
    return release_root(version) / "torchgen/packaged/ATen"


def make_checkout(root, operators, version="2.13.0"):
    """Lays out a source tree of that release with the given operator file, and returns its ATen folder."""
    aten = root / "aten/src/ATen"
    shutil.copytree(release_aten(version), aten)
    shutil.copytree(release_root(version) / "torchgen/aoti", root / "torchgen/aoti")
    (aten / "native/native_functions.yaml").write_text(operators)
    (root / "version.txt").write_text(f"{version}\n")
    return aten


def real_operators(version):
    return (release_aten(version) / "native/native_functions.yaml").read_text()


def assert_parity(version, *flags, aten=None):
    environment = {**ENVIRONMENT, "ATEN": str(aten or "")}
    command = [ROOT / "tools/side-by-side", version, *map(str, flags)]
    result = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.startswith("0 differ")


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def stamps(folder):
    return {path: (path.stat().st_mtime_ns, path.stat().st_ino) for path in folder.rglob("*")}
