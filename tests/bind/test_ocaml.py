"""The OCaml runtime and the examples."""

import json
import random
import re
import shutil
import struct
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load, load_file, save

from tests.bind.programs import run

HERE = Path(__file__).parent
CHECKS = re.findall(r'^  check "([^"]+)"', (HERE / "ocaml/runtime.ml").read_text(), re.M)
pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit:DeprecationWarning")
TINY_HEAP = {"OCAMLRUNPARAM": "s=256"}


class Values(torch.nn.Module):
    def forward(
        self, x: torch.Tensor, pair: tuple[int, float], terms: list[int], mode: str, bias: int | None
    ):
        if mode == "fail":
            raise ValueError("as asked")
        return x * pair[0] + pair[1], pair[0] + sum(terms), pair[1] * 2, self.training, mode + "!", [x], bias


class Dictionary(torch.nn.Module):
    def forward(self, x):
        return {"x": x}


@pytest.fixture(scope="module")
def programs(bindings, tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    shutil.copytree(HERE / "ocaml", folder, dirs_exist_ok=True)
    built = bindings.build(folder)
    torch.jit.save(torch.jit.script(Values()), built / "values.pt")
    torch.jit.save(torch.jit.script(Dictionary()), built / "dictionary.pt")
    return built


@pytest.fixture(scope="module")
def runtime_lines(programs):
    return run("./runtime.exe", cwd=programs, env=TINY_HEAP).stdout.splitlines()


@pytest.mark.parametrize("name", CHECKS)
def test_runtime(runtime_lines, name):
    assert [line for line in runtime_lines if re.match(f"(ok {name}$|FAILED {name}:)", line)] == [
        f"ok {name}"
    ]


def test_printing_and_cuda_agree_with_python(runtime_lines):
    assert "float32[1] [0.5]" in runtime_lines
    cudnn = torch.cuda.is_available() and torch.backends.cudnn.is_available()
    assert f"cuda {torch.cuda.device_count()} {str(cudnn).lower()}" in runtime_lines


def test_every_function_of_the_runtime_is_tested(bindings):
    sources = "".join(path.read_text() for path in [*HERE.glob("ocaml/*.ml")])
    for interface in bindings.folder.glob("src/*.mli"):
        if interface.stem != "ops":
            for name in re.findall(r"^val (\w+)", interface.read_text(), re.M):
                assert re.search(rf"\b{interface.stem.capitalize()}\.{name}\b", sources), name


def test_exit_is_clean_when_the_runtime_frees_its_heap(programs):
    result = run("./runtime.exe", cwd=programs, env={"OCAMLRUNPARAM": "c=1"})
    assert result.stdout.count("ok ") == len(CHECKS)


def test_nothing_leaks(programs):
    environment = TINY_HEAP | {"LSAN_OPTIONS": f"suppressions='{HERE}/ocaml/leaks/known.txt'"}
    result = run("leaks/runtime.exe", cwd=programs, env=environment)
    assert result.stdout.count("ok ") == len(CHECKS)
    assert (
        "LeakSanitizer" in run("leaks/runtime.exe", "leak", cwd=programs, env=environment, status=23).stderr
    )


@pytest.mark.parametrize("loop", ["results", "outs", "copies", "sparse"])
def test_temporaries_of_4_mb_are_freed_in_time(programs, loop):
    assert int(run(programs / "memory.exe", loop).stdout) < 300


def test_only_long_calls_release_the_runtime_lock(programs):
    releases = dict(map(str.split, run("lock/releases.exe", cwd=programs).stdout.splitlines()))
    long_calls = ["backward", "gradients", "step", "save", "load_into", "script", "large"]
    assert releases == dict.fromkeys(long_calls, "1") | {"load": "2", "small": "0"}


OPTIMIZERS = {
    "sgd": (torch.optim.SGD, {}),
    "sgd_dampened": (torch.optim.SGD, {"momentum": 0.8, "dampening": 0.3, "weight_decay": 0.2}),
    "sgd_nesterov": (torch.optim.SGD, {"momentum": 0.8, "nesterov": True}),
    "adam": (torch.optim.Adam, {}),
    "adam_tuned": (
        torch.optim.Adam,
        {"betas": (0.7, 0.1), "eps": 0.01, "weight_decay": 0.2, "amsgrad": True},
    ),
    "rmsprop": (torch.optim.RMSprop, {}),
    "rmsprop_tuned": (
        torch.optim.RMSprop,
        {"alpha": 0.7, "eps": 0.01, "weight_decay": 0.2, "momentum": 0.3, "centered": True},
    ),
}


def test_optimizers_follow_pythons(programs, tmp_path):
    run(programs / "files.exe", "optimize", tmp_path / "ends", env=TINY_HEAP)
    expected = {}
    for name, (kind, settings) in OPTIMIZERS.items():
        x, y = torch.tensor([1.0, -2.0], requires_grad=True), torch.tensor([3.0], requires_grad=True)
        optimizer = kind([x], lr=0.1, **settings)
        group = optimizer.param_groups[0]
        for step in range(1, 7):
            if step == 4:
                group["params"].append(y)
                group |= {"lr": 0.02, "momentum": 0.5, "betas": (0.5, group.get("betas", [0])[-1])}
                if kind is torch.optim.RMSprop:
                    optimizer.state[x].setdefault("momentum_buffer", torch.zeros(2))
            optimizer.zero_grad()
            (x - y).square().sum().backward()
            optimizer.step()
        expected[name] = torch.cat([x, y]).detach()
    torch.testing.assert_close(load_file(tmp_path / "ends"), expected)


def copy_through_ocaml(programs, folder, files):
    """For each file, the bytes that OCaml saved after loading it, or its message."""
    for index, data in enumerate(files):
        (folder / str(index)).write_bytes(data)
    lines = run(programs / "files.exe", "copy", *range(len(files)), cwd=folder).stdout.splitlines()
    assert len(lines) == len(files)
    return [
        (folder / f"{at}.copy").read_bytes() if line == "copied" else line for at, line in enumerate(lines)
    ]


def contents(data):
    return {
        name: (
            tensor.dtype,
            tensor.shape,
            tensor.flatten().view(torch.uint8).tolist() if tensor.numel() else [],
        )
        for name, tensor in load(data).items()
    }


def by_hand(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header, indent=1).encode()
    return struct.pack("<Q", len(text)) + text + data


def entry(shape=(1,), offsets=(0, 1), dtype="U8"):
    return {"data_offsets": offsets, "shape": shape, "dtype": dtype}


def test_python_and_ocaml_read_each_others_files(programs, tmp_path):
    names = (
        "bool uint8 uint16 uint32 uint64 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64"
    )
    names += " float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz"
    odd_name = 'a "b"\\\n\té€😀/'
    files = [
        save({name: torch.arange(3).to(getattr(torch, name)) for name in names.split()}),
        save({odd_name: torch.tensor(1.5), "": torch.zeros(0, 2)}, metadata={"note": odd_name}),
        save({}),
        by_hand({odd_name: entry(offsets=(1, 2)), "first": entry(), "__metadata__": None}, b"xy"),
    ]
    assert list(map(contents, copy_through_ocaml(programs, tmp_path, files))) == list(map(contents, files))


DAMAGED = [
    (b"", "not a safetensors file"),
    (b"PK\x03\x04" + bytes(range(60)), "not a safetensors file"),
    (by_hand(b"{} x"), "expected the end"),
    (by_hand(b'{"a":' + b"[" * 100_000), "expected {"),
    (by_hand(b'{"\xff":1}'), "not UTF-8"),
    (by_hand(b'{"\\ud800":1}'), "surrogate"),
    (by_hand({"a": entry(shape=[-1])}), "a count"),
    (by_hand({"a": entry(shape=[2**62, 2**62], offsets=(0, 0))}), "do not fit"),
    (by_hand({"a": entry(shape=[2**40], offsets=(0, 2**40))}), "but there are 0"),
    (by_hand({"a": entry(dtype="F7")}, b"x"), "'F7' is not supported"),
    (by_hand({"a": {"dtype": "U8"}}), "lacks"),
    (by_hand({"a": entry(), "b": entry()}, b"x"), "overlaps"),
    (
        by_hand(json.dumps({"a": entry(), "b": entry(offsets=(1, 2))}).replace('"b"', '"a"').encode(), b"xy"),
        "two",
    ),
]


def test_a_damaged_file_raises_with_its_name_and_cause(programs, tmp_path):
    messages = copy_through_ocaml(programs, tmp_path, [data for data, _ in DAMAGED])
    for index, (message, (_, cause)) in enumerate(zip(messages, DAMAGED)):
        assert message.startswith(f"{index}: ") and cause in message


def test_a_file_with_one_byte_changed_is_refused_or_read_as_python_reads_it(programs, tmp_path):
    whole = save({"weight": torch.arange(6.0).reshape(2, 3), "bias": torch.arange(3)}, metadata={"a": "b"})
    choose = random.Random(0)
    files = [whole[:cut] for cut in range(len(whole))]
    for at in choose.choices(range(len(whole)), k=500):
        files.append(whole[:at] + bytes([choose.choice(b'\0 "\\,:129[]{}u\xff')]) + whole[at + 1 :])
    copies = copy_through_ocaml(programs, tmp_path, files)
    accepted = [(data, copy) for data, copy in zip(files, copies) if isinstance(copy, bytes)]
    assert 50 < len(accepted) < 300
    for data, copy in accepted:
        assert contents(copy) == contents(data)


def test_examples(bindings, tmp_path):
    ignored = shutil.ignore_patterns("aten", "_build", "*.safetensors", "*.pt")
    shutil.copytree(HERE.parents[1] / "examples/ocaml", tmp_path, dirs_exist_ok=True, ignore=ignored)
    built = bindings.build(tmp_path)
    run(sys.executable, "prepare.py", cwd=tmp_path)
    in_ocaml = float(run(built / "digits.exe", cwd=tmp_path, env=TINY_HEAP).stdout.split()[-1])
    run(built / "script.exe", cwd=tmp_path, env=TINY_HEAP)
    in_python, difference = (
        line.split()[-1] for line in run(sys.executable, "check.py", cwd=tmp_path).stdout.splitlines()
    )
    assert in_ocaml == float(in_python) >= 0.95
    assert float(difference) <= 1e-6
