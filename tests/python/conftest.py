import shutil
from pathlib import Path

import pytest

from tests.trees import release_root

OPERATORS = (Path(__file__).parent / "operators.yaml").read_text()
DEPRECATED = """\
- name: blend(Scalar alpha, Tensor self, Tensor other) -> Tensor
  aten: blend(self, other, alpha)

- name: blend(Scalar alpha, Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)
  aten: blend_out(out, self, other, alpha, 1)
"""
DERIVATIVES = """\
- name: everything(Tensor? a, Tensor?[] b, Scalar? c, Scalar[] d, int? e, int[2]? f, SymInt g, SymInt? h, \
SymInt[]? i, float? j, float[]? k, bool? l, str? m, ScalarType? n, Layout? o, Device? p, MemoryFormat? q, \
Generator? r) -> Tensor
  a: use(grad, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, result)
"""


class Packaged:
    """A release's templates and lists, with the invented operators alone."""

    def __init__(self, root, version):
        self.folder = root / "torchgen/packaged"
        shutil.copytree(release_root(version) / "torchgen/packaged", self.folder)
        shutil.copytree(release_root(version) / "torch", root / "torch")
        self.operators = self.folder / "ATen/native/native_functions.yaml"
        self.deprecated = self.folder / "autograd/deprecated.yaml"
        self.operators.write_text(OPERATORS)
        self.deprecated.write_text(DEPRECATED)
        (self.folder / "autograd/derivatives.yaml").write_text(DERIVATIVES)

    def command(self, install):
        return (
            "autograd",
            "--no-warnings",
            "--autograd-dir",
            self.folder / "autograd",
            "--install-dir",
            install,
        )


@pytest.fixture
def version():
    return "2.13.0"


@pytest.fixture
def packaged(tmp_path, version):
    return Packaged(tmp_path / "release", version)
