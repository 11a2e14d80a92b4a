import shutil
from pathlib import Path

import pytest

from tests.trees import make_checkout, release_root

OPERATORS = (Path(__file__).parent / "operators.yaml").read_text()
DERIVATIVES = (Path(__file__).parent / "derivatives.yaml").read_text()


class Checkout:
    """A source tree with a release's templates and lists, and the invented operators alone."""

    def __init__(self, root, version):
        self.root = root
        self.operators = make_checkout(root, OPERATORS, version) / "native/native_functions.yaml"
        self.autograd = root / "tools/autograd"
        self.derivatives = self.autograd / "derivatives.yaml"
        self.generated = root / "torch/csrc/autograd/generated"
        source = release_root(version) / "torchgen/packaged/autograd"
        shutil.copytree(source, self.autograd, ignore=shutil.ignore_patterns("*.pyc"))
        self.derivatives.write_text(DERIVATIVES)
        (self.autograd / "deprecated.yaml").write_text("[]\n")
        lists = self.autograd / "gen_inplace_or_view_type.py"
        lists.write_text(
            lists.read_text().replace("\nVIEW_FUNCTIONS = {", '\nVIEW_FUNCTIONS = {"zr_window": "self",')
        )


@pytest.fixture
def version():
    return "2.13.0"


@pytest.fixture
def checkout(tmp_path, version):
    return Checkout(tmp_path / "pytorch", version)


@pytest.fixture
def generate(opforge, checkout):
    """Runs the command from the checkout's root, as PyTorch's build does."""
    return lambda *flags, **keywords: opforge("autograd", *flags, cwd=checkout.root, **keywords)
