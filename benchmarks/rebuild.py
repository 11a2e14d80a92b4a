"""What an edit to an operator costs in a PyTorch 2.6 that builds through `opforge cc`, against torchgen.

    python rebuild.py CHECKOUT                 a whole build, which must be complete in CHECKOUT/build
    python rebuild.py CHECKOUT --sample 24     only so many random objects; it needs no links, nor torchgen

It makes the edits of rebuild_edits.py one after another, and at the end puts the three files back,
which the next build follows. Verifying comes last, and takes as long as a rebuild with torchgen.
Each finished step is kept in CHECKOUT/build/rebuild-*, so after an interruption, run it again.

Our side is the CPU time of Ninja and all that it starts. Torchgen's side is priced, not built: one run
of its generators, a real compile of each source of its own that changes, the logged CPU time of each
other object that includes a header of its own that changes, and our links.
"""

import argparse
import filecmp
import json
import os
import random
import shlex
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from rebuild_edits import CHECK, DERIVATIVES, EDITS, KERNELS, OPERATORS, edited


class Request(NamedTuple):
    """A line of the launcher's log."""

    outcome: str
    path: str
    reason: str
    launcher: float
    compiler: float


def cpu(command, **keywords):
    before = os.times()
    subprocess.run(command, check=True, **keywords)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


class Tree:
    def __init__(self, root, sample, jobs):
        self.root, self.build, self.jobs = root, root / "build", jobs
        self.work = self.build / f"rebuild-{sample or 'whole'}"
        self.work.mkdir(exist_ok=True)
        self._results = self.work / "results.json"
        self.results = json.loads(self._results.read_text()) if self._results.exists() else {}
        entries = json.loads((self.build / "compile_commands.json").read_text())
        commands = (
            shlex.split(entry["command"]) for entry in entries if entry["file"].endswith((".cpp", ".cc"))
        )
        self.commands = {command[command.index("-o") + 1]: command for command in commands}
        self.targets = self.random_objects(sample) if sample else []
        self.originals = self.once(
            "originals",
            lambda: {path: (root / path).read_text() for path in (OPERATORS, DERIVATIVES, KERNELS)},
        )

    def once(self, name, measure, *arguments):
        if name not in self.results:
            print(f"== {name}", flush=True)
            self.results[name] = measure(*arguments)
            draft = self._results.with_suffix(".tmp")
            draft.write_text(json.dumps(self.results, indent=1))
            draft.replace(self._results)
        return self.results[name]

    def random_objects(self, count):
        return random.Random(0).sample(sorted(self.commands), count)

    def edit(self, count):
        known = [edited(self.originals, number) for number in range(len(EDITS) + 1)]
        for path, text in known[count].items():
            found = (self.root / path).read_text()
            if all(found != texts[path] for texts in known):
                sys.exit(f"{path} has been edited by someone else; remove {self.work} to start from it")
            if found != text:
                (self.root / path).write_text(text)

    def ninja(self, **environment):
        """A new operator changes CMake's lists, which Ninja only sees in a second run."""
        command = ["ninja", "-C", self.build, f"-j{self.jobs}", *(self.targets or ["install"])]
        return sum(cpu(command, env={**os.environ, **environment}) for _ in range(2))

    def requests(self):
        path = self.build / "opforge/cc/log"
        rows = [line.split("\t") for line in path.read_text().splitlines()] if path.exists() else []
        return [
            Request(outcome, os.path.relpath(path, self.build), reason, float(launcher), float(compiler))
            for _, outcome, path, reason, launcher, compiler in rows
        ]

    def steps(self):
        """The wall seconds of each command in Ninja's log, by what tells it from an earlier run's."""
        rows = [line.split("\t") for line in (self.build / ".ninja_log").read_text().splitlines()[1:]]
        return {
            (start, end, command): (name, (int(end) - int(start)) / 1000)
            for start, end, _, name, command in rows
        }

    def inputs(self):
        listing = subprocess.run(
            ["ninja", "-C", self.build, "-t", "deps"], capture_output=True, text=True, check=True
        )
        blocks = (block.strip().split("\n") for block in listing.stdout.split("\n\n") if block.strip())
        return {
            head.partition(":")[0]: {os.path.normpath(self.build / line.strip()) for line in lines}
            for head, *lines in blocks
        }

    def compile_alone(self, name, source=None, before=()):
        command = self.commands[name].copy()
        command[command.index("-o") + 1] = str(self.work / "alone.o")
        command[-1] = str(source or command[-1])
        return cpu([command[0], *before, *command[1:]], cwd=self.build)


