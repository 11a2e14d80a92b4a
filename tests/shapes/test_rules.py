"""What `check` says of a shape rule."""

import random
import re
from pathlib import Path

import pytest

from tests.front_end.helpers import check, write
from tests.trees import make_checkout

CLEAN = """\
- func: lib::f(Tensor x, Tensor? w, int n, float eps) -> (Tensor y, Tensor r)
  shapes:
    x: floating[*rows, d]
    w: x[d]
    y: x[*rows, d]
    r: float32[*rows]
  parallel: rows
  dispatch:
    CPU: f_cpu
"""
# A text of the clean file, what takes its place, and the message. The message points at the `^`.
MISTAKES = [
    ("y: x[*rows, d]", "y: x[*rows, ^e]", "nothing binds 'e'"),
    ("w: x[d]", "w: x[^e // 2]", "nothing binds 'e'"),
    ("w: x[d]\n    y: x[*rows, d]", "w: x[e]\n    y: x[*rows, ^e]", "when 'w' is absent"),
    (
        "  shapes:\n    x: floating[*rows, d]\n    w: x[d]",
        "  ^shapes:\n    x: floating[*rows, d]",
        "'w' has no line",
    ),
    ("w: x[d]", "^v: x[d]", "no argument or result 'v'"),
    ("w: x[d]", "w: x[d]\n    ^n: x[]", "'n' is no tensor"),
    ("r: float32[*rows]", "^r: float32[d]", "lacks the parallel dimension 'rows'"),
    ("r: float32[*rows]", "^r: float32[*rows] summed", "nothing to sum over"),
    ("parallel: rows", "parallel: ^row", "no dimension 'row'"),
    ("parallel: rows", "parallel: ^n", "no dimension 'n'"),
    ("  parallel: rows", "    ^parallel: any[]", "indented under 'shapes'"),
    ("parallel: rows", "parallel: d\n  requires: ^d % 2 == 0", "may not hold for a part"),
    ("r: float32[*rows]", "r: float32[*rows, ^?k]", "depends on the data"),
    ("r: float32[*rows]", "r: ^floating[*rows]", "needs one dtype"),
    ("r: float32[*rows]", "r: ^w[*rows]", "no dtype when 'w' is absent"),
    ("r: float32[*rows]", "r: float32[*rows, ^_]", "must be known"),
    ("r: float32[*rows]", "r: float32[*rows] ^strided", "always contiguous"),
    ("r: float32[*rows]", "r: float32[*rows] if ^w", "no optional result"),
    ("floating", "^flaoting", "neither a dtype"),
    ("w: x[d]", "w: float32|^x[d]", "part of a choice"),
    ("w: x[d]", "w: x or ^float32[d]", "never be used"),
    ("w: x[d]", "w: ^x(d)", "dimensions in brackets"),
    ("w: x[d]", "w: ^[d]", None),
    ("w: x[d]", "w: x[^d n]", "cannot read 'd n'"),
    ("w: x[d]", "w: x[^d / 2]", "cannot hold 'd / 2'"),
    ("w: x[d]", "w: x[^ceil(d)]", "cannot call 'ceil'"),
    ("w: x[d]", "w: x[d * ^0.5]", "no whole number"),
    ("w: x[d]", "w: x[^eps]", "'eps' has the type 'float'"),
    ("w: x[d]", "w: x[^rows]", "'rows' is '*rows'"),
    ("w: x[d]", "w: x[*a, *^b]", "second '*'"),
    ("r: float32[*rows]", "r: float32[*rows, *^lengths]", "nothing binds 'lengths'"),
    ("w: x[d]", "w: x[^prod(d)]", "'d' is 'd' where it is bound"),
    ("w: x[d]", "w: x[^d[0]]", "'d' is 'd' where it is bound"),
    ("w: x[d]", "w: x[^prod(rows)]", "may not hold for a part"),
    ("w: x[d]", "w: x[^?k]", "only a result's size"),
    ("w: x[d]", "w: x[^k[i]]", "only a list's line"),
    ("w: x[d]", "w: x[d] ^stride", "cannot follow"),
    ("w: x[d]", "w: ^x[" + "d + " * 200 + "d]", "limit of 400"),
    ("parallel: rows", "requires: ^d % 2", "no condition"),
    ("parallel: rows", "kernel_takes: ^result", "cannot take 'result'"),
    ("parallel: rows", "reference: ^f", "with its module"),
    ("parallel: rows", "inputs: {^z: m.f}", "neither an argument"),
    ("parallel: rows", "inputs:\n    x: ^range(3)", "both its ends"),
    ("parallel: rows", "kernel_takes: results\n  autogen: ^f_", "must return one tensor"),
    ("f_cpu", "f_cpu\n  kernel_takes: sizes\n- func: ^lib::f_sizes() -> int", "also the struct"),
    (
        "f_cpu",
        "f_cpu\n- func: ^lib::g(int result) -> Tensor\n  shapes:\n    result: int8[]\n  dispatch: {CPU: g}",
        "names an argument and a result",
    ),
    ("CPU: f_cpu", "CPU, ^Meta: f_cpu", "is the Meta kernel"),
    ("CPU: f_cpu", "^SparseCPU: f_cpu", "dense tensors"),
]


