"""Times one add of two tensors of four floats from C++, OCaml and Python.

Exits with 1 unless OCaml is faster than Python, and within 1.4 times C++.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

SOURCES = Path(__file__).with_suffix("")
MOST_OVER_CPP = 1.4
CALLS, BATCHES = 20_000, 15


def build(folder: Path) -> dict[str, list[str | Path]]:
    shutil.copytree(SOURCES, folder, dirs_exist_ok=True)
    bind = [sys.executable, "-m", "opforge", "bind", "ocaml", "-o", folder / "aten", "--ops", "add.Tensor"]
    subprocess.run(bind, check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["dune", "build", "--root", ".", "./add.exe"], cwd=folder, check=True)
    torch = (folder / "aten/libtorch.path").read_text().strip()
    flags = ["-std=c++20", "-O2", f"-I{torch}/include", f"-L{torch}/lib", f"-Wl,-rpath,{torch}/lib"]
    subprocess.run(
        ["c++", "add.cpp", *flags, "-ltorch_cpu", "-lc10", "-o", "add_cpp"], cwd=folder, check=True
    )
    return {
        "C++": [folder / "add_cpp"],
        "OCaml": [folder / "_build/default/add.exe"],
        "Python": [sys.executable, folder / "add.py"],
    }


def fastest_batch(command: list[str | Path]) -> float:
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    output = subprocess.check_output([*command, str(CALLS), str(BATCHES)], env=environment)
    return min(map(float, output.split()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build-dir", type=Path, default=Path("build/ocaml_call"), help="kept between runs")
    parser.add_argument("--rounds", type=int, default=5, help="how often the three take turns")
    options = parser.parse_args()

    commands = build(options.build_dir.resolve())
    rounds = [
        {name: fastest_batch(command) for name, command in commands.items()} for _ in range(options.rounds)
    ]
    best = {name: min(times[name] for times in rounds) for name in commands}
    for name, nanoseconds in best.items():
        print(f"{name:<7}{nanoseconds:7.0f} ns  {nanoseconds / best['C++']:.2f} x C++")
    return int(best["OCaml"] >= best["Python"] or best["OCaml"] > MOST_OVER_CPP * best["C++"])


if __name__ == "__main__":
    sys.exit(main())
