"""Runs the probe with and without the generated code, and compares what it saw."""

import hashlib
import json
import os
import re
import subprocess
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.build import NATIVE, Compiler, Generator, cpu_sources, generate, renamed_schemas
from harness.pytorch import OTHER_LAYOUTS, REPOSITORY, HarnessError, PyTorch

Cases = dict[str, str]

# The same values on every run: samples iterate over sets, `empty` shows what malloc left behind,
# and the harness builds only the plain CPU form of a ufunc kernel.
STEADY = {
    "PYTHONHASHSEED": "0",
    "GLIBC_TUNABLES": "glibc.malloc.perturb=255:glibc.malloc.tcache_count=0",
    "ATEN_CPU_CAPABILITY": "default",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}
COVERAGE = ("--coverage", r"-fprofile-filter-files=^(\./)?(ATen/[^/]*\.cpp|ATen/opforge/.*)$")


@dataclass(frozen=True)
class Difference:
    case: str
    stock: str | None
    generated: str | None

    def __str__(self) -> str:
        if self.stock is None or self.generated is None:
            return f"{self.case}: only {'with' if self.stock is None else 'without'} the generated code"
        where, stock, generated = next(mismatches("", json.loads(self.stock), json.loads(self.generated)))
        return f"{self.case}: {where}\n    stock:     {stock!s:.300}\n    generated: {generated!s:.300}"


def mismatches(path: str, a: object, b: object) -> Iterator[tuple[str, object, object]]:
    if isinstance(a, dict) and isinstance(b, dict):
        for key in a | b:
            yield from mismatches(f"{path}.{key}".lstrip("."), a.get(key), b.get(key))
    elif isinstance(a, list) and isinstance(b, list):
        yield from mismatches(path, dict(enumerate(a)), dict(enumerate(b)))
    elif a != b:
        yield path, a, b


def differences(stock: Cases, generated: Cases) -> list[Difference]:
    """In the order in which the generated code met them."""
    every = (Difference(case, stock.get(case), generated.get(case)) for case in generated | stock)
    return [difference for difference in every if difference.stock != difference.generated]


def read_cases(path: Path) -> Cases:
    cases: Cases = {}
    with path.open() as lines:
        for line in lines:
            name, _, seen = line.partition("\t")
            while name in cases:
                name += "'"
            cases[name] = seen
    return cases


@dataclass(frozen=True)
class Built:
    tree: Path
    objects: list[Path]
    library: Path


@dataclass(frozen=True)
class Harness:
    pytorch: PyTorch
    work: Path
    jobs: int = 1

    def compiler(self, tree: Path, *flags: str) -> Compiler:
        return Compiler(
            self.pytorch, tree, self.work / "cache", ["-O0", "-DAT_PER_OPERATOR_HEADERS", *flags], self.jobs
        )

    def build(
        self,
        name: str,
        generator: Generator,
        families: Collection[str] | None,
        flags: Collection[str] = (),
        sources: str = "",
    ) -> Built:
        """`sources` is a regular expression that narrows which files are built."""
        tree = self.work / name
        generate(self.pytorch, generator, tree, families, ["--per-operator-headers", *flags])
        paths = [path for path in (*cpu_sources(tree), renamed_schemas(tree)) if re.search(sources, path)]
        compiler = self.compiler(tree, *COVERAGE)
        objects = compiler.compile_all(
            [path for path in paths if not (families and OTHER_LAYOUTS.search(path))]
        )
        return Built(tree, objects, compiler.link(objects, tree / "libgenerated.so", ["--coverage"]))

    @cached_property
    def observer(self) -> Path:
        compiler = self.compiler(NATIVE)
        return compiler.link([compiler.compile("observer.cpp")], self.work / "libobserver.so")

    def probe(self, built: Built | None, families: Collection[str] | None, output: Path) -> int:
        request = {
            "library": built and str(built.library),
            "families": families and sorted(families),
            "observer": str(self.observer),
        }
        preload = {"LD_PRELOAD": str(built.library)} if built else {}
        with output.with_suffix(".log").open("w") as log:
            command = [self.pytorch.python, "-m", "harness.probe", json.dumps(request), str(output)]
            environment = os.environ | STEADY | preload
            return subprocess.run(command, cwd=REPOSITORY, env=environment, stdout=log, stderr=log).returncode

    def stock_cases(self, families: Collection[str] | None) -> Cases:
        sources = [
            *sorted(REPOSITORY.glob("harness/probe/*.py")),
            NATIVE / "observer.cpp",
            REPOSITORY / "harness/pytorch.py",
        ]
        recipe = repr(
            (self.pytorch, families and sorted(families), STEADY, [path.read_bytes() for path in sources])
        )
        kept = self.work / f"stock-{hashlib.sha256(recipe.encode()).hexdigest()[:16]}.tsv"
        if not kept.exists():
            self.work.mkdir(parents=True, exist_ok=True)
            partial = self.work / "stock.tsv"
            if self.probe(None, families, partial) != 0:
                raise HarnessError(
                    f"the probe failed in stock PyTorch:\n{partial.with_suffix('.log').read_text()[-3000:]}"
                )
            partial.rename(kept)
        return read_cases(kept)

    def generated_cases(self, built: Built, families: Collection[str] | None) -> Cases:
        """A crash is a result too: it shows as a case of its own."""
        for counts in built.objects:
            counts.with_suffix(".gcda").unlink(missing_ok=True)
        output = built.tree / "cases.tsv"
        output.write_text("")
        status = self.probe(built, families, output)
        cases = read_cases(output)
        if status != 0:
            last, log = next(reversed(cases), "no case"), output.with_suffix(".log")
            cases[f"the probe ended with status {status} after {last} (see {log})"] = "null"
        return cases
