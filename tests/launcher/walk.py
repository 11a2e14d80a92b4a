"""Random edits to a small operator file. After each, every source is asked for through the launcher.

`python -m tests.launcher.walk SEEDS` is the long run.
"""

import contextlib
import gc
import io
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from opforge.cli import main as opforge
from opforge.launcher.launch import launch
from opforge.launcher.state import State
from opforge.releases.locate import default_aten_folder

HERE = Path(__file__).parent
SOURCES = sorted(path.stem for path in (HERE / "sources").glob("*.cpp"))
# As in ATen, earlier operators have already used most types.
FIXED = """
- func: acacia(Tensor self, SymInt count) -> Tensor
  variants: function, method
  dispatch:
    CPU: acacia
- func: acacia.out(Tensor self, SymInt count, *, Tensor(a!) out) -> Tensor(a!)
  dispatch:
    CPU: acacia_out
- func: oak(Tensor self) -> Tensor
  structured_delegate: oak.out
- func: oak.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    CPU: oak_out
"""
# No source uses `rowan`.
EDITED = ("alder", "birch", "cedar", "dogwood", "elm", "fir", "ginkgo", "hazel", "juniper", "rowan")
FIRST_STATE = frozenset({("cedar", "absent"), ("cedar", "no method"), ("juniper", "no method")})
CHANGES = ("default", "overload", "kernel", "out", "moved", "absent", "no method")
# These reach every source, and would hide the rest if every operator had them.
RARE = (("fir", "tuple"), ("rowan", "argument"), ("oak", "base"))
# These keep some source from compiling, so the next edit takes them back.
PASSING = ("absent", "no method", "tuple", "argument")
PER_OPERATOR = ("--per-operator-headers", "--stable-symbols")


def operator_file(state):
    entries = [(False, FIXED + "  structured_inherits: TensorIteratorBase\n" * (("oak", "base") in state))]
    for name in EDITED:
        has = {change for operator, change in state if operator == name}
        arguments = f"Tensor self, float {'level' if 'argument' in has else 'gain'}={2.5 if 'default' in has else 1.5}"
        variants = "function" if "no method" in has else "function, method"
        text = f"- func: {name}({arguments}) -> {'(Tensor, Tensor)' if 'tuple' in has else 'Tensor'}\n"
        text += f"  variants: {variants}\n  dispatch:\n    CPU: {name}_cpu\n"
        text += f"    SparseCPU: {name}_sparse\n" * ("kernel" in has)
        if "overload" in has:
            kind = "int" if len(name) % 2 else "SymInt"
            text += f"- func: {name}.count(Tensor self, {kind} count) -> Tensor\n  variants: {variants}\n"
        if "out" in has and "tuple" not in has:
            text += f"- func: {name}.out({arguments}, *, Tensor(a!) out) -> Tensor(a!)\n"
            text += f"  dispatch:\n    CPU: {name}_out\n"
        if "absent" not in has:
            entries.append(("moved" in has, text))
    return "".join(text for _, text in sorted(entries, key=lambda entry: entry[0]))


def operator_files(seed):
    """Makes every change to every operator once, in a random order, one to five at a time."""
    generator = random.Random(seed)
    deck = [(name, change) for name in EDITED for change in CHANGES]
    generator.shuffle(deck)
    hands = []
    while deck:
        hands.append({deck.pop() for _ in range(min(len(deck), generator.randint(1, 5)))})
    for edit in RARE:
        # After a step that takes back what is passing, so that nothing else changes with it.
        place = generator.randrange(len(hands))
        hands[place:place] = set(), {edit}
    state = FIRST_STATE
    yield operator_file(state)
    for dealt in hands:
        state = {edit for edit in state if edit[1] not in PASSING} | FIRST_STATE
        state ^= dealt
        yield operator_file(state)