def clean_build(tree):
    tree.edit(0)
    tree.ninja()
    compiled = {request.path: request for request in tree.requests() if request.outcome == "compiled"}
    return {name: request for name, request in compiled.items() if name in tree.targets or not tree.targets}


def with_and_without(tree, name):
    """The second compile finds no record, since its object has gone."""
    alone = tree.compile_alone(name, before=["-MD", "-MF", str(tree.work / "alone.d")])
    (tree.work / "alone.o").unlink()
    command = subprocess.check_output(["ninja", "-C", tree.build, "-t", "commands", "-s", name], text=True)
    command = command.replace(f"-o {name}", f"-o {tree.work}/alone.o")
    return alone, cpu(
        command.replace(f"-MF {name}.d", f"-MF {tree.work}/alone.d"), shell=True, cwd=tree.build
    )


def overhead(tree):
    tree.edit(len(EDITS))
    times = [
        tree.once(f"overhead of {name}", with_and_without, tree, name) for name in tree.random_objects(100)
    ]
    alone, launched = map(sum, zip(*times))
    return launched / alone - 1


def rebuild(tree, number):
    """An interrupted rebuild would count too little, so it starts again from the edit before."""
    tree.edit(number - 1)
    tree.ninja()
    logged, steps = len(tree.requests()), tree.steps()
    tree.edit(number)
    seconds = tree.ninja()
    ran = [step for key, step in tree.steps().items() if key not in steps]
    links = sum(wall for name, wall in ran if name.startswith(("lib/", "bin/")) or ".so" in name)
    return {"seconds": seconds, "links": links, "requests": tree.requests()[logged:]}


def run_torchgen(tree, number):
    tree.edit(number)
    out = tree.work / f"torchgen-{number}"
    shutil.rmtree(out, ignore_errors=True)
    aten = [
        *(
            "-m",
            "torchgen.gen",
            "-s",
            "aten/src/ATen",
            "-d",
            out / "build/aten/src/ATen",
            "--per-operator-headers",
        ),
        *("--aoti-install-dir", out / "torch/csrc/inductor/aoti_torch/generated", "--update-aoti-c-shim"),
    ]
    autograd = [
        *("tools/setup_helpers/generate_code.py", "--gen-dir", out, "--native-functions-path", OPERATORS),
        *("--tags-path", "aten/src/ATen/native/tags.yaml", "--force_schema_registration"),
        *("--gen_lazy_ts_backend", "--per_operator_headers"),
    ]
    environment = {**os.environ, "PYTHONHASHSEED": "0", "PYTHONPATH": str(tree.root)}
    seconds = [
        cpu([sys.executable, *command], cwd=tree.root, env=environment) for command in (aten, autograd)
    ]
    only_formulas = number and all(part[0] == DERIVATIVES for part in list(EDITS.values())[number - 1])
    return sum(seconds[1:] if only_formulas else seconds)


def torchgen_cost(tree, number, clean, links):
    seconds = tree.results[f"torchgen {number}"] + links
    old, new = (tree.work / f"torchgen-{n}" for n in (number - 1, number))
    names = (path.relative_to(new) for path in new.rglob("*") if path.is_file())
    changed = {
        str(tree.root / name)
        for name in names
        if not (old / name).exists() or not filecmp.cmp(old / name, new / name, shallow=False)
    }
    changed |= {str(tree.root / part[0]) for part in list(EDITS.values())[number - 1]}
    # A source of ours may include less than torchgen's of that name. That can only lower this price.
    dirty = [name for name, inputs in tree.inputs().items() if name in clean and inputs & changed]
    for name in dirty:
        source = os.path.normpath(tree.commands[name][-1])
        theirs = new / os.path.relpath(source, tree.root)
        if theirs.exists():
            headers = [f"-I{new}/build/aten/src", f"-I{new}"]
            seconds += tree.once(f"torchgen's {name}", tree.compile_alone, name, theirs, headers)
        else:
            seconds += clean[name].compiler
    return {"seconds": seconds, "objects": len(dirty)}


