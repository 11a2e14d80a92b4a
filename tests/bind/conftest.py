import fcntl
import os
import subprocess
from pathlib import Path

import pytest

from tests.bind.programs import Bindings, run


@pytest.fixture(scope="session")
def bindings(opforge, tmp_path_factory):
    """The OCaml project for every operator, built once for all test processes."""
    shared = tmp_path_factory.getbasetemp()
    shared = shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared
    # A folder that is kept between runs saves the build.
    folder = Path(os.environ.get("OPFORGE_TEST_BINDINGS") or shared / "bindings")
    with open(shared / "bindings.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        opforge("bind", "ocaml", "-o", folder)
        assert run("dune", "build", cwd=folder, stderr=subprocess.STDOUT).stdout == ""
    return Bindings(folder)
