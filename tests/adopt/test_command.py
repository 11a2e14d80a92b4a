"""`opforge adopt` as an editor of build files."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.trees import contents, stamps

ATEN, AUTOGRAD = "cmake/Codegen.cmake", "caffe2/CMakeLists.txt"
GEN = b'"${Python_EXECUTABLE}" -m torchgen.gen\n'
SCRIPT = b'"${Python_EXECUTABLE}" tools/setup_helpers/generate_code.py\n'


@pytest.fixture
def root(tmp_path):
    return shutil.copytree(Path(__file__).with_name("project"), tmp_path / "pytorch")


def edit(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))


def test_it_says_what_it_changed_and_a_second_run_changes_nothing(root, opforge):
    assert opforge("adopt", root, "--check", status=1).stdout.count("runs torchgen") == 2
    first = opforge("adopt", root)
    assert first.stderr == "" and first.stdout.splitlines() == [
        f"{root / ATEN}: runs opforge in place of torchgen.gen",
        f"{root / AUTOGRAD}: runs opforge in place of generate_code.py",
    ]
    before = stamps(root)
    assert "the build runs this opforge" in opforge("adopt", root).stdout
    opforge("adopt", root, "--check")
    assert stamps(root) == before


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"\n", b"\r\n"),
        (b"include(../", b"\xef\xbb\xbfinclude(../"),
        (b"This file", b'caf\xe9 ("unclosed'),
        (b"${Python_EXECUTABLE}", b"${PYTHON_EXECUTABLE}"),
        (SCRIPT, b"Python::Interpreter tools/setup_helpers/generate_code.py\n"),
        (SCRIPT, b'python3 -B "${TOOLS_PATH}/setup_helpers/generate_code.py"\n'),
        (SCRIPT, b"$<TARGET_FILE:Python::Interpreter> -m tools.setup_helpers.generate_code\n"),
        (GEN, b"${Python3_EXECUTABLE} # why\n\t-mtorchgen.gen\n"),
        (GEN, b'"${Python_EXECUTABLE}" -m opforge gen\n'),
        (
            b"endif()\nfile",
            b"endif()\n#[[ python -m torchgen.gen ) ]]\nSET (x [=[ ) ]=] python -m torchgen.gen_other)\nfile",
        ),
    ],
)
def test_each_spelling_is_replaced_once_and_restored_to_the_byte(root, opforge, old, new):
    paths = [path for path in (root / ATEN, root / AUTOGRAD) if old in path.read_bytes()]
    assert paths
    for path in paths:
        edit(path, old, new)
    untouched = contents(root)
    opforge("adopt", root)
    assert (root / ATEN).read_bytes().count(b"${OPFORGE_GEN}") == 1
    assert (root / AUTOGRAD).read_bytes().count(b"${OPFORGE_AUTOGRAD}") == 1
    opforge("adopt", root, "--undo")
    assert contents(root) == untouched


def test_undo_keeps_the_users_edits_and_files(root, opforge, tmp_path):
    expected = shutil.copytree(root, tmp_path / "expected")
    (root / ATEN).chmod(0o640)
    opforge("adopt", root)
    for tree in root, expected:
        edit(tree / ATEN, b"\n      -s aten", b" --rocm\n      -s aten")
        edit(tree / AUTOGRAD, b"add_custom_command(", b"set(mine 1)\nadd_custom_command(")
        (tree / "torch/csrc/lazy/generated").mkdir(parents=True)
        (tree / "torch/csrc/lazy/generated/README.md").write_text("mine")
    opforge("adopt", root, "--undo")
    assert contents(root) == contents(expected)
    assert (root / ATEN).stat().st_mode & 0o777 == 0o640
    assert "the build runs torchgen" in opforge("adopt", root, "--undo").stdout


def test_undo_removes_what_opforge_generated_with_a_mark_or_without(root, opforge, tmp_path):
    (root / "torch/testing/_internal/generated").mkdir(parents=True)
    (root / "torch/testing/_internal/generated/__init__.py").touch()
    untouched = contents(root)
    opforge("adopt", root)
    opforge("autograd", "--gen-dir", root, cwd=tmp_path)
    written = len(contents(root)) - len(untouched)
    assert f"removed {written} files" in opforge("adopt", root, "--undo").stdout
    assert contents(root) == untouched


def test_the_patch_is_the_change_in_each_direction(root, opforge):
    edit(root / AUTOGRAD, b'DEPENDS "${header}")\n', b'DEPENDS "${header}")')
    for flags in [], ["--undo"]:
        before = contents(root)
        patch = opforge("adopt", root, "--diff", *flags).stdout
        opforge("adopt", root, "--check", *flags, status=1)
        assert contents(root) == before
        subprocess.run(["patch", "-sp1"], input=patch, text=True, cwd=root, check=True)
        opforge("adopt", root, "--check", *flags)


def test_another_opforge_is_replaced(root, opforge):
    opforge("adopt", root)
    ours = contents(root)
    edit(root / ATEN, b'opforge_commands("', b'opforge_commands("/elsewhere')
    assert "runs another opforge" in opforge("adopt", root, "--check", status=1).stdout
    opforge("adopt", root)
    assert contents(root) == ours


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        (
            AUTOGRAD,
            SCRIPT,
            b"other\n",
            "CMakeLists.txt: error: found no command here that runs generate_code.py",
        ),
        (
            AUTOGRAD,
            SCRIPT,
            b"${LAUNCHER} generate_code.py\n",
            "CMakeLists.txt:7:3: error: expected Python before",
        ),
        (ATEN, GEN, b"uv run -m torchgen.gen\n", "Codegen.cmake:5:10: error: expected Python before"),
        (ATEN, b"headers)", b"headers", "Codegen.cmake:4:3: error: 'set' has no closing parenthesis"),
        (
            ATEN,
            b"endif()\nfile",
            b"endif()\n<<<<<<< HEAD\nfile",
            "Codegen.cmake:8:1: error: this is not a CMake command",
        ),
        ("version.txt", b"2.13", b"2.4", "version.txt: error: PyTorch 2.4.0a0 is too old"),
    ],
)
def test_a_file_that_is_not_recognised_is_named_and_nothing_changes(root, opforge, name, old, new, message):
    edit(root / name, old, new)
    before = contents(root)
    assert message in opforge("adopt", root, status=1).stderr
    assert contents(root) == before


def test_an_edit_inside_the_change_stops_undo(root, opforge):
    opforge("adopt", root)
    edit(root / ATEN, b"${OPFORGE_GEN} ", b"${OPFORGE_GEN} --rocm ")
    before = contents(root)
    assert "Codegen.cmake:7:7: error: a part that" in opforge("adopt", root, "--undo", status=1).stderr
    assert contents(root) == before


def test_another_folder_is_refused(tmp_path, opforge):
    assert "Codegen.cmake: error: cannot read" in opforge("adopt", tmp_path, status=1).stderr
    assert "no such folder" in opforge("adopt", tmp_path / "none", status=1).stderr
