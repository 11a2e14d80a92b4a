"""Generates ATen, and builds it into a library that takes the place of PyTorch's own code."""

import hashlib
import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from pathlib import Path

from harness.cost import Cost, measured
from harness.pytorch import REPOSITORY, PyTorch, run

NATIVE = Path(__file__).parent / "native"
SHIM = "torch/csrc/inductor/aoti_torch/generated"
OPFORGE = (sys.executable, "-m", "opforge", "gen")
TORCHGEN = (sys.executable, "-m", "torchgen.gen")
# PyTorch's own, as errors.
WARNINGS = ("-Wall", "-Wextra", "-Werror", "-Wno-unused-parameter", "-Wno-missing-field-initializers")
# Only the plain CPU form of a ufunc kernel is built; the table of forms has the wheel's layout.
UFUNC_FLAGS = (
    "-DCPU_CAPABILITY=DEFAULT",
    "-DCPU_CAPABILITY_DEFAULT",
    "-DHAVE_AVX2_CPU_DEFINITION",
    "-DHAVE_AVX512_CPU_DEFINITION",
)
NOT_ON_CPU = re.compile(r"CUDA|XPU|HPU|MTIA|MPS|Everything")
INCLUDE = re.compile(rb'^\s*#\s*include\s*[<"]([^>"]+)', re.M)
# Written beside a result once it is whole.
COST = "cost.json"


@dataclass(frozen=True)
class Generator:
    command: Sequence[str] = OPFORGE
    environment: dict[str, str] = field(default_factory=dict)

    def __call__(self, aten: Path, tree: Path, *flags: str) -> None:
        tree.mkdir(parents=True, exist_ok=True)
        folders = [
            "-d",
            "ATen",
            "--aoti-install-dir",
            SHIM,
            "--headeronly-install-dir",
            "torch/headeronly/core",
        ]
        command = [*self.command, "-s", str(aten), *folders, "--update-aoti-c-shim", *flags]
        run(command, cwd=tree, env=os.environ | self.environment)


def generate(
    pytorch: PyTorch,
    generator: Generator,
    tree: Path,
    families: Collection[str] | None = None,
    flags: Sequence[str] = ("--per-operator-headers",),
) -> None:
    """The headers always hold every operator, since PyTorch's own headers need them."""
    if families is None:
        generator(pytorch.aten, tree, *flags)
        return
    generator(pytorch.aten, tree, *flags, "--generate", "headers")
    with tempfile.TemporaryDirectory() as scratch:
        generator(pytorch.aten_with_only(families, Path(scratch)), tree, *flags, "--generate", "sources")


def defines_any(source: Path) -> bool:
    """With few operators most shards are empty, and each would still cost seconds."""
    text = source.read_text()
    if source.name.startswith("Operators"):
        return "::call(" in text
    return not source.name.startswith("Register") or re.search(r'impl\((m, )?"', text) is not None


def cpu_sources(tree: Path) -> list[str]:
    """The sources that replace code of libtorch_cpu, largest first."""
    patterns = ["Operators_*", "Register*", "CompositeViewCopyKernels", "ViewMetaClasses", "UfuncCPU*"]
    paths = [path for pattern in patterns for path in tree.glob(f"ATen/{pattern}.cpp")]
    paths += [path for device in ("cpu", "aten") for path in tree.glob(f"{SHIM}/c_shim_{device}.cpp")]
    kept = [
        p for p in paths if not NOT_ON_CPU.search(p.name) and p.stem != "RegisterSchema" and defines_any(p)
    ]
    return [str(path.relative_to(tree)) for path in sorted(kept, key=lambda p: (-p.stat().st_size, p))]


def renamed_schemas(tree: Path) -> str:
    """The namespace aten cannot be defined twice, so the schemas load as `generated`."""
    text = (tree / "ATen/RegisterSchema.cpp").read_text()
    (tree / "RegisterSchema.cpp").write_text(text.replace("TORCH_LIBRARY(aten,", "TORCH_LIBRARY(generated,"))
    return "RegisterSchema.cpp"