@pytest.mark.parametrize(("old", "new", "words"), MISTAKES, ids=lambda text: str(text)[:30])
def test_a_mistake_gets_one_error_at_its_place(old, new, words, tmp_path):
    text = CLEAN.replace(old, new, 1)
    _, [error] = check(write(tmp_path, text.replace("^", "")))
    assert error.severity == "error" and error.help
    if words is None:
        assert error.where.line == 4
    else:
        assert words in error.message and error.where.offset == text.index("^")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("floating[*rows, d]", "'floating [ * rows,d, ]'"),
        ("floating[*rows, d]", ">-\n      floating[*rows,\n      (d)]"),
        ("float32", "torch.float32"),
        ("parallel: rows", "parallel: ['*rows']"),
    ],
)
def test_another_spelling_is_the_same_rule(old, new, tmp_path):
    def lines(text):
        model, messages = check(write(tmp_path, text))
        assert messages == []
        rule = model.operators[0].rule
        return [str(line) for line in rule.written.shapes], rule.parallel

    assert lines(CLEAN.replace(old, new)) == lines(CLEAN)


def test_one_forgotten_namespace_is_not_blamed_on_the_other_rules(tmp_path):
    _, [error] = check(write(tmp_path, CLEAN + CLEAN.replace("lib::f", "g")))
    assert "as in 'demo::g'" in error.help


def test_gen_refuses_a_rule_that_it_would_not_check(opforge, tmp_path):
    aten = make_checkout(tmp_path, CLEAN)
    result = opforge("gen", "-s", aten, "-d", tmp_path / "out", status=1)
    assert (
        "native_functions.yaml:2:3: error: only a library's operator can have a shape rule" in result.stderr
    )


def test_a_rule_and_a_fake_exclude_each_other(opforge, tmp_path):
    write(tmp_path, CLEAN)
    write(tmp_path, 'register_fake("lib::f", fake)\n', "rules.py")
    result = opforge(
        "build", "operators.yaml", "rules.py", "--sources-only", "-o", "out", cwd=tmp_path, status=1
    )
    assert "rules.py:1:15: error: 'lib::f' has both a shape rule and a fake" in result.stderr


@pytest.mark.parametrize("abi", ["aten", "stable"])
def test_a_tensor_on_the_host_is_left_out_of_the_device_check(abi, opforge, tmp_path):
    entry = """\
- func: lib::f(Tensor lengths, Tensor x, Tensor y) -> Tensor
  shapes:
    lengths: int64[n] host
    x: any[n]
    y: x[n]
    result: x[n]
  dispatch: {PrivateUse1: f}
"""
    opforge("build", write(tmp_path, entry), "--sources-only", "--abi", abi, "-o", tmp_path)
    source = (tmp_path / "lib/csrc/library.cpp").read_text()
    assert re.findall(r'(?:common\.check|common_device)\(.*"(\w+)"\);', source) == ["x", "y"]
    assert "place_among(x, y)" in source


def test_no_edit_gives_a_traceback(tmp_path):
    text = (Path(__file__).parent / "ops.yaml").read_text().replace("LIB", "lib")
    entries, chance = text.split("\n\n"), random.Random(0)
    words = re.findall(r"\w+|\s+|.", text)
    verdicts = set()
    for _ in range(500):
        pieces = re.findall(r"\w+|\s+|.", chance.choice(entries))
        pieces[chance.randrange(len(pieces))] = chance.choice(
            ["", chance.choice(pieces), chance.choice(words)]
        )
        model, messages = check(write(tmp_path, "".join(pieces)))
        assert model or any(message.severity == "error" for message in messages)
        verdicts.add(model is None)
    assert verdicts == {True, False}
