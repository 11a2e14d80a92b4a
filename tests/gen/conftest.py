import pytest

from tests.trees import INVENTED, make_checkout


@pytest.fixture
def checkout(tmp_path):
    """A PyTorch source tree that has only the invented operators."""
    make_checkout(tmp_path / "pytorch", INVENTED)
    return tmp_path / "pytorch"