def verify(tree, spared):
    """Makes Ninja ask for these objects again, and the launcher compile them all the same."""
    tree.edit(len(EDITS))
    tree.ninja()
    start = tree.once("start of the verifying run", lambda: len(tree.requests()))
    verdicts = ("verified", "differed", "compiled")
    done = {request.path for request in tree.requests()[start:] if request.outcome in verdicts}
    for name in spared - done:
        os.utime(tree.build / name, (1, 1))
    tree.ninja(OPFORGE_CC_VERIFY="1")
    outcomes = {r.path: r.outcome for r in reversed(tree.requests()[start:]) if r.outcome in verdicts}
    return {name: outcomes.get(name, "not asked for") for name in sorted(spared)}


def works_from_python(tree):
    tree.edit(len(EDITS))
    environment = {**os.environ, "PYTHONPATH": str(tree.root)}
    return subprocess.run([sys.executable, "-c", CHECK], cwd=tree.work, env=environment).returncode == 0


def row(*cells):
    return "| " + " | ".join(map(str, cells)) + " |"


def table(head, rows):
    return ["", row(*head), row(*["---"] * len(head)), *(row(*cells) for cells in rows), ""]


def report_on_launcher(clean, requests):
    launcher, compiler = (sum(getattr(r, part) for r in clean.values()) for part in ("launcher", "compiler"))
    rows = []
    for edit, asked in requests.items():
        spared = sum(request.outcome == "spared" for request in asked)
        price = sum(clean[name].compiler for name in {request.path for request in asked} & clean.keys())
        cost = sum(request.launcher + request.compiler for request in asked)
        rows.append((edit, len(asked), spared, f"{price:.0f}", f"{cost:.1f}"))
    times = [1000 * r.launcher for asked in requests.values() for r in asked if r.outcome == "spared"] or [0]
    return [
        f"Clean: {len(clean)} objects, {compiler:.0f} s in the compiler, and {launcher / compiler:.1%} more.",
        *table(("Edit", "Asked for", "Spared", "To compile them all, s", "Launcher and compiler, s"), rows),
        f"A spared object: median {statistics.median(times):.0f} ms, mean {statistics.mean(times):.0f}, "
        f"most {max(times):.0f}.",
    ]


def report_on_torchgen(tree, clean):
    for number in range(len(EDITS) + 1):
        tree.once(f"torchgen {number}", run_torchgen, tree, number)
    rows = []
    for number, edit in enumerate(EDITS, 1):
        ours = tree.results[edit]
        theirs = tree.once(f"{edit} with torchgen", torchgen_cost, tree, number, clean, ours["links"])
        compiled = sum(Request(*fields).outcome != "spared" for fields in ours["requests"])
        seconds = (f"{side['seconds']:.0f}" for side in (theirs, ours))
        rows.append(
            (edit, theirs["objects"], compiled, *seconds, f"{theirs['seconds'] / ours['seconds']:.1f}")
        )
    return table(
        ("Edit", "torchgen, objects", "opforge, objects", "torchgen, s", "opforge, s", "Ratio"), rows
    )


def measure(tree):
    """Returns the lines of the report, and whether every check held."""
    clean = {name: Request(*fields) for name, fields in tree.once("clean build", clean_build, tree).items()}
    requests = {
        edit: [Request(*fields) for fields in tree.once(edit, rebuild, tree, number)["requests"]]
        for number, edit in enumerate(EDITS, 1)
    }
    lines = report_on_launcher(clean, requests)
    print("\n".join(lines), flush=True)
    works = True
    if not tree.targets:
        works = tree.once("from Python", works_from_python, tree)
        lines.append(f"The edited operators {'work' if works else 'FAIL'} from Python, with their gradients.")
        lines += report_on_torchgen(tree, clean)
        print("\n".join(lines), flush=True)
        more = tree.once("overhead", overhead, tree)
        lines.append(f"A random hundred objects, through the launcher against alone: {more:+.1%}.")

    latest = {request.path: request.outcome for asked in requests.values() for request in asked}
    outcomes = tree.once("verified", verify, tree, {name for name in latest if latest[name] == "spared"})
    wrong = [f"{name}: {outcome}" for name, outcome in outcomes.items() if outcome != "verified"]
    lines.append(f"Of {len(outcomes)} spared objects, {len(outcomes) - len(wrong)} equal a clean compile.")
    return lines + wrong, works and not wrong


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("root", type=Path)
    parser.add_argument("--sample", type=int, metavar="COUNT")
    parser.add_argument("-j", "--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    tree = Tree(options.root.resolve(), options.sample, options.jobs)
    lines, held = measure(tree)
    tree.edit(0)
    print("== the report", *lines, sep="\n")
    return 0 if held else 1


if __name__ == "__main__":
    sys.exit(main())
