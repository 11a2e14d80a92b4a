import fcntl
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.bind.programs import HERE, LIBRARIES, Bindings, run


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """Locks a folder that all test processes share, so that what is in it is built once."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    @contextmanager
    def locked(name):
        with open(root / f"{name}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield root / name

    return locked


@pytest.fixture(scope="session")
def bindings(opforge, shared_folder):
    """The OCaml project for every operator of ATen and of two libraries."""
    with shared_folder("bindings") as folder:
        # A folder that is kept between runs saves the build.
        folder = Path(os.environ.get("OPFORGE_TEST_BINDINGS") or folder)
        opforge("bind", "ocaml", "-o", folder, *(f"--library={path}" for path in LIBRARIES))
        assert run("dune", "build", cwd=folder, stderr=subprocess.STDOUT).stdout == ""
    return Bindings(folder)


@pytest.fixture(scope="session")
def c_library(bindings, tmp_path_factory):
    return bindings.link_c_library(tmp_path_factory.mktemp("c") / "libaten.so")


@pytest.fixture(scope="session")
def programs(bindings, shared_folder):
    """The folder of the programs of ocaml/."""
    with shared_folder("programs") as folder:
        if not folder.exists():
            shutil.copytree(HERE / "ocaml", folder)
        return Path(shutil.copytree(bindings.build(folder), folder.with_name(f"programs-{os.getpid()}")))
