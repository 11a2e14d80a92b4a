import re

import pytest
import torch

import opforge as package
from opforge.model.dispatch import COMPOSITE_KEYS
from opforge.queries.explanation import explain
from opforge.queries.names import find_operators
from opforge.releases.profiles import nearest_release
from tests.front_end.helpers import CASES, OPERATORS, write
from tests.trees import make_checkout

CLEAN = CASES / "ok/_clean.yaml"


@pytest.fixture(scope="module")
def model():
    return package.load(OPERATORS)


def section(text, title):
    return re.search(rf"(?m)^{re.escape(title)}.*\n((?:  .*\n?)*)", text)[1]


def test_a_structured_operator(opforge):
    text = opforge("explain", "add.Tensor").stdout
    line = int(re.search(r"declared at .*native_functions.yaml:(\d+)", text)[1])
    assert OPERATORS.read_text().split("\n")[line - 1].startswith("- func: add.Tensor(")
    assert section(text, "Group").split() == [
        "functional",
        "add.Tensor",
        "out",
        "add.out",
        "inplace",
        "add_.Tensor",
    ]
    assert "  MPS\n      the meta function, then at::native::structured_add_out_mps" in section(
        text, "Dispatch"
    )
    inputs = "const at::Tensor & self, const at::Tensor & other, const at::Scalar & alpha"
    assert f"TORCH_META_FUNC2(add, Tensor)({inputs})\n" in text
    assert f"TORCH_IMPL_FUNC(add_out_mps)({inputs}, const at::Tensor & out)\n" in text
    assert f"in at::native: at::Tensor add_sparse({inputs})\n" in text


@pytest.mark.parametrize(
    "name", ["add.Tensor", "aten::add.Tensor", "aten.add.Tensor", "torch.ops.aten.add.Tensor"]
)
def test_the_ways_to_name_an_overload(name, model):
    assert find_operators(model.operators, name) == [model.by_name["aten::add.Tensor"]]


def test_a_bare_name_lists_its_overloads(opforge, model):
    listed = re.findall(r"(?m)^aten::([\w.]+)\(", opforge("explain", "aten::add").stdout)
    assert sorted(listed) == ["add.Scalar", "add.Scalar_out", "add.Tensor", "add.out"]
    assert "blend.out(" not in section(opforge("explain", "peel", CLEAN).stdout, "Dispatch")
    assert "aten::blend.out(" in section(opforge("explain", "blend", CLEAN).stdout, "Other overloads")
    assert find_operators(model.operators, "abs.default") == [model.by_name["aten::abs"]]


@pytest.mark.parametrize(
    ("name", "fix"), [("blnd", "did you mean 'blend'?"), ("blend.Out", "blend.out"), ("x::blend", "blend")]
)
def test_an_unknown_name_gets_the_nearest(name, fix, opforge):
    assert fix in opforge("explain", name, CLEAN, status=1).stderr.partition("help:")[2]


def test_each_key_ends_where_the_dispatcher_takes_it(model):
    release, compared = nearest_release((2, 13)), 0
    for operator in model.operators[::7]:
        table = torch._C._dispatch_dump_table(operator.schema.qualified)
        # Only what generated code registers: PyTorch adds kernels by hand too.
        sources = dict(
            re.findall(r"(?m)^(\w+): registered at .*/build/aten/src/ATen/Register(\w+)_\d+\.cpp", table)
        )
        entries = set(re.findall(r"(?m)^(\w+): ", table))
        for key, route in explain(operator, model, release).routes.items():
            if key in sources and (key.endswith("CPU") or route is None or route.key in COMPOSITE_KEYS):
                assert route and route.key == sources[key], (operator.schema, key)
                compared += 1
            elif key not in entries and key.endswith("CPU"):
                assert route is None, (operator.schema, key)
    assert compared > 3000


@pytest.fixture(scope="module")
def generated(opforge, tmp_path_factory):
    root = tmp_path_factory.mktemp("explain")
    aten = make_checkout(root, CLEAN.read_text())
    flags = "--per-operator-headers", "--mps", "--xpu", "--mtia", "--aoti-install-dir", root / "aoti"
    opforge("gen", "-s", aten, "-d", root / "out", *flags)
    return aten, {str(path.relative_to(root / "out")): path.read_text() for path in root.glob("out/**/*.*")}


@pytest.mark.parametrize(
    ("name", "identifier"), [("blend_", "blend_"), ("soften.out", "soften_out"), ("tile_peaks", "tile_peaks")]
)
def test_the_files_and_the_code_are_those_that_gen_writes(name, identifier, generated, opforge):
    aten, files = generated
    text = opforge("explain", name, "--code", "-s", aten).stdout
    listed = section(text, "Generated files").split()
    mentioning = {path for path, code in files.items() if re.search(rf"(\b|wrapper_){identifier}\(", code)}
    assert mentioning <= set(listed) <= set(files)
    code = re.split(r"(?m)^// (\S+\.(?:h|cpp|yaml))\n", text)[1:]
    assert code[::2] == listed
    for path, lines in zip(code[::2], code[1::2]):
        # Lists are numbered and punctuated by what else they hold.
        for line in re.findall(r"(?m)\w.*\(.*\).*[;{]$", lines):
            assert line in files[path], path


def test_a_custom_operator_is_explained_as_build_makes_it(opforge, tmp_path):
    entries = [
        f"- func: mylib::{name}(Tensor x, Tensor!? sum) -> ()\n  dispatch:\n    CPU: {name}\n"
        for name in "fg"
    ]
    path = write(tmp_path, "".join(entries))
    text = opforge("explain", "g", path, "--code").stdout
    opforge("build", path, "--sources-only", "-o", tmp_path)
    head = "void g(const at::Tensor & x, const ::std::optional<at::Tensor> & sum)"
    assert section(text, "C++ to write") == f"  in mylib::native: {head}\n"
    assert head in (tmp_path / "mylib/include/mylib/kernels.h").read_text()
    assert all((tmp_path / "mylib" / name).exists() for name in section(text, "Generated files").split())
    assert "(&::mylib::native::g)" in text
    assert "mylib::native::f" not in text
