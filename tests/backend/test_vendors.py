"""`opforge import FILE`, on small files in each vendor's format. tests/corpus has the real ones."""

import pytest
import yaml

TORCH_NPU = """\
backend: NPU
cpp_namespace: hill::native
supported:
  - func: copy_
    op_api: True
  - view
  - stash
autograd: [max_pool2d]
symint: [view]
custom:
  - func: stash(Tensor self, int slot=0) -> Tensor
    device_check: NoCheck
  - func: slots() -> int
"""
OP_PLUGIN = """\
all_version: [v2.1, v2.13]
official:
  - func: abs(Tensor self) -> Tensor
    acl_op: [v2.1, newest]
    sparse: all_version
  - func: relu(Tensor self) -> Tensor
    op_api: v2.1, v2.14
  - func: neg(Tensor self, bool fast) -> Tensor
    op_api: [v2.9, v2.13]
custom:
  - func: gather_rows(Tensor x, Tensor rows) -> Tensor
    op_api: all_version
  - func: twice(Tensor x, Tensor x) -> Tensor
    op_api: all_version
"""
TORCH_MLU = """\
aten:
  - func: neg
    structured_delegate: neg.out
  - func: neg.out
    structured: True
    override_meta: True
  - func: lstm.input
    custom_autograd: True
  - func: _nnz
    dispatch: SparsePrivateUse1
vision:
  - func: nms
custom:
  - func: pool(Tensor x, Tensor(a!) into) -> ()
    derived_type: bang
"""
TORCH_MUSA = """\
- func: cos
- func: cos.out
- func: sin.out
  structured: false
  dispatch:
    PrivateUse1: SinOut
- func: clone
  dispatch:
    PrivateUse1, QuantizedPrivateUse1: Clone
- func: gated_gelu
"""
CASES = {
    "torch_npu": (
        TORCH_NPU,
        {"PrivateUse1": {"supported": ["copy_", "view"], "autograd": ["max_pool2d"], "symint": ["view"]}},
        [
            {
                "func": "npu::stash(Tensor self, int slot=0) -> Tensor",
                "device_check": "NoCheck",
                "dispatch": {"PrivateUse1": "stash"},
            },
            {"func": "npu::slots() -> int", "dispatch": {"CompositeExplicitAutograd": "slots"}},
        ],
        ["5:5: the key 'op_api' is not kept"],
    ),
    "op-plugin": (
        OP_PLUGIN,
        {"PrivateUse1": {"supported": ["abs", "neg"]}, "SparsePrivateUse1": {"supported": ["abs"]}},
        [
            {
                "func": "npu::gather_rows(Tensor x, Tensor rows) -> Tensor",
                "dispatch": {"PrivateUse1": "gather_rows"},
            }
        ],
        [
            "6:11: 'relu' is left out: the file has it for other releases than 2.13",
            "8:11: 'neg' has other arguments in PyTorch 2.13",
            "13:11: 'twice' is left out: the argument 'x' is repeated",
        ],
    ),
    "torch_mlu": (
        TORCH_MLU,
        {
            "PrivateUse1": {"structured": ["neg.out"], "meta": ["neg.out"], "autograd": ["lstm.input"]},
            "SparsePrivateUse1": {"supported": ["_nnz"]},
        },
        [{"func": "torch_mlu::pool(Tensor x, Tensor(a!) into) -> ()", "dispatch": {"PrivateUse1": "pool"}}],
        ["12:11: 'nms' is left out: it is another library's", "15:5: the key 'derived_type' is not kept"],
    ),
    "torch_musa": (
        TORCH_MUSA,
        {
            "PrivateUse1": {"supported": ["sin.out", "clone"], "structured": ["cos.out"]},
            "QuantizedPrivateUse1": {"supported": ["clone"]},
        },
        [],
        ["5:3: the kernels' names are not kept", "10:9: 'gated_gelu' is left out: PyTorch 2.13 has no such"],
    ),
}


@pytest.mark.parametrize("vendor", CASES)
def test_a_file_becomes_lists_operators_and_a_report(vendor, opforge, tmp_path):
    text, lists, operators, losses = CASES[vendor]
    (tmp_path / "theirs.yaml").write_bytes(f"\ufeff{text}".replace("\n", "\r\n").encode())
    printed = opforge("import", "theirs.yaml", "-o", "ours", cwd=tmp_path).stderr
    written = {path.stem: yaml.safe_load(path.read_text()) for path in tmp_path.glob("ours/*.yaml")}
    assert written.pop("ops", []) == operators
    assert ("custom" in written["PrivateUse1"]) == bool(operators)
    assert {
        key: {name: value for name, value in found.items() if isinstance(value, list)}
        for key, found in written.items()
    } == lists
    report = (tmp_path / "ours/not-imported.txt").read_text()
    for loss in losses:
        assert f"theirs.yaml:{loss}" in report and loss.partition(" ")[2] in printed
    opforge("backend", "-s", "ours/PrivateUse1.yaml", "--dry-run", cwd=tmp_path)


@pytest.mark.parametrize(
    ("vendor", "command"),
    [
        *((vendor, "backend -o out -s") for vendor in CASES),
        ("torch_npu", "check"),
        ("op-plugin", "build -o out"),
        ("torch_mlu", "dump"),
        ("torch_musa", "lazy -o out -s"),
    ],
)
def test_another_command_points_here_once(vendor, command, opforge, tmp_path):
    (tmp_path / "theirs.yaml").write_text(CASES[vendor][0])
    printed = opforge(*command.split(), "theirs.yaml", cwd=tmp_path, status=1).stderr
    assert printed.count("error:") == printed.count("'opforge import FILE'") == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "theirs.yaml:1:1: error: this is not a vendor's file"),
        ("backend: XLA\ncpp_namespace: xla\n", "help: 'opforge backend' takes it"),
        ("official:\n- func: abs\n  op_api: [v2.1]\n", "3:11: error: 'op_api' must be all_version, a range"),
        ("aten: abs\n", "1:7: error: 'aten' must be a list of operators"),
        ("backend: NPU\ncpp_namespace: a b\n", "2:16: error: 'cpp_namespace' must be a C++ name"),
    ],
)
def test_a_faulty_file_writes_nothing(text, message, opforge, tmp_path):
    (tmp_path / "theirs.yaml").write_text(text)
    assert message in opforge("import", "theirs.yaml", cwd=tmp_path, status=1).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["theirs.yaml"]


def test_a_file_of_the_users_is_replaced_only_on_request(opforge, tmp_path):
    (tmp_path / "theirs.yaml").write_text(TORCH_NPU)
    (tmp_path / "ops.yaml").write_text("# mine\n")
    assert "--force" in opforge("import", "theirs.yaml", cwd=tmp_path, status=1).stderr
    assert (tmp_path / "ops.yaml").read_text() == "# mine\n"
    opforge("import", "theirs.yaml", "--force", "--namespace", "hill", cwd=tmp_path)
    assert "hill::stash" in (tmp_path / "ops.yaml").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("shop -o out", "there is no file 'shop'"), ("shop.yaml --module shop", "'shop.yaml' names a file")],
)
def test_a_namespace_and_a_file_each_have_their_own_options(arguments, message, opforge, tmp_path):
    assert message in opforge("import", *arguments.split(), cwd=tmp_path, status=1).stderr