def generate(folder, operators, flags=PER_OPERATOR):
    """Runs `opforge gen` into folder/generated, with the small templates."""
    aten = folder / "aten"
    if not aten.exists():
        shutil.copytree(Path(default_aten_folder(), "templates"), aten / "templates")
        shutil.copytree(HERE / "templates", aten / "templates", dirs_exist_ok=True)
        (aten / "native").mkdir()
        shutil.copy(Path(default_aten_folder(), "native/tags.yaml"), aten / "native")
    (aten / "native/native_functions.yaml").write_text(operators)
    places = ["-s", str(aten), "-d", str(folder / "generated/ATen"), "--release", "2.13"]
    with contextlib.redirect_stdout(io.StringIO()):
        assert opforge(["gen", *places, "--generate", "headers", "--no-warnings", *flags]) == 0


def generated_trees(folder, seed, flags=PER_OPERATOR):
    trees = []
    for operators in operator_files(seed):
        generate(folder, operators, flags)
        trees.append(
            {path.relative_to(folder): path.read_bytes() for path in folder.glob("generated/**/*.h")}
        )
    return trees


def walk(folder, trees, compiler, sources=SOURCES):
    """Yields the step, the source and `compiled`, `failed`, `spared`, or `STALE` if a clean compile disagrees."""
    folder.mkdir(exist_ok=True)
    (folder / "flags").write_text("'-DOPERATOR=dogwood'\n")
    (folder / "precompiled.h").write_text("#include <ATen/Functions.h>\n")
    base = [
        *compiler.split(),
        "-std=c++17",
        "-w",
        "-Wfatal-errors",
        "-I.",
        "-Igenerated",
        f"-I{HERE}/include",
    ]
    special = {"response_file": ["@flags"], "debug_information": ["-g"]}
    if "clang" in compiler:
        special["precompiled"] = ["-include", "precompiled.h"]
    for step, tree in enumerate(trees):
        for name, data in tree.items():
            if not (folder / name).exists() or (folder / name).read_bytes() != data:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(data)
        if "precompiled" in sources:
            _quietly([*base, "-x", "c++-header", "precompiled.h", "-o", "precompiled.h.gch"], folder)
        # No record is made of a file as young as the compiler.
        time.sleep(0.012)
        for source in sources:
            command = [*base, *special.get(source, ()), "-c", f"{HERE}/sources/{source}.cpp"]
            outcome = _request([*command, "-o", f"{source}.o"], folder)
            if outcome == "spared":
                failed = _quietly([*command, "-o", "clean.o"], folder)
                if failed or (folder / "clean.o").read_bytes() != (folder / f"{source}.o").read_bytes():
                    outcome = "STALE"
            yield step, source, outcome


def _quietly(command, folder=None):
    return subprocess.run(command, cwd=folder, stderr=subprocess.DEVNULL).returncode


def _request(command, folder):
    """In this process, which saves most of the time, and lets a test plant a fault."""
    before = os.getcwd()
    os.chdir(folder)
    try:
        with patch.multiple("opforge.launcher.processes", run=_quietly, become=_quietly):
            status = launch(command, "state")
        _, _, reason = request = State("state").read_log()[-1]
        assert "has a fault" not in reason, reason
        return "failed" if status else request[0]
    finally:
        os.chdir(before)
        gc.enable()


def main(seeds):
    totals = Counter()
    for seed in range(1, seeds + 1):
        for flags in PER_OPERATOR, ():
            with tempfile.TemporaryDirectory() as scratch:
                trees = generated_trees(Path(scratch), seed, flags)
                for compiler in "g++ -O0", "g++ -O2", "clang++ -O0", "clang++ -O2":
                    for step, source, outcome in walk(Path(scratch, compiler), trees, compiler):
                        totals[outcome] += 1
                        if outcome == "STALE":
                            print(f"stale: seed {seed}, {flags}, {compiler}, step {step}, {source}.cpp")
        print(f"after seed {seed}: {dict(totals)}", flush=True)
    return int("STALE" in totals)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1])))
