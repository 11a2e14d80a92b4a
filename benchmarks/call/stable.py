"""Measures what a call of a stable operator costs, beside the same kernel registered by hand with no guards.

python -m benchmarks.call.stable [--work DIR]

No call needs a gradient. Each figure is the median of paired CPU timings. It fails if a call takes over 1.3 times
as long as the bare one.
"""

import sys
from functools import partial

import torch

from benchmarks.call.library import CALLS, built, compare

# These take a tensor and a float, and benchmarks.call.against builds them too.
OPERATORS = """
- func: by_tool::plain(Tensor self, float factor) -> Tensor
  dispatch: {"CPU, Meta": plain}
- func: by_tool::mutating(Tensor! self, float factor) -> ()
  dispatch: {CPU: mutating}
"""
OTHER_OPERATORS = """
- func: by_tool::derived(Tensor self, float factor) -> Tensor
  dispatch: {"CPU, Meta": plain}
- func: by_tool::registered(Tensor self, float factor) -> Tensor
  dispatch: {"CPU, Meta": plain}
- func: by_tool::three(Tensor! out, Tensor x, Tensor y, float factor) -> ()
  dispatch: {CPU: three}
- func: by_tool::twelve(Tensor! out, Tensor a, Tensor b, Tensor c, Tensor d, Tensor? e,
    int n, int m, float factor, bool flag, *, int[] dims, str mode) -> ()
  dispatch: {CPU: twelve}
- func: by_tool::view(Tensor(a) self, float factor) -> Tensor(a)
  dispatch: {CompositeExplicitAutograd: view}
"""
DERIVATIVES = """
- name: by_tool::derived(Tensor self, float factor) -> Tensor
  language: python
  self: grad * factor
"""
# A title, the mode of the call, and the mode in which its tensors are made.
MODES = [
    ("grad mode", torch.enable_grad, torch.enable_grad),
    ("no_grad", torch.no_grad, torch.enable_grad),
    ("inference", torch.inference_mode, torch.inference_mode),
    ("on weights", torch.inference_mode, torch.enable_grad),
    ("autocast", partial(torch.autocast, "cpu"), torch.enable_grad),
]
# A run must be short, or a busy machine would interrupt most runs of the slower side.
FEWER = 10
LIMIT = 1.3


def from_python(operator, tensor):
    for _ in range(CALLS // FEWER):
        operator(tensor, 1.0)


def with_three(operator, out, x, y):
    for _ in range(CALLS // FEWER):
        operator(out, x, y, 1.0)


def with_twelve(operator, out, a, b, c, d, e):
    for _ in range(CALLS // FEWER):
        operator(out, a, b, c, d, e, 1, 2, 1.0, True, dims=[0, 1], mode="sum")


# A label, the operator, its bare twin, the loop, and the number of tensors.
CASES = [
    ("one new result", "plain", "plain", from_python, 1),
    ("the same, with formulas", "derived", "plain", from_python, 1),
    ("the same, with a backward", "registered", "plain", from_python, 1),
    ("one write", "mutating", "mutating", from_python, 1),
    ("three tensors, one written", "three", "three", with_three, 3),
    ("twelve arguments, one written", "twelve", "twelve", with_twelve, 6),
    ("a view", "view", "view", from_python, 1),
]


def main():
    files = {"ops.yaml": OPERATORS + OTHER_OPERATORS, "derivatives.yaml": DERIVATIVES}
    generated = built(__doc__, "stable", files, "--abi", "stable")
    with generated._library.taking_rules():
        torch.library.register_autograd("by_tool::registered", lambda ctx, grad: (grad, None))

    print(f"{'times the bare call':32}{'bare, ns':>9}" + "".join(f"{title:>12}" for title, _, _ in MODES))
    worst = 0
    for label, name, twin, loop, count in CASES:
        operators, found = (getattr(torch.ops.is_bare, twin), getattr(generated, name)), []
        for _, mode, made_in in MODES:
            with made_in():
                tensors = [torch.ones(1) for _ in range(count)]
            with mode():
                found.append(compare(*(partial(loop, operator, *tensors) for operator in operators)))
        ratios = [ratio for _, ratio in found]
        print(f"{label:32}{found[0][0] * FEWER:9.0f}" + "".join(f"{ratio:12.2f}" for ratio in ratios))
        worst = max(worst, *ratios)
    return worst > LIMIT


if __name__ == "__main__":
    sys.exit(main())
