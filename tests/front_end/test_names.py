"""Every command reads an operator's name alike."""

import pytest

from opforge.diagnostics import Diagnostics
from opforge.model.configuration import Selection
from opforge.queries.names import OperatorNames, find_operators, resolve_selection, select_operators
from tests.front_end.helpers import CASES, check, write
from tests.trees import make_checkout

CLEAN = CASES / "ok/_clean.yaml"


@pytest.fixture(scope="module")
def operators():
    return check(CLEAN)[0].operators


def keys(operators):
    return [operator.schema.key for operator in operators]


@pytest.mark.parametrize(
    ("typed", "key"),
    [
        ("blend.out", "blend.out"),
        ("aten::blend.out", "blend.out"),
        ("aten.blend.out", "blend.out"),
        ("torch.ops.aten.blend.out", "blend.out"),
        ("blend.default", "blend"),
        ("torch.ops.aten.blend.default", "blend"),
    ],
)
def test_each_spelling_means_one_overload_everywhere(typed, key, operators):
    assert OperatorNames(operators).one(typed).schema.key == key
    assert keys(find_operators(operators, typed)) == [key]
    assert keys(select_operators(operators, [typed], Diagnostics())) == [key]
    selection = Selection(False, frozenset([typed]), frozenset([typed]))
    resolved = resolve_selection(selection, operators, None, Diagnostics())
    assert keys(operator for operator in operators if resolved.has(operator.schema)) == [key]


@pytest.mark.parametrize("pattern", ["blend*", "aten::blend*", "torch.ops.aten.bl?nd*"])
def test_a_pattern_takes_the_same_spellings(pattern, operators):
    assert sorted(keys(OperatorNames(operators).matching(pattern))) == ["blend", "blend.out", "blend_"]


def test_a_pattern_does_not_match_through_the_namespace(operators):
    assert OperatorNames(operators).matching("a*") == []


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("blnd", "did you mean 'blend'?"),
        ("blnd.out", "did you mean 'blend.out'?"),
        ("blend.Out", "name an overload: blend, blend.out"),
        ("at::blend", "did you mean 'aten::blend'?"),
    ],
)
def test_an_unknown_name_gets_advice(typed, advice, operators):
    assert OperatorNames(operators).advice(typed) == advice


def test_a_whitelist_warns_of_what_selects_nothing(opforge, tmp_path):
    make_checkout(tmp_path, CLEAN.read_text())
    names = ["--op-registration-whitelist", "peel", "aten::blnd", "prim::TupleIndex"]
    printed = opforge("gen", "-d", "out", "--generate", "sources", *names, cwd=tmp_path).stderr
    assert "'aten::blnd' selects nothing" in printed and "prim" not in printed
    schemas = (tmp_path / "out/RegisterSchema.cpp").read_text()
    assert '"peel(' in schemas and '"blend' not in schemas


def test_diff_compares_only_the_operators_that_are_named(opforge, tmp_path):
    new = write(tmp_path, CLEAN.read_text().replace("int dim=0", "int dim=1").replace("_mps", "_metal"))
    printed = opforge("diff", CLEAN, new, "--ops", "aten.blend").stdout
    assert "blend.out" in printed and "peel" not in printed
