"""Our interfaces against PyTorch's, on invented operators. `make autograd-parity` runs the real ones."""

import subprocess
import sys

import pytest

from harness.pytorch import VERSIONS
from tests.trees import ENVIRONMENT, ROOT

SELECTION = """\
operators:
  aten::zr_scale: {is_used_for_training: true}
  aten::_foreach_zr_tint.ScalarList: {include_all_overloads: false}
  aten::zr_window: {is_used_for_training: false}
"""


@pytest.mark.parametrize(
    ("version", "flags"),
    [
        *((version, []) for version in dict.fromkeys([VERSIONS[0], "2.12.1", "2.13.0", VERSIONS[-1]])),
        ("2.13.0", ["--disable-autograd"]),
        ("2.13.0", ["--operators-yaml-path", "selection.yaml"]),
    ],
)
def test_files_and_interfaces_equal_the_oracles(tmp_path, checkout, generate, version, flags):
    (checkout.root / "selection.yaml").write_text(SELECTION)
    generate("--install-dir", tmp_path / "ours", *flags)

    data = tmp_path / "data"
    data.mkdir()
    (data / "ATen").symlink_to(checkout.root / "aten/src/ATen")
    (data / "autograd").symlink_to(checkout.autograd)
    reference = [ROOT / "tools/autograd-reference", version, tmp_path / "theirs", *flags]
    subprocess.run(reference, env=ENVIRONMENT | {"DATA": str(data)}, cwd=checkout.root, check=True)

    command = [sys.executable, ROOT / "tools/autograd-parity", tmp_path / "theirs", tmp_path / "ours"]
    compared = subprocess.run(command, capture_output=True, text=True)
    assert compared.returncode == 0, compared.stdout + compared.stderr
    assert compared.stdout.startswith("0 differ")
