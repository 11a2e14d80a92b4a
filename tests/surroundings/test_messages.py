"""One cause gives one message, and its help can be followed."""

import json
import re
import resource

import pytest

from harness.common.pytorch import VERSIONS
from tests.front_end.helpers import CASES, OPERATORS, TAGS, errors_in, write
from tests.trees import INVENTED, make_checkout, release_aten


def test_the_wrong_release_is_one_message_and_the_json_keeps_every_place(opforge):
    command = ["check", OPERATORS, "--release", "2.7", "--no-warnings"]
    printed = opforge(*command, status=1).stderr
    assert printed.count("error:") == 1
    assert re.search(r"359 errors have this cause; see also (line \d+, ){4}line \d+ and 353 more\n", printed)
    assert len(json.loads(opforge(*command, "--format", "json", status=1).stdout)["diagnostics"]) == 359


@pytest.mark.parametrize("tag", ["pointwise", "nondeterministic_seeded", "view_copy"])
def test_a_misspelling_in_the_tags_file_is_one_message_that_points_there(tag, opforge, tmp_path):
    tags = write(tmp_path, TAGS.read_text().replace(f"tag: {tag}\n", f"tag: {tag}x\n"), "tags.yaml")
    printed = opforge("check", OPERATORS, "--tags", tags, "--no-warnings", status=1).stderr
    assert printed.count("error:") == 1 and "did you mean" not in printed
    assert re.search(rf"tags.yaml:\d+:8: note: the tags file declares '{tag}x'", printed)


@pytest.mark.parametrize(("count", "shown"), [(4, 4), (5, 1)])
def test_a_few_messages_in_the_same_words_are_each_shown(count, shown, opforge, tmp_path):
    path = write(tmp_path, "".join(f"- func: f{number}(Tenser x) -> Tensor\n" for number in range(count)))
    assert opforge("check", path, status=1).stderr.count("unknown type 'Tenser'") == shown


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("- op: neg.out\n  kernels:\n    - kernel_name: acme::neg_out\n", "ExecuTorch's format"),
        ("- func: a(Tensor x) -> Tensor\n  kernels: []\n- op: neg.out\n", "ExecuTorch's format"),
        ("- func: neg\n- func: neg.out\n  dispatch:\n    PrivateUse1: NegOut\n", "list of names"),
        ("- neg\n- aten::add.Tensor\n", "list of names"),
        ("backend: XLA\nsupported: [neg]\n", "a backend's list"),
        ("- name: a(Tensor x) -> Tensor\n  x: grad\n- name: b(Tensor x) -> Tensor\n", "a derivatives file"),
        ("- name: a(Tensor(a!) x) -> Tensor\n  x: grad\n", "a derivatives file"),
        ("- {name: a, operator_name: a}\n- {name: b, operator_name: b}\n", "Declarations.yaml"),
        ("operators:\n  aten::add: {}\n", "a selective build"),
        (TAGS.read_text(), "a tags file"),
    ],
    ids=lambda value: value[:20],
)
def test_another_format_is_named_once(text, words, tmp_path):
    [error] = errors_in(write(tmp_path, text))
    assert words in error.message and error.help


@pytest.mark.parametrize("command", ["backend -o out -s", f"check {CASES}/ok/_clean.yaml --tags"])
def test_an_operator_file_in_the_place_of_another_is_named(command, opforge, tmp_path):
    printed = opforge(*command.split(), CASES / "ok/_clean.yaml", cwd=tmp_path, status=1).stderr
    assert printed.count("error:") == 1 and "it is an operator file" in printed


@pytest.mark.parametrize("command", ["gen", "bind c -o out", "backend -s list.yaml -o out", "explain f"])
def test_help_names_only_flags_that_the_command_has(command, opforge, tmp_path):
    faults = "- func: f(Tensor x, Dimname d) -> Tensor\n- func: g(Tensor x) -> Tensor\n  tags: zzzzzz\n"
    make_checkout(tmp_path, INVENTED + faults)
    write(tmp_path, "backend: XLA\ncpp_namespace: xla\n", "list.yaml")
    printed = opforge(*command.split(), cwd=tmp_path, status=1).stderr
    assert "unknown tag" in printed
    flags = lambda text: set(re.findall(r"--[a-z-]+", text))  # noqa: E731
    assert {"--release"} <= flags(printed) <= flags(opforge(command.split()[0], "--help").stdout)


def test_a_thousand_unknown_names_are_refused_quickly(opforge, tmp_path):
    names = "".join(f"- convolution_backward_{number}.out\n" for number in range(1000))
    path = write(tmp_path, f"backend: XLA\ncpp_namespace: xla\nsupported:\n{names}")
    limit = lambda: resource.setrlimit(resource.RLIMIT_CPU, (10, 10))  # noqa: E731
    printed = opforge("backend", "-s", path, "-o", tmp_path, status=1, preexec_fn=limit).stderr
    assert "did you mean 'convolution_backward.out'?" in printed and "970 errors have this cause" in printed


@pytest.mark.slow
@pytest.mark.parametrize("version", VERSIONS)
def test_gen_is_silent_on_a_releases_own_files(version, opforge, tmp_path):
    flags = ["--generate", "sources", "--backend-whitelist", "Meta", "--mps", "--xpu"]
    assert opforge("gen", "-s", release_aten(version), *flags, cwd=tmp_path).stderr == ""


def test_gen_still_warns_of_what_the_user_can_mend_and_check_of_everything(opforge, tmp_path):
    needless = "- func: calm(Tensor self) -> Tensor\n  autogen: calm.out\n"
    harmful = "- func: stir(Tensor self) -> Tensor\n  dispatch: {CPU: stir}\n  autogen: stir.result\n"
    aten = make_checkout(tmp_path, needless + harmful)
    warned = lambda *command: re.findall(r"warning: '(.*?)'", opforge(*command, cwd=tmp_path).stderr)  # noqa: E731
    assert warned("gen") == ["stir.result"]
    assert warned("check", aten / "native/native_functions.yaml") == ["calm.out", "stir.result"]
