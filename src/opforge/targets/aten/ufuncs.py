"""The CPU and CUDA kernels of ufuncs, which loop a scalar function over each dtype."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from opforge.emit.files import File
from opforge.lowering.cpp.kernels import impl_function_head, meta_class, structured_class
from opforge.lowering.cpp.prototypes import Parameter
from opforge.lowering.cpp.text import comma_list, function
from opforge.model.groups import Group
from opforge.model.types import SCALAR, TENSOR, Argument
from opforge.model.ufunc import expand_dtypes
from opforge.targets.aten.build import Build
from opforge.targets.aten.native_headers import export_macro

# Each CUDA functor, with the tensor that it takes as a constant: a CPU scalar needs no GPU copy.
_FUNCTORS = {"CUDAFunctorOnOther": 0, "CUDAFunctorOnSelf": 1, "CUDAFunctor": None}


def files(build: Build) -> Iterator[File]:
    for group in build.model.groups:
        if not group.out.ufunc_inner_loop:
            continue
        ufunc = _Ufunc(build, group)
        if "CPU" in build.config.keys:
            yield File(f"UfuncCPU_{ufunc.name}.cpp", ufunc.cpu_source)
            yield File(f"UfuncCPUKernel_{ufunc.name}.cpp", ufunc.cpu_kernel_source, "cpu_vec_")
        if "CUDA" in build.config.keys:
            yield File(f"UfuncCUDA_{ufunc.name}.cu", ufunc.cuda_source, "cuda_")


class _Ufunc:
    def __init__(self, build: Build, group: Group) -> None:
        self._build = build
        self._group = group
        self.name = group.functional.schema.stem
        self._arguments = group.functional.schema.arguments
        self._tensors = group.functional.schema.signature.tensors
        constants = [argument for argument in self._arguments if argument.type is not TENSOR]
        self._constants = build.lowering.dialect(group.out, "structured", False).parameters(constants)

    def cpu_source(self) -> str:
        call = f"{self.name}_stub({self._with_constants('device_type(), *this')});"
        definitions = f"{self._stub()}DEFINE_DISPATCH({self.name}_stub);\n\n{self._impl('CPU', call)}"
        return self._render("UfuncCPU.cpp", "CPU", native_definitions=definitions)

    def cpu_kernel_source(self) -> str:
        vectorised = self._functions("CPUVector", "Generic")
        cases = {
            dtype: self._cpu_loop(scalar, vectorised.get(dtype))
            for dtype, scalar in self._functions("CPUScalar", "ScalarOnly", "Generic").items()
        }
        kernel = f"namespace {{\n\n{self._kernel(f'{self.name}_stub', cases)}\n}} // namespace\n"
        definitions = f"{kernel}\n{self._stub()}{self._registration()}"
        return self._build.render("UfuncCPUKernel.cpp", name=self.name, native_definitions=definitions)

    def cuda_source(self) -> str:
        loops, generic = self._group.out.ufunc_inner_loop or {}, self._functions("ScalarOnly", "Generic")
        definitions, functors = [], {}
        for kind, constant in _FUNCTORS.items():
            if kind in loops:
                functors[kind] = self._functions(kind)
            elif generic and (constant is None or len(self._tensors) == 2):
                scalar = next(iter(generic.values()))
                functors[kind] = dict.fromkeys(generic, f"{kind}_{scalar}")
                definitions.append(self._cuda_functor(f"{kind}_{scalar}", scalar, constant))
        cases = {dtype: self._cuda_launch(dtype, functors) for dtype in functors.get("CUDAFunctor", ())}
        kernel = self._kernel(self._group.out.kernels["CUDA"].name, cases)
        impl = self._impl("CUDA", f"{self.name}_kernel({self._with_constants('*this')});")
        return self._render(
            "UfuncCUDA.cu",
            "CUDA",
            name=self.name,
            cuda_headers=f"#include <ATen/native/{'hip' if self._build.config.rocm else 'cuda'}/Loops.cuh>",
            native_definitions="\n".join([*definitions, self._stub(), kernel + self._registration(), impl]),
        )

    def _functions(self, *kinds: str) -> dict[str, str]:
        """The function for each dtype, from the first of these kinds of loop that covers it."""
        loops, found = self._group.out.ufunc_inner_loop or {}, dict[str, str]()
        for loop in filter(None, map(loops.get, kinds)):
            for dtype in expand_dtypes(loop.dtypes):
                found.setdefault(dtype, loop.function)
        return found

    def _render(self, template: str, key: str, **values: str) -> str:
        build, kernel = self._build, self._group.out.kernels[key]
        export = export_macro(key, kernel, True, build.release)
        return build.render(
            template,
            meta_declaration=meta_class(self._group, build.lowering),
            native_declaration=structured_class(self._group, kernel, build.lowering, export),
            **values,
        )

    def _with_constants(self, first: str, part: str = "name") -> str:
        return comma_list(first, *(getattr(constant, part) for constant in self._constants))

    def _stub(self) -> str:
        return (
            f"using {self.name}_fn = void (*)({self._with_constants('TensorIteratorBase&', 'type')});\n"
            f"DECLARE_DISPATCH({self.name}_fn, {self.name}_stub)\n"
        )

    def _registration(self) -> str:
        return f"REGISTER_DISPATCH({self.name}_stub, &{self.name}_kernel)\n"

    def _impl(self, key: str, statement: str) -> str:
        head = impl_function_head(self._group, self._group.out.kernels[key], self._build.lowering)
        return function(head, [statement])

    def _kernel(self, label: str, cases: Mapping[str, Sequence[str]]) -> str:
        body = "".join(
            function(f"AT_DISPATCH_CASE(at::ScalarType::{dtype}, [&]", lines).rstrip() + ")\n"
            for dtype, lines in cases.items()
        )
        switch = f'AT_DISPATCH_SWITCH(iter.common_dtype(), "{label}",\n{body.rstrip()}'.replace("\n", "\n  ")
        head = f"void {self.name}_kernel({self._with_constants('TensorIteratorBase& iter', 'definition')})"
        return function(head, [switch, ");"])

    def _cpu_loop(self, scalar: str, vectorised: str | None) -> list[str]:
        def lambda_for(callee: str, type: str, suffix: str) -> str:
            parameters = ", ".join(f"{type} {tensor.name}" for tensor in self._tensors)
            arguments = ", ".join(
                f"_{a.name}{suffix}" if a.type is SCALAR else a.name for a in self._arguments
            )
            return f"    [=]({parameters}) {{ return ufunc::{callee}({arguments}); }}"

        scalars = [argument.name for argument in self._arguments if argument.type is SCALAR]
        lines = [f"const auto _{name}_value = {name}.to<scalar_t>();" for name in scalars]
        one_by_one = lambda_for(scalar, "scalar_t", "_value")
        if vectorised is None:
            return [*lines, "cpu_kernel(iter,", f"{one_by_one});"]
        vector = "at::vec::Vectorized<scalar_t>"
        lines += [f"const {vector} _{name}_lanes(_{name}_value);" for name in scalars]
        return [
            *lines,
            "cpu_kernel_vec(iter,",
            f"{one_by_one},",
            f"{lambda_for(vectorised, vector, '_lanes')});",
        ]

    def _held_by_functor(self, constant: int | None) -> list[Argument]:
        held = None if constant is None else self._tensors[constant]
        return [argument for argument in self._arguments if argument.type is not TENSOR or argument is held]

    def _cuda_functor(self, name: str, scalar: str, constant: int | None) -> str:
        held = self._held_by_functor(constant)
        plain = {parameter.name: parameter.type for parameter in self._constants}
        fields = [
            Parameter(a.name, "opmath_t" if a.type in (TENSOR, SCALAR) else plain[a.name]) for a in held
        ]
        parameters = ", ".join(f"scalar_t {a.name}" for a in self._arguments if a not in held)
        arguments = ", ".join(
            a.name if a in held else f"static_cast<opmath_t>({a.name})" for a in self._arguments
        )
        members = [
            "using opmath_t = at::opmath_type<scalar_t>;",
            *(f"{field.definition};" for field in fields),
            function(
                f"__device__ scalar_t operator()({parameters}) const",
                [f"return ufunc::{scalar}({arguments});"],
            ).rstrip(),
        ]
        return function(f"template <typename scalar_t>\nstruct {name}", members).rstrip() + ";\n"

    def _cuda_launch(self, dtype: str, functors: Mapping[str, Mapping[str, str]]) -> list[str]:
        lines = ["using opmath_t [[maybe_unused]] = at::opmath_type<scalar_t>;"]
        for kind, by_dtype in functors.items():
            if dtype not in by_dtype:
                continue
            constant = _FUNCTORS[kind]
            # The iterator's operand 0 is the output.
            operand = None if constant is None else constant + 1
            spellings = {TENSOR: f"iter.scalar_value<opmath_t>({operand})", SCALAR: "{}.to<opmath_t>()"}
            values = ", ".join(
                spellings.get(a.type, "{}").format(a.name) for a in self._held_by_functor(constant)
            )
            functor = f"{by_dtype[dtype]}<scalar_t>{{{values}}}"
            if operand is None:
                lines.append(f"gpu_kernel(iter, ({functor}));")
            else:
                steps = [
                    f"const auto functor = ({functor});",
                    f"iter.remove_operand({operand});",
                    "return gpu_kernel(iter, functor);",
                ]
                lines.append(function(f"if (iter.is_cpu_scalar({operand}))", steps).rstrip())
        return lines
