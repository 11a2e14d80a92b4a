"""Times the generators' seven calls in a configure and a build of PyTorch, before and after `opforge adopt`.

    python benchmarks/adopt_speed.py [CHECKOUT]

The default checkout is that of `tools/pytorch-tree source`. It is only read. PyTorch's generators run
once, and opforge's five times, of which the median counts. Calls run in turn, each from bytecode.
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]
ATEN = "aten/src/ATen"
INPUTS = (
    *("version.txt", "torchgen", "tools", f"{ATEN}/templates", f"{ATEN}/native/*.yaml", "torch/_native"),
    *("torch/csrc/lazy", "torch/csrc/inductor/aoti_torch/generated/*.h"),
)
PARTS = ("headers", "sources", "declarations_yaml")
AUTOGRAD_FLAGS = (
    f"--native-functions-path {ATEN}/native/native_functions.yaml --tags-path {ATEN}/native/tags.yaml "
    "--force_schema_registration --gen_lazy_ts_backend --per_operator_headers"
)


def copy_inputs(checkout, root):
    for path in (path for pattern in INPUTS for path in checkout.glob(pattern)):
        place = root / path.relative_to(checkout)
        place.parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if path.is_dir() else shutil.copy)(path, place)


def adopted_commands(build):
    """The very commands that an adopted build has."""
    script = build / "commands.cmake"
    script.write_text(
        "cmake_minimum_required(VERSION 3.18)\n"
        # A script has no targets for the launcher to be put on.
        "set_property(GLOBAL PROPERTY OPFORGE_LAUNCHER done)\n"
        f'include("{ROOT}/src/opforge/adoption/build.cmake")\n'
        f'opforge_commands("{sys.executable}" "{Path(yaml.__file__).parents[1]}")\n'
        'message("${OPFORGE_GEN}\\n${OPFORGE_AUTOGRAD}")\n'
    )
    printed = subprocess.run(
        ["cmake", "-P", script], cwd=build, capture_output=True, text=True, check=True
    ).stderr
    return [line.split(";") for line in printed.splitlines()]


def seconds(commands, root):
    """Wall, then CPU."""
    started, before = time.perf_counter(), os.times()
    for command in commands:
        subprocess.run(command, cwd=root, check=True, stdout=subprocess.DEVNULL)
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return time.perf_counter() - started, cpu


def one_build(checkout, is_adopted):
    """The times of a first configure and build, and of the build after an edit to one operator."""
    with tempfile.TemporaryDirectory() as folder:
        root, out = Path(folder), f"{folder}/build/{ATEN}"
        copy_inputs(checkout, root)
        os.makedirs(out)
        if is_adopted:
            gen, autograd = adopted_commands(root / "build")
        else:
            gen, autograd = (
                [sys.executable, "-m", "torchgen.gen"],
                [sys.executable, "tools/setup_helpers/generate_code.py"],
            )
        compiled = ROOT / "src" if is_adopted else root
        subprocess.run([sys.executable, "-m", "compileall", "-qq", compiled], check=False)
        os.sync()
        gen += ["--source-path", ATEN, "--install_dir", out, "--per-operator-headers"]
        calls = [
            [*gen, "--generate", part, "--output-dependencies", f"{out}/generated_{part}.cmake"]
            for part in PARTS
        ]
        build = [*calls, [*autograd, *AUTOGRAD_FLAGS.split()]]
        first = seconds([*([*call, "--dry-run"] for call in calls), *build], root)

        for path in root / ATEN / "native/native_functions.yaml", root / "tools/autograd/derivatives.yaml":
            text, count = re.subn(
                r"(hardshrink(\.out)?\(Tensor self, Scalar lambd=)0.5", r"\g<1>0.25", path.read_text()
            )
            assert count
            path.write_text(text)
        return *first, *seconds(build, root)


def main(arguments):
    checkout = (
        arguments[0]
        if arguments
        else subprocess.check_output([ROOT / "tools/pytorch-tree", "source"], text=True)
    )
    checkout = Path(checkout.strip()).resolve()
    theirs = one_build(checkout, False)
    ours = [statistics.median(times) for times in zip(*(one_build(checkout, True) for _ in range(5)))]
    print(f"{'':32}{'PyTorch':>10}{'opforge':>10}{'ratio':>8}")
    names = (
        f"{run}, {clock}"
        for run in ("configure and build", "build after an edit")
        for clock in ("wall", "CPU")
    )
    for name, their_time, our_time in zip(names, theirs, ours):
        print(f"{name:32}{their_time:8.2f} s{our_time:8.2f} s{their_time / our_time:8.1f}")


if __name__ == "__main__":
    main(sys.argv[1:])
