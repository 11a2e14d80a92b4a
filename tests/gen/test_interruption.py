"""Runs that are killed, run out of room, or run at once."""

import os
import resource
import signal
import subprocess
import sys
import time

import pytest

from tests.trees import contents

GEN = [
    sys.executable,
    "-m",
    "opforge",
    "gen",
    "--no-warnings",
    "--per-operator-headers",
    "-d",
    "out",
    "--aoti-install-dir",
    "out/aoti",
]


def start(folder, *flags, **keywords):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(
        [*GEN, *flags], cwd=folder, text=True, start_new_session=True, **{**pipes, **keywords}
    )


def finish(process, status=0):
    _, errors = process.communicate()
    assert process.returncode == status, errors
    assert "Traceback" not in errors
    return errors


def placed(folder):
    return {name: data for name, data in contents(folder / "out").items() if ".opforge-staging" not in name}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    finish(start(folder))
    return contents(folder / "out")


def wait_until_it_writes(process, folder):
    while not any((folder / "out").glob(".opforge-staging*/*")):
        assert process.poll() is None, "the run ended before it could be interrupted"
        time.sleep(0.002)


def test_a_killed_run_leaves_only_whole_files_and_the_next_repairs_the_tree(tmp_path, whole):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/Functions.h").write_text("old")
    process = start(tmp_path)
    wait_until_it_writes(process, tmp_path)
    os.killpg(process.pid, signal.SIGKILL)
    finish(process, -signal.SIGKILL)
    assert all(data in (whole[name], b"old") for name, data in placed(tmp_path).items())
    finish(start(tmp_path))
    assert contents(tmp_path / "out") == whole


def test_ctrl_c_ends_quietly_and_leaves_nothing_behind(tmp_path):
    process = start(tmp_path, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until_it_writes(process, tmp_path)
    os.killpg(process.pid, signal.SIGINT)
    assert finish(process, 130) == ""
    assert contents(tmp_path) == {}


def test_a_failed_write_is_named_and_changes_nothing(tmp_path, whole):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/Declarations.yaml").write_text("old")
    megabyte = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))  # noqa: E731
    assert "error: cannot write the file: File too large" in finish(start(tmp_path, preexec_fn=megabyte), 1)
    assert contents(tmp_path / "out") == {"Declarations.yaml": b"old"}
    finish(start(tmp_path))
    assert contents(tmp_path / "out") == whole


def test_the_three_parts_can_run_at_once_in_one_folder(tmp_path, whole):
    processes = [
        start(tmp_path, "--generate", part) for part in ("headers", "sources", "declarations_yaml", "headers")
    ]
    for process in processes:
        finish(process)
    assert contents(tmp_path / "out") == whole


def test_a_closed_pipe_ends_quietly(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    assert finish(start(tmp_path, "--generate", "declarations_yaml", stdout=writer), 141) == ""
    os.close(writer)


def test_the_bytes_are_the_same_without_fork(tmp_path, whole):
    program = "import os; del os.fork; from opforge.cli import run; run()"
    subprocess.run([sys.executable, "-c", program, *GEN[3:]], cwd=tmp_path, check=True)
    assert contents(tmp_path / "out") == whole
