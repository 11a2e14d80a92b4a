"""No object that the launcher keeps differs from a clean compile, and this test would notice one."""

from collections import Counter

import pytest

from opforge.launcher import changes, command, folders, lexing, reach, recording
from tests.launcher.walk import SOURCES, generated_trees, walk

NEVER_SPARED = {"debug_information", "every_symbol", "precompiled"}


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    return generated_trees(tmp_path_factory.mktemp("per_operator"), seed=0)


@pytest.fixture(scope="module")
def plain_trees(tmp_path_factory):
    """With one header for all operators, and symbols numbered by their place."""
    return generated_trees(tmp_path_factory.mktemp("plain"), seed=0, flags=())


def check(results):
    assert [result for result in results if result[2] == "STALE"] == []
    assert {(source, outcome) for step, source, outcome in results if step == 0} == {
        (source, "compiled") for source in SOURCES
    }
    return Counter(source for _, source, outcome in results if outcome == "spared")


@pytest.mark.parametrize("compiler", ["g++ -O2", "clang++ -O0"])
def test_no_object_is_stale(trees, compiler, tmp_path):
    spared = check(list(walk(tmp_path, trees, compiler)))
    assert set(spared) >= set(SOURCES) - NEVER_SPARED - {"line_number"}
    assert not NEVER_SPARED & set(spared)
    assert spared["unrelated"] > len(trees) / 4


def test_nor_without_any_flag_to_gen(plain_trees, tmp_path):
    assert check(list(walk(tmp_path, plain_trees[:8], "g++ -O0")))["unrelated"]


def nothing(*_):
    return []


def without_the_command_line(_):
    return ""


# The source that shows each fault, and what is replaced to plant it.
FAULTS = {
    "changed declarations are missed": ("function", changes, "_differences", nothing),
    "new headers are not read": ("using_namespace", changes._Comparison, "_check_whole_header", nothing),
    "old names are not pasted": ("pasted", lexing, "invocations", nothing),
    "new names are not pasted": ("pasted_new_name", changes, "uses_that_spell", nothing),
    "macros are not pasted": ("pasted_macro", reach, "_candidates", nothing),
    "declarations name no others": ("structured", reach, "_close", nothing),
    "lines do not matter": ("line_number", reach, "_LINE", ()),
    "the order of instantiation does not matter": (
        "instantiation",
        changes._Comparison,
        "_unsettled",
        nothing,
    ),
    "a parameter is never a macro": ("macro_parameter", changes._Comparison, "_any_in", nothing),
    "-D is ignored": ("response_file", command.Compile, "definitions", property(without_the_command_line)),
    "-g is harmless": ("debug_information", command.Compile, "check", nothing),
    "precompiled headers are ignored": ("precompiled", folders, "_PRECOMPILED", ()),
    "g++ drops unused constants": ("symbols", command.Compile, "emits_unused_constants", False),
    "lines are not spliced": ("lexing", lexing, "SPLICE", lexing.re.compile("(?!)")),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_caught(fault, trees, tmp_path, monkeypatch):
    source, *replacement = FAULTS[fault]
    monkeypatch.setattr(*replacement)
    # The second guard against debug information would hide a fault in the first.
    monkeypatch.setattr(recording, "_DEBUG_SECTION", b"no such section")
    # Unoptimised, g++ emits the most; but then a new symbol compiles this source whatever else happens.
    compiler = "g++ -O2" if source == "precompiled" else "g++ -O0"
    assert any(outcome == "STALE" for _, _, outcome in walk(tmp_path, trees, compiler, [source]))
