"""Writes calls as an OCaml program, knowing only ops.mli and PyTorch's own schemas."""

import json
import re

import torch
from safetensors.torch import load_file, save_file
from torch.utils._pytree import tree_leaves, tree_map

from tests.bind.programs import manifest

PORTABLE = {torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64}
PORTABLE |= {torch.float16, torch.bfloat16, torch.float32, torch.float64, torch.complex64}


def is_portable(values, also=()):
    """Whether a safetensors file can carry all the tensors."""
    tensors = [leaf for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor)]
    return all(
        each.layout == torch.strided and each.is_cpu and each.dtype in {*PORTABLE, *also} for each in tensors
    )


def as_loaded(call):
    """The call with the tensors that OCaml will see."""

    def plain(leaf):
        if not isinstance(leaf, torch.Tensor) or leaf.is_quantized:
            return leaf
        return leaf.resolve_conj().resolve_neg().clone(memory_format=torch.contiguous_format)

    return call._replace(given=tree_map(plain, call.given))


class Program:
    def __init__(self, project):
        self._names = manifest(project)
        declarations = re.findall(
            r"^val (\S+) :(.*?)\n(?:\(\*\*|\[@@)", (project / "src/ops.mli").read_text(), re.M | re.S
        )
        self._types = {
            name: [" ".join(part.split()) for part in type.split("->")] for name, type in declarations
        }
        self._tensors = {}
        self._lines = ["open Aten", "open Report"]

    def add(self, call):
        name = self._names[call.name]["ocaml"]
        *parameters, result = self._types[name.removeprefix("Ops.")]
        labelled = dict(part.lstrip("?").split(":") for part in parameters if ":" in part)
        unlabelled = [part for part in parameters if ":" not in part]
        words = [name]
        for argument in call.op._schema.arguments:
            value = call.given.get(argument.name)
            label = next(
                (each for each in (argument.name.lower(), f"{argument.name}_") if each in labelled), None
            )
            if value is None and str(argument.type) == "Tensor":
                return False
            if label is None:
                words.append(self._literal(unlabelled.pop(0), value))
            elif value is not None:
                words.append(f"~{label}:{self._literal(labelled[label], value)}")
            elif argument.name in call.given and argument.default_value is not None:
                return False
        types = [] if result == "unit" else result.split(" * ")
        variables = ", ".join(f"r{index}" for index in range(len(types)))
        shown = [
            f"{type.lower().replace('.t', '').replace(' ', '_')}_ r{index}"
            for index, type in enumerate(types)
        ]
        body = f"let ({variables}) = {' '.join(words + ['()'] * len(unlabelled))} in [{'; '.join(shown)}]"
        self._lines.append(f"let () = case (fun () -> {body})")
        return True

    def write(self, folder):
        (folder / "calls.ml").write_text("\n".join([*self._lines, "let () = finish ()\n"]))
        save_file(self._tensors, folder / "inputs.safetensors")

    def _literal(self, type, value):
        if type.endswith(" list"):
            return f"[{'; '.join(self._literal(type.removesuffix(' list'), item) for item in value)}]"
        if type.endswith(" option"):
            return "None" if value is None else f"(Some {self._literal(type.removesuffix(' option'), value)})"
        return f"({self._single(type, value)})"

    def _single(self, type, value):
        if type == "Tensor.t" and value.is_quantized:
            parts = f"~scale:{value.q_scale()} ~zero_point:{value.q_zero_point()}"
            return f"Ops._make_per_tensor_quantized_tensor {parts} {self._literal(type, value.int_repr())}"
        if type == "Tensor.t":
            self._tensors[str(len(self._tensors))] = value.clone()
            return f"input {len(self._tensors) - 1}"
        if type == "Storage.t":
            return f"Storage.of_tensor {self._literal('Tensor.t', torch.empty(0).set_(value))}"
        if type == "Scalar.t" and isinstance(value, complex):
            return f"Scalar.Complex {{ re = {value.real}; im = {value.imag} }}"
        if type == "Scalar.t":
            kind = value.__class__.__name__
            return f"Scalar.{kind.capitalize()} {self._literal(kind, value)}"
        if type in ("Dtype.t", "Layout.t", "Memory_format.t", "Device.t"):
            return type[:-1] + str(value).removeprefix("torch.").removesuffix("_format").capitalize()
        return {
            "Generator.t": lambda: f"Generator.create {value.initial_seed()}",
            "Stream.t": lambda: "Stream.default Device.Cpu",
            "Reduction.t": lambda: f"Reduction.{['None', 'Mean', 'Sum'][value]}",
            "float": lambda: f'float_of_string "{float(value).hex()}"',
            "int": lambda: str(max(-(2**62), min(value, 2**62 - 1))),
            "bool": lambda: json.dumps(bool(value)),
            "string": lambda: json.dumps(value),
        }[type]()


def read_outcomes(output, folder):
    """For each call, the results as a list, or the error."""
    tensors = load_file(folder / "outputs.safetensors")
    readers = {
        "tensor": tensors.get,
        "float": float.fromhex,
        "complex": lambda parts: complex(*map(float.fromhex, parts)),
        "error": lambda text: RuntimeError(bytes.fromhex(text).decode()),
    }

    def read(tagged):
        ((tag, value),) = tagged.items()
        return readers[tag](value)

    return [json.loads(line, object_hook=read) for line in output.splitlines()]
