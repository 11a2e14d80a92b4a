"""tests/cases: each file in bad/ and warned/ has one mistake, and its first line says where and which."""

import re

import pytest

from tests.front_end.helpers import CASES, check, dumped, errors_in, write


def cases(*folders):
    paths = [path for folder in folders for path in sorted((CASES / folder).glob("*.yaml"))]
    return pytest.mark.parametrize("path", paths, ids=[path.stem for path in paths])


def expectation(path):
    lines, word = re.match(r"# expect: line (.*?): (.*)", path.read_text()).groups()
    return [int(line) for line in lines.split(" or ")], word


@cases("bad", "warned")
def test_one_mistake_gets_one_message_at_its_line(path):
    lines, word = expectation(path)
    model, [message] = check(path)
    assert message.where.line in lines
    assert word in message.message
    assert (message.severity, model is None) == (
        ("error", True) if path.parent.name == "bad" else ("warning", False)
    )
    assert (CASES / "mended" / path.name).exists()


@cases("mended", "legal")
def test_a_sound_file_gets_no_message(path):
    model, messages = check(path)
    assert messages == []
    assert model.operators


@cases("ok")
def test_another_spelling_dumps_the_same(path):
    assert repr(dumped(path)) == repr(dumped(CASES / "ok/_clean.yaml"))


# These concern a file as a whole, or names that cannot be made distinct.
_ALONE = "yaml_(top_level|first_entry|merge|second|cpp_comment)|operator_(is|and|named)|headers_clash"


@pytest.mark.parametrize("with_broken_yaml", [False, True])
def test_one_run_reports_every_mistake(with_broken_yaml, tmp_path):
    text, expected = "", []
    for number, path in enumerate(sorted((CASES / "bad").glob("*.yaml"))):
        if re.match(_ALONE, path.stem) or (path.stem.startswith("yaml") and not with_broken_yaml):
            continue
        expected.append((path.stem, [text.count("\n") + line for line in expectation(path)[0]]))
        names = "ripple|glaze|braid|crest|quench|peel|hop|jitter|burnish|tarnish|glimmer|soften|measure|track"
        text += re.sub(names, rf"\g<0>{number}x", path.read_text()) + "\n"
    found = [message.where.line for message in errors_in(write(tmp_path, text))]
    assert [name for name, lines in expected if set(lines).isdisjoint(found)] == []
    assert len(found) == len(expected)


def test_independent_mistakes_in_one_entry(tmp_path):
    text = """\
- func: ripple(Tenser self, flaot rate, int lambda=1.5) -> Tesnor
  variant: method
  structured_delegate: ripple.out
  device_guard: Flase
  dispatch:
    CDUA: ripple-cuda
  tags: [croe, pointwize]

- func: crest(Tensor self -> Tensor
  dispatch:
    cpu: crest
"""
    messages = [message.message for message in errors_in(write(tmp_path, text))]
    words = (
        "Tenser flaot 'lambda' 1.5 Tesnor 'variant' ripple.out Flase CDUA ripple-cuda croe pointwize ')' cpu"
    )
    assert len(messages) == len(words.split())
    assert all(any(word in message for message in messages) for word in words.split())


def test_a_fault_hides_none_in_other_overloads(tmp_path):
    text = """\
- func: glaze.Scalar(Tensor self, Scalr other) -> Tensor
- func: glaze(Tensor self, int dim) -> Tensor
  structured_delegate: glaze.out
- func: glaze.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
"""
    assert [message.where.line for message in errors_in(write(tmp_path, text))] == [1, 3]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "func",
    [
        "f(Tensor a, Tenser b) -> ()",
        '"f(Tensor a, Tenser b) -> ()"',
        ">-\n    f(Tensor a,\n      Tenser b) -> ()",
    ],
)
def test_the_caret_is_under_the_word(func, newline, tmp_path):
    text = f"\ufeff# 演算子 🍏\n- func: {func}\n"
    [message] = errors_in(write(tmp_path, text.replace("\n", newline)))
    assert text.split("\n")[message.where.line - 1][message.where.column - 1 :].startswith("Tenser")


@pytest.mark.parametrize(
    ("tags", "word"),
    [("- tag: core\n", "desc"), ("- tag: a-b\n  desc: x\n", "a-b"), ("- tag: core\n desc: x\n", "indent")],
)
def test_a_faulty_tags_file_is_blamed_alone(tags, word, tmp_path):
    path = write(tmp_path, "- func: f(Tensor a) -> ()\n  tags: core\n" if word != "a-b" else "")
    _, [message] = check(path, write(tmp_path, tags, "tags.yaml"))
    assert message.where.source.path.endswith("tags.yaml")
    assert word in message.message
