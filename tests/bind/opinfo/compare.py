"""Runs recorded calls through Python, the C ABI and OCaml, and writes report.json.

It is a program of its own, as importing OpInfo changes PyTorch's global settings.
"""

import json
import shutil
import sys
import warnings
from pathlib import Path

import torch
from torch.utils._pytree import tree_leaves

from tests.bind.opinfo.c_calls import Library
from tests.bind.opinfo.ocaml_calls import Program, as_loaded, is_portable, read_outcomes
from tests.bind.opinfo.samples import opinfo_calls, other_calls
from tests.bind.programs import Bindings, manifest, run


def difference(expected, actual):
    """None if the two are exactly alike."""
    if isinstance(expected, Exception) or isinstance(actual, Exception):
        alike = isinstance(expected, Exception) and isinstance(actual, Exception)
        alike = alike and str(expected)[:60] == str(actual)[:60]
        return None if alike else f"expected {expected!r:.200}, got {actual!r:.200}"
    wanted, found = tree_leaves(expected), tree_leaves(actual)
    if list(map(type, wanted)) != list(map(type, found)):
        return f"expected {wanted!r:.200}, got {found!r:.200}"
    try:
        torch.testing.assert_close(found, wanted, rtol=0, atol=0, equal_nan=True)
    except AssertionError as error:
        return str(error)[:300]
    return None


def written(call):
    arguments = call.op._schema.arguments
    return [call.given.get(each.name) for each in arguments if each.alias_info and each.alias_info.is_write]


def outcome(call, run_call):
    call = call.fresh()
    results = run_call(call)
    return results if isinstance(results, Exception) else [results, written(call)]


def summary(call, expected, actual):
    return {
        "name": call.name,
        "given": [name for name, value in call.given.items() if value is not None],
        "raised": isinstance(expected, Exception),
        "fault": difference(expected, actual),
    }


def through_c(calls, library):
    return [summary(call, outcome(call, type(call).run), outcome(call, library.run)) for call in calls]


def through_ocaml(calls, bindings, folder):
    program, chosen = Program(bindings.folder), []
    for call in (as_loaded(call) for call in calls if is_portable(call.given, also=[torch.quint8])):
        expected = call.fresh().run()
        if is_portable(expected) and program.add(call):
            chosen.append((call, expected))
    program.write(folder)
    shutil.copytree(Path(__file__).with_name("project"), folder, dirs_exist_ok=True)
    built = bindings.build(folder, "./calls.bc.exe")
    output = run(built / "calls.bc.exe", cwd=folder, env={"OCAMLRUNPARAM": "s=256"}).stdout
    outcomes = read_outcomes(output, folder)
    return [summary(*pair, actual) for pair, actual in zip(chosen, outcomes, strict=True)]


def main(project, folder):
    warnings.simplefilter("ignore")
    bindings = Bindings(project)
    library = Library(bindings.link_c_library(folder / "libaten.so"), project)
    sampled, others = opinfo_calls(manifest(project)), other_calls()
    # This fills fresh memory, so that even `empty` has one right answer.
    torch.use_deterministic_algorithms(True, warn_only=True)
    once_each = {call.name: call for call in sampled}.values()
    report = {
        "c": through_c(sampled, library),
        "c_others": through_c(others, library),
        "ocaml": through_ocaml([*once_each, *others], bindings, folder),
    }
    (folder / "report.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
