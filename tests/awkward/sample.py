"""python -m tests.awkward.sample COUNT: whatever `check` accepts of that many entries, every target compiles."""

import argparse
import re
import sys
import tempfile
from bisect import bisect_right
from functools import partial
from itertools import accumulate
from pathlib import Path

from opforge.diagnostics import Diagnostics, OpforgeError
from opforge.lowering.c.abi import lower_operators
from tests.awkward.entries import NAMESPACE, Maker
from tests.awkward.targets import VERSION, Aten, Compiler, Unfit, compile_library
from tests.front_end.helpers import check, write
from tests.trees import real_operators

LIBRARY = "mylib"
BATCH = 1000
# PyTorch's own operators use each helper of its templates. Without them, these do, or the compiler would warn.
USING_HELPERS = """\
- func: zq_each_(Tensor(a!)[] self) -> ()
  dispatch: {CPU: zq_each_}
  autogen: zq_each, zq_each.out
- func: zq_one_(Tensor(a!) self) -> Tensor(a!)
  dispatch: {CPU: zq_one_}
  autogen: zq_one, zq_one.out
"""


def accepted(entries, folder, before=""):
    """Those that `check` lets stand together in one file, after `before`."""
    while entries:
        model, messages = check(write(folder, before + "".join(entries)))
        if model:
            break
        starts = list(accumulate((entry.count("\n") for entry in entries), initial=before.count("\n") + 1))
        errors = [message for message in messages if message.severity == "error"]
        lines = [max(error.where.line, error.related[0].line if error.related else 0) for error in errors]
        refused = {bisect_right(starts, line) - 1 for line in lines}
        assert refused - {-1}, errors
        entries = [entry for index, entry in enumerate(entries) if index not in refused]
    return entries


def has_c_form(operator):
    """The C ABI lacks some types, and says so with a located error."""
    try:
        return bool(lower_operators([operator], Diagnostics()))
    except OpforgeError as error:
        assert all(diagnostic.where.line for diagnostic in error.diagnostics)
        return False


def steps(in_aten, in_library, folder, compiler):
    """Each raises Unfit if its target does not compile. A library's entries go into ATen too."""
    library = write(folder, "".join(in_library), "library.yaml")
    if in_library:
        yield partial(compile_library, library, folder / "library", compiler)
    # Sources are generated without PyTorch's operators, so they would not give way to those as the headers do.
    taken = {name.rstrip("_") for name in re.findall(r"- func: (\w+)", real_operators(VERSION))}
    apart = [
        entry
        for entry in in_library
        if taken.isdisjoint(n.rstrip("_") for n in re.findall(r"::(\w+)", entry))
    ]
    text = "".join(accepted([USING_HELPERS, *in_aten, *apart], folder, real_operators(VERSION)))
    aten = Aten(text, folder, compiler)
    yield from aten.steps()
    operators = check(write(folder, text))[0].operators
    yield partial(
        aten.bind, folder / "bindings", [each.schema.qualified for each in filter(has_c_form, operators)]
    )


def sample(seed, count, folder):
    """Half are for ATen, and half for a library."""
    maker = Maker(seed)
    in_aten, in_library = (
        [maker.entry().replace(NAMESPACE, prefix) for _ in range(count // 2)]
        for prefix in ("", f"{LIBRARY}::")
    )
    return accepted(in_aten, folder, real_operators(VERSION)), accepted(in_library, folder)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.awkward.sample", description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--seed", type=int, default=1, help=f"that of the first {BATCH} entries")
    parser.add_argument("--compiler", nargs="+", default=["clang++", "g++"], help="they take turns")
    parser.add_argument("--keep", type=Path, help="a new folder for the files")
    options = parser.parse_args()
    failures = 0
    for turn, start in enumerate(range(0, options.count, BATCH)):
        seed, command = options.seed + turn, options.compiler[turn % len(options.compiler)]
        with tempfile.TemporaryDirectory() as scratch:
            folder = (options.keep or Path(scratch)) / str(seed)
            folder.mkdir(parents=True)
            in_aten, in_library = sample(seed, min(BATCH, options.count - start), folder)
            print(
                f"seed {seed}, {command}: {len(in_aten)} accepted for ATen, {len(in_library)} for a library",
                flush=True,
            )
            for step in steps(in_aten, in_library, folder, Compiler(command)):
                try:
                    step()
                except Unfit as unfit:
                    failures += 1
                    print(unfit, flush=True)
    sys.exit(f"{failures} units do not compile" if failures else 0)


if __name__ == "__main__":
    main()