class Compiler:
    """Compiles the sources of one tree. A result is kept under the digest of all that made it."""

    def __init__(
        self, pytorch: PyTorch, tree: Path, cache: Path, flags: Sequence[str], jobs: int = 1
    ) -> None:
        self.pytorch, self.tree, self.cache, self.jobs = pytorch, tree, cache.resolve(), jobs
        self.command = ["g++", "-I.", f"-I{NATIVE}", *pytorch.compile_flags, *flags]
        self.identity = run(["g++", "--version"]) + pytorch.version
        self.scanned: dict[Path, tuple[bytes, list[Path]]] = {}
        self.cache.mkdir(parents=True, exist_ok=True)

    def scan(self, path: Path) -> tuple[bytes, list[Path]]:
        if path not in self.scanned:
            text = path.read_bytes()
            places = (path.parent, self.tree, NATIVE, self.pytorch.folder / "include")
            candidates = ((place / name.decode() for place in places) for name in INCLUDE.findall(text))
            included = [
                found.resolve() for paths in candidates if (found := next(filter(Path.is_file, paths), None))
            ]
            self.scanned[path] = hashlib.sha256(text).digest(), included
        return self.scanned[path]

    def digest(self, source: str, flags: Sequence[str]) -> str:
        """Includes are followed through PyTorch's headers too, as those include generated ones."""
        pending = [self.tree / source]
        seen: dict[Path, bytes] = {}
        while pending:
            if (path := pending.pop()) not in seen:
                seen[path], included = self.scan(path)
                pending += included
        # Without the repository's own place, so that two checkouts can share a cache.
        recipe = repr((self.identity, self.command, flags, source)).replace(str(REPOSITORY), "").encode()
        return hashlib.sha256(recipe + b"".join(sorted(seen.values()))).hexdigest()[:24]

    def compile(self, source: str, flags: Sequence[str] = (), suffix: str = ".o") -> Path:
        folder = self.cache / self.digest(source, flags)
        result = folder / (Path(source).stem + suffix)
        if not (folder / COST).exists():
            folder.mkdir(exist_ok=True)
            cost = measured([*self.command, *flags, "-c", source, "-o", str(result)], cwd=self.tree)
            (folder / COST).write_text(json.dumps({"version": 1, **asdict(cost)}))
        return result

    def precompile(self, name: str) -> list[str]:
        """The flags with which a source includes that header of harness/native."""
        header = self.compile(str(NATIVE / name), ["-x", "c++-header"], ".h.gch")
        shutil.copy(NATIVE / name, header.parent)
        return ["-include", str(header.with_suffix(""))]

    def compile_all(self, sources: Sequence[str], precompiled: str | None = "common.h") -> list[Path]:
        flags = self.precompile(precompiled) if precompiled else []

        def one(source: str) -> Path:
            return self.compile(source, UFUNC_FLAGS if Path(source).name.startswith("Ufunc") else flags)

        with ThreadPoolExecutor(self.jobs) as pool:
            return list(pool.map(one, sources))

    def link(self, objects: Sequence[Path], library: Path, flags: Sequence[str] = ()) -> Path:
        return link(self.pytorch, objects, library, ["-shared", *flags])


def cost_of(result: Path) -> Cost:
    """What it took to compile a result of `Compiler.compile`."""
    kept = json.loads((result.parent / COST).read_text())
    return Cost(kept["seconds"], kept["peak_megabytes"])


def link(pytorch: PyTorch, objects: Sequence[Path], result: Path, flags: Sequence[str]) -> Path:
    names = [str(path) for path in objects]
    stubs = result.with_suffix(".s")
    stubs.write_text(
        run([sys.executable, str(REPOSITORY / "tools/link-stubs"), str(pytorch.library), *names])
    )
    run(["g++", *flags, *names, str(stubs), *pytorch.link_flags, "-o", str(result)])
    return result
