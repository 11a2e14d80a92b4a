import subprocess
import sys
from pathlib import Path

import pytest

from opforge.releases.locate import default_aten_folder


def pytest_addoption(parser):
    parser.addoption("--corpus", metavar="DIR", help="the folder of other projects' files, for tests/corpus")
    parser.addoption("--update-golden", action="store_true", help="rewrite tests/golden/expected")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped:
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def corpus(request):
    folder = request.config.getoption("--corpus")
    assert folder, "pass --corpus DIR"
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def aten():
    """The ATen data of the installed PyTorch 2.13."""
    return Path(default_aten_folder())


@pytest.fixture(scope="session")
def opforge():
    """Runs the command as a user does, and checks its exit status."""

    def run(*arguments, status=0, **keywords):
        command = [sys.executable, "-m", "opforge", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, **keywords)
        assert "Traceback" not in result.stderr, result.stderr
        assert result.returncode == status, result.stdout + result.stderr
        return result

    return run
