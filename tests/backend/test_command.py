import subprocess
import sys

import pytest

from tests.trees import ROOT, contents

HEAD = "backend: XLA\ncpp_namespace: torch_xla\n"


@pytest.fixture
def backend(tmp_path, opforge):
    def run(text, *flags, status=0):
        (tmp_path / "ops.yaml").write_bytes(text.encode())
        return opforge("backend", "-s", "ops.yaml", "-o", "out", *flags, cwd=tmp_path, status=status).stderr

    return run


def test_every_key_is_at_parity(tmp_path, backend):
    backend(
        f"{HEAD}class_name: Ops\ndevice_guard: True\nuse_out_as_primary: False\nsymint: [view]\nir_gen: [neg]\n"
        "supported: [abs, view, add.Tensor, add.out, sort.stable, empty.memory_format, split_copy.Tensor]\n"
        "full_codegen: [cos]\nautograd: [max_pool2d]\nnon_native: []\n"
    )
    oracle = [sys.executable, "-m", "torchgen.gen_backend_stubs", "-s", "ops.yaml", "-o", "reference"]
    subprocess.run(oracle, cwd=tmp_path, check=True)
    subprocess.run([sys.executable, ROOT / "tools/parity", "reference", "out"], cwd=tmp_path, check=True)


def test_a_primary_out_kernel_gives_no_variants(tmp_path, backend):
    backend(f"{HEAD}use_out_as_primary: true\nsupported: [abs]\nextra_headers: [my/extra.h]\n")
    source = (tmp_path / "out/RegisterXLA.cpp").read_text()
    assert '"abs"' in source and '"abs.out"' not in source
    assert '#include "my/extra.h"' in source


def test_other_ways_to_save_the_file_give_the_same_stubs(tmp_path, backend):
    backend(f"{HEAD}supported:\n- abs\n- add.Tensor\n")
    clean = contents(tmp_path / "out")
    backend(
        "\ufeff---\r\nsupported: [abs , 'aten::add.Tensor']\r\nautograd:\r\nbackend:  XLA \r\ncpp_namespace: torch_xla"
    )
    assert contents(tmp_path / "out") == clean


@pytest.mark.parametrize(
    ("text", "messages"),
    [
        (
            f"{HEAD}supported:\n- abs\n- cumsun\n- bitwise_and\ncustom: []\n",
            [
                "ops.yaml:5:3: error: unknown operator 'cumsun'",
                "'cumsum'",
                "bitwise_and.Tensor",
                "7:1: error: unknown key 'custom'",
            ],
        ),
        (
            f"{HEAD}supported: [abs]\nautograd: [abs.out]\nsymint: [abs]\nstructured: [add.Tensor]\n",
            [
                "4:12: error: 'abs.out' is under 'autograd'",
                "5:10: error: 'abs' takes no SymInt",
                "help: list 'add.out'",
            ],
        ),
        (
            "backend: CPU\ncpp_namespace: a b\nextra_headers: ['x\"']\n",
            ["1:10: error: ATen has CPU", "2:16: error", "3:17: error"],
        ),
        ("supported: [abs]\n", ["1:1: error: the file has no 'backend' and no 'cpp_namespace'"]),
    ],
)
def test_each_mistake_gets_its_line(tmp_path, backend, text, messages):
    printed = backend(text, status=1)
    assert [message for message in messages if message not in printed] == []
    assert not (tmp_path / "out").exists()


def test_a_missing_kernel_gets_its_signature(tmp_path, backend):
    (tmp_path / "impl.cpp").write_text(
        "at::Tensor XLANativeFunctions::abs(const at::Tensor& self) { return XLANativeFunctions::neg(self); }\n"
        "// at::Tensor XLANativeFunctions::neg(const at::Tensor& self) {}\n"
    )
    backend(f"{HEAD}supported: [abs]\n", "--impl-path", "impl.cpp", "--dry-run")
    assert not (tmp_path / "out").exists()
    printed = backend(f"{HEAD}supported:\n- abs\n- neg\n", "--impl_path", "impl.cpp", status=1)
    assert printed.startswith("ops.yaml:5:3: error: impl.cpp defines 0 of the 1 overloads of 'neg'")
    assert "at::Tensor XLANativeFunctions::neg(const at::Tensor & self)" in printed


def test_missing_data_is_blamed_on_this_commands_own_flag(backend):
    message = backend(f"{HEAD}supported: [abs]\n", "--aten", "nowhere", status=1)
    assert "nowhere: error: no such folder" in message
    assert "help: --aten names the folder" in message
