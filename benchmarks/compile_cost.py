"""What the generated C++ costs the compiler, beside torchgen's.

python -m benchmarks.compile_cost [--compiler g++] [--only PATTERN]

Compiles each shard of four families at -O2 with per-operator headers, against the installed
PyTorch, and prints CPU time, peak memory and object size. It takes about 25 minutes.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness.build import TORCHGEN, Generator, generate
from harness.pytorch import PyTorch

FAMILIES = ("RegisterCompositeImplicitAutograd", "RegisterCPU", "RegisterFunctionalization", "Operators")


@dataclass(frozen=True)
class Cost:
    seconds: float = 0
    peak_megabytes: float = 0
    object_megabytes: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(
            self.seconds + other.seconds,
            max(self.peak_megabytes, other.peak_megabytes),
            self.object_megabytes + other.object_megabytes,
        )


def measure(command: list[str], tree: Path, source: str) -> Cost:
    compiler = subprocess.Popen([*command, "-c", f"ATen/{source}", "-o", "measured.o"], cwd=tree)
    _, status, usage = os.wait4(compiler.pid, 0)
    if status != 0:
        sys.exit(f"{tree.name}'s {source} does not compile")
    size = (tree / "measured.o").stat().st_size
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, size / 1e6)


def row(name: str, theirs: Cost, ours: Cost) -> str:
    cells = (
        f"{a:8.{digits}f} {b:7.{digits}f} {a / b:5.2f}x"
        for a, b, digits in zip(vars(theirs).values(), vars(ours).values(), (1, 0, 1))
    )
    return f"{name:42}{'  '.join(cells)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--compiler", default="g++")
    parser.add_argument(
        "--only", default="*", metavar="PATTERN", help="the shards to compile, such as '*_0.cpp'"
    )
    options = parser.parse_args()
    pytorch = PyTorch.of()
    command = [options.compiler, "-O2", "-DAT_PER_OPERATOR_HEADERS", "-I.", *pytorch.compile_flags]

    with tempfile.TemporaryDirectory() as scratch:
        trees = Path(scratch, "torchgen"), Path(scratch, "opforge")
        generate(pytorch, Generator(TORCHGEN), trees[0])
        generate(pytorch, Generator(), trees[1])
        print(f"{'torchgen, opforge, ratio':42}{'CPU seconds':^23}  {'peak MB':^23}  {'object MB':^23}")
        totals = {}
        for family in FAMILIES:
            for shard in sorted(trees[0].glob(f"ATen/{family}_*.cpp")):
                if shard.match(options.only):
                    # The two sides take turns, so a change in the machine's speed falls on both.
                    costs = [measure(command, tree, shard.name) for tree in trees]
                    print(row(shard.name, *costs), flush=True)
                    for name in (family, "all"):
                        totals[name] = [a + b for a, b in zip(totals.get(name, [Cost()] * 2), costs)]
    print()
    for name in (*FAMILIES, "all"):
        if name in totals:
            print(row(name, *totals[name]))


if __name__ == "__main__":
    main()
