"""What a call of a custom operator costs, beside the same kernel registered by hand.

python benchmarks/library_call.py [--work DIR]

The kernels touch one element, so nearly all the time is the call's. Each figure is a median over
many pairs of short runs. It fails if a call costs more than 5% over its twin.
"""

import argparse
import importlib
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median

import torch

# The two namespaces are of one length, so that copying a name costs the same.
OPERATORS = """
- func: by_tool::plain(Tensor self, float factor) -> Tensor
  dispatch: {"CPU, Meta": plain}
- func: by_tool::structured(Tensor self, float factor) -> Tensor
  structured_delegate: structured.out
- func: by_tool::structured.out(Tensor self, float factor, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch: {CPU: structured}
- func: by_tool::mutating(Tensor! self, float factor) -> ()
  dispatch: {CPU: mutating}
- func: by_tool::view(Tensor(a) self, float factor) -> Tensor(a)
  dispatch: {CompositeExplicitAutograd: view}
"""
CALLS, ROUNDS, LIMIT = 300, 500, 1.05
HERE = Path(__file__).parent


def from_python(operator, tensor):
    for _ in range(CALLS):
        operator(tensor, 1.0)


def nanoseconds(run):
    started = time.process_time_ns()
    run()
    return (time.process_time_ns() - started) / CALLS


def compare(theirs, ours, rounds=ROUNDS):
    """The median time by hand, and the median ratio of two runs that are next to each other in time."""
    pairs = []
    for _ in range(rounds):
        pairs.append((nanoseconds(theirs), nanoseconds(ours)))
        pairs.append((nanoseconds(ours), nanoseconds(theirs))[::-1])
    return median(first for first, _ in pairs), median(second / first for first, second in pairs)


def measurements(generated):
    for mode in torch.enable_grad, torch.inference_mode:
        with mode():
            tensor = torch.ones(1)
            for name in generated.__all__:
                twins = getattr(torch.ops.by_hand, name), getattr(generated, name)
                loop = getattr(torch.ops.from_cpp, name)
                for caller, runs in (
                    ("Python", [partial(from_python, operator, tensor) for operator in twins]),
                    ("C++", [partial(loop, by_hand, tensor, CALLS) for by_hand in (True, False)]),
                ):
                    yield f"{name}, from {caller}, {mode.__name__}", *compare(*runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--work", type=Path, default=HERE.parent / "build/library-call", help="keeps the objects"
    )
    work = parser.parse_args().work
    work.mkdir(parents=True, exist_ok=True)
    (work / "ops.yaml").write_text(OPERATORS)
    build = ["build", work / "ops.yaml", HERE / "library_call.cpp", "-o", work]
    subprocess.run([sys.executable, "-m", "opforge", *build], check=True)
    sys.path.insert(0, str(work))

    print(f"{'nanoseconds per call':44}{'by hand':>9}{'opforge':>9}")
    worst = 0
    for label, theirs, ratio in measurements(importlib.import_module("by_tool")):
        print(f"{label:44}{theirs:9.0f}{theirs * ratio:9.0f}{ratio - 1:+8.1%}")
        worst = max(worst, ratio)
    return worst > LIMIT


if __name__ == "__main__":
    sys.exit(main())
