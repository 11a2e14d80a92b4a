"""Times `opforge autograd` beside PyTorch's own generator, on PyTorch 2.13.

python -m benchmarks.autograd_speed [--rounds N]

Each writes every file into an empty folder. In each round the reference runs once and opforge three
times, and the medians count. opforge works in two processes: the memory is that of the larger.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

from harness.autograd.trees import opforge_command
from harness.cost import measured
from harness.pytorch import REPOSITORY, run

VERSION = "2.13.0"


def timed(command_for) -> tuple[float, float, float]:
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        cost = measured(command_for(Path(folder, "out")))
        return time.perf_counter() - started, cost.seconds, cost.peak_megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    torchgen = Path(run([str(REPOSITORY / "tools/release"), VERSION]).strip()) / "torchgen"
    # Both run from bytecode, as they do when installed.
    run([sys.executable, "-m", "compileall", "-q", str(torchgen), str(REPOSITORY / "src")])

    theirs, ours = [], []
    for _ in range(rounds):
        theirs.append(timed(lambda out: [str(REPOSITORY / "tools/autograd-reference"), VERSION, str(out)]))
        ours += [timed(lambda out: opforge_command(torchgen / "packaged", out)) for _ in range(3)]
    print(f"{'':14}{'reference':>10}{'opforge':>10}{'ratio':>8}")
    for name, *runs in zip(("wall seconds", "CPU seconds", "peak MB"), zip(*theirs), zip(*ours)):
        a, b = map(statistics.median, runs)
        print(f"{name:14}{a:10.2f}{b:10.2f}{a / b:8.1f}")


if __name__ == "__main__":
    main()
