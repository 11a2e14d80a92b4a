import re

import pytest

from tests.trees import contents

OPTIONS = "ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None"
KERNEL = "\n  dispatch:\n    CompositeExplicitAutograd: odd"
MANY = ", ".join(f"int a{index}" for index in range(60))

# What is added to the file, with » before the place of the error, and a part of the message.
OPERATORS = [
    ("- func: odd(Tensor self, »bool[2] mask) -> Tensor", "Python cannot pass 'mask', of type 'bool[2]'"),
    ("- func: odd(Tensor self, »bool requires_grad) -> Tensor", "'requires_grad' is a keyword"),
    ("- func: odd(Tensor self) -> »str", "a result of type 'str'"),
    ("- func: odd(Tensor self) -> (Tensor first, »Tensor)", "has no name"),
    (
        "- func: extremes.all(Tensor self, bool all) -> (»Tensor a, Tensor b)",
        "already has the fields least, most",
    ),
    (f"- func: odd(Tensor self, *, »{OPTIONS}) -> Tensor", "only to factories"),
    ("- func: »odd(int n) -> Tensor", "takes this for a factory"),
    (f"- func: odd(int n, *, {OPTIONS}) -> (»Tensor, Tensor){KERNEL}", "must return one Tensor"),
    (f"- func: »odd({MANY}, *, {OPTIONS}) -> Tensor{KERNEL}", "no more than 64"),
    ("- func: »pieces.other(Tensor(a!) input) -> ()", "both are 'pieces(Tensor input)'"),
    (
        "- func: odd_function(Tensor self) -> Tensor\n  variants: method\n"
        "- func: »odd_function.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)",
        "needs an overload without 'out'",
    ),
]
BLEND = "- name: blend(Tensor self, Scalar alpha, Tensor other) -> Tensor\n"
DEPRECATED = [
    (BLEND + "  aten: blend(self, »othr, alpha)", "did you mean 'other'?"),
    (BLEND + "  aten: »blnd(self, other, alpha)", "did you mean 'blend'?"),
    (BLEND + "  aten: »blend_backward(self)", "no operator that Python sees"),
    (BLEND + "  aten: »blend(self, alpha, other)", "no overload of 'blend' takes these arguments"),
    (BLEND + "  aten: »blend(self, other, alpha, 1, 1)", "no overload of 'blend' takes these arguments"),
    (BLEND + "  aten: »blend self", "'aten' must be a call"),
    (BLEND + "  »aten:", "'aten' must be text"),
    (BLEND + "  »atn: blend(self, other)", "did you mean 'aten'?"),
    (BLEND.replace("name", "»name"), "has no 'aten' key"),
    ("- name: blend(Tensor self »Tensor other) -> Tensor\n  aten: blend(self, other)", "expected"),
    ("- »aten: blend(self, other)", "has no 'name' key"),
    (
        "- name: »blend(Scalar alpha, Tensor self, Tensor other) -> Tensor\n  aten: blend(self, other)",
        "both are",
    ),
]


def assert_located(opforge, packaged, path, added, message, install):
    text = path.read_text() + added + "\n"
    before = text.partition("»")[0].split("\n")
    path.write_text(text.replace("»", ""))
    stderr = opforge(*packaged.command(install), status=1).stderr
    assert set(re.findall(r"^(\S+): error:", stderr, re.M)) == {
        f"{path}:{len(before)}:{len(before[-1]) + 1}"
    }, stderr
    assert message in stderr
    assert not install.exists()


@pytest.mark.parametrize(("added", "message"), OPERATORS)
def test_an_operator_that_python_cannot_call(opforge, packaged, tmp_path, added, message):
    assert_located(opforge, packaged, packaged.operators, added, message, tmp_path / "out")


@pytest.mark.parametrize(("added", "message"), DEPRECATED)
def test_a_faulty_deprecated_signature(opforge, packaged, tmp_path, added, message):
    assert_located(opforge, packaged, packaged.deprecated, added, message, tmp_path / "out")


def test_a_skipped_name_hides_its_faults_and_must_be_a_pattern(opforge, packaged, tmp_path):
    lists = packaged.folder / "autograd/gen_python_functions.py"
    original = lists.read_text()
    packaged.operators.write_text(packaged.operators.read_text() + "- func: odd(Tensor self) -> str\n")
    lists.write_text(original.replace('"alias",', '"alias", "od+",'))
    opforge(*packaged.command(tmp_path / "out"))
    lists.write_text(original.replace('"alias",', '"odd", "od(",'))
    stderr = opforge(*packaged.command(tmp_path / "out"), status=1).stderr
    assert re.search(r"gen_python_functions.py:\d+:12: error: 'od\(' is not a regular expression", stderr)


def test_other_spellings_of_deprecated_signatures(opforge, packaged, tmp_path):
    opforge(*packaged.command(tmp_path / "clean"))
    text = re.sub(
        r"aten: (.*)", lambda m: f'aten: "{m[1].replace(",", " ,")} "', packaged.deprecated.read_text()
    )
    packaged.deprecated.write_text("\ufeff---\n" + text, newline="\r\n")
    opforge(*packaged.command(tmp_path / "saved"))
    assert contents(tmp_path / "saved") == contents(tmp_path / "clean")

    packaged.deprecated.write_text("# None.\n")
    opforge(*packaged.command(tmp_path / "none"))
    methods = "autograd/generated/python_variable_methods.cpp"
    assert b"Tensor other)|deprecated" in contents(tmp_path / "clean")[methods]
    assert b"Tensor other)|deprecated" not in contents(tmp_path / "none")[methods]
