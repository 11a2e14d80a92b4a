"""The functions that the dispatcher calls, which guard the device and call the user's kernel.

ATen, backends and custom libraries all get theirs from here.
"""

from __future__ import annotations

from collections.abc import Sequence

from opforge.lowering.cpp.conventions import Lowering
from opforge.lowering.cpp.convert import arguments_for, forward, options_of
from opforge.lowering.cpp.kernels import meta_class_name
from opforge.lowering.cpp.prototypes import Prototype
from opforge.lowering.cpp.text import comma_list, function
from opforge.model.dispatch import BACKEND_OF_KEY
from opforge.model.groups import Group, result_indices
from opforge.model.operator import Operator
from opforge.model.registration import NativeAot, Registration, Strategy
from opforge.model.schema import ATEN, Schema
from opforge.model.types import Argument

STRUCTURED_STRATEGIES = frozenset(
    {Strategy.STRUCTURED, Strategy.SHAPES_ONLY, Strategy.VIA_OUT_OPERATOR, Strategy.VIA_OUT_KERNEL}
)


def wrapper_name(schema: Schema) -> str:
    return (
        f"wrapper_{schema.identifier}"
        if schema.namespace == ATEN
        else f"wrapper_{schema.namespace}_{schema.identifier}"
    )


def long_name(schema: Schema) -> str:
    return f"{schema.cpp_name}_{schema.overload_name}" if schema.overload_name else schema.cpp_name


def impl_statement(operator: Operator, kernel: str | None = None) -> str:
    kernel = kernel or f"&{wrapper_name(operator.schema)}"
    return f'opforge::impl(m, "{operator.schema.key}", {kernel});'


class Wrappers:
    """The wrappers of one dispatch key.

    `guards` says whether its kernels run on one of several devices.
    `home` holds the operators' `meta` and `_ops` namespaces.
    """

    def __init__(self, key: str, lowering: Lowering, *, guards: bool, home: str = "at") -> None:
        self._key = key
        self._lowering = lowering
        self._guards = guards
        self._home = home
        # A library has several keys in one file, so each has its template in a namespace of its own.
        self._structured_template = "at::Structured" if home == "at" else "Structured"

    def prototype(self, registration: Registration) -> Prototype:
        """Meta functions take plain integers, so the dispatcher converts for a structured wrapper."""
        return self._lowering.dispatcher(
            registration.operator, registration.strategy not in STRUCTURED_STRATEGIES
        )

    def definition(self, registration: Registration) -> str:
        operator, strategy, _, group, _ = registration
        prototype = self.prototype(registration)
        if strategy is Strategy.KERNEL:
            statements = self._kernel_call(registration, prototype)
        elif strategy is Strategy.UNCHANGED_META:
            message = "Cannot inplace into non-meta tensor with meta tensor argument"
            statements = [f'TORCH_CHECK_NOT_IMPLEMENTED(self.is_meta(), "{message}");', "return self;"]
        elif strategy is Strategy.VIA_FUNCTIONAL:
            assert group
            statements = self._via_functional(operator, group, prototype)
        else:
            assert group
            statements = self._structured(registration, group, prototype)
        return function(prototype.head(wrapper_name(operator.schema)), statements)

    def _kernel_call(self, registration: Registration, prototype: Prototype) -> list[str]:
        operator, _, kernel, _, hook = registration
        assert kernel
        statements = []
        if self._guards:
            schema = operator.schema
            label = f"{schema.overload_name}_{schema.cpp_name}"
            statements += self._device_check(operator, label) + self._device_guard(operator)
        if hook:
            statements += [
                f"if ({prototype.returns} _result; {handles_call(hook, comma_list(prototype.names, '_result'))}) {{",
                "  return _result;\n}",
            ]
        arguments = prototype.names
        if operator.schema.signature.has_symint and not kernel.takes_symint:
            arguments = forward(prototype, self._lowering.dispatcher(operator, symint=False))
        statements.append(f"return {kernel.scope}::{kernel.name}({arguments});")
        return statements

    def _device_check(self, operator: Operator, label: str) -> list[str]:
        """The label ends up in the message about mixed devices, which users search for."""
        tensors = _outs_then_positional(operator)
        if not (operator.device_check and self._guards and tensors):
            return []
        check = f'c10::impl::check_and_update_common_device(_device, {{0}}, "wrapper_{self._key}_{label}", "{{0}}");'
        return ["std::optional<c10::Device> _device;", *[check.format(tensor.name) for tensor in tensors]]

    def _device_guard(self, operator: Operator) -> list[str]:
        signature = operator.schema.signature
        if not operator.device_guard:
            return []
        if signature.options:
            is_cuda = BACKEND_OF_KEY.get(self._key) == "CUDA"
            start_cuda = ["at::globalContext().lazyInitDevice(c10::DeviceType::CUDA);"] * is_cuda
            return [*start_cuda, "const c10::DeviceGuard _guard(c10::device_or_default(device));"]
        tensors = (
            [signature.receiver]
            if signature.receiver in signature.tensors
            else _outs_then_positional(operator)
        )
        return [
            f"const c10::OptionalDeviceGuard _guard(at::device_of({first.name}));"
            for first in tensors[:1]
            if first
        ]

    def _via_functional(self, operator: Operator, group: Group, prototype: Prototype) -> list[str]:
        signature, functional = operator.schema.signature, self._lowering.dispatcher(group.functional)
        given = options_of(signature.outs[0].name) if group.functional.schema.signature.options else None
        arguments = ", ".join(arguments_for(prototype.parameters, functional.parameters, given))
        statements = [f"auto _result = {wrapper_name(group.functional.schema)}({arguments});"]
        count = len(group.functional.schema.returns)
        for argument, index in result_indices(signature):
            copy = "copy_and_resize" if argument.keyword_only else "copy"
            statements.append(f"opforge::{copy}({result_element('_result', index, count)}, {argument.name});")
        results = [
            returned.name
            if (returned := signature.returned_argument(result))
            else result_element("_result", index, count)
            for index, result in enumerate(signature.returns)
        ]
        return statements + return_statement(results)

    def _structured(self, registration: Registration, group: Group, prototype: Prototype) -> list[str]:
        operator, strategy, kernel, _, hook = registration
        schema, lowering, outs = operator.schema, self._lowering, group.out.schema.signature.outs
        if strategy is Strategy.STRUCTURED:
            assert kernel
            base = f"{kernel.scope}::structured_{kernel.name}"
        else:
            base = f"{self._home}::meta::{meta_class_name(group)}"
        written = [argument.name for argument in schema.signature.mutated]
        mode = {"out": "opforge::resize_outputs", "inplace": "opforge::in_place"}.get(schema.kind)
        precomputed = _precomputed_for(strategy, group)
        statements = [
            *self._device_check(operator, long_name(schema)),
            f"{self._structured_template}<{base}, {len(outs)}> _op{f'({comma_list(mode, *written)})' if mode else ''};",
            f"{'const auto _precomputed = ' if precomputed else ''}_op.meta({forward(prototype, lowering.meta(group))});",
        ]
        given = {out.name: f"_op.outputs[{index}]" for index, out in enumerate(outs)}
        given.update((value.name, f"_precomputed.{value.name}") for value in precomputed)
        if strategy is Strategy.STRUCTURED:
            arguments = ", ".join(arguments_for(prototype.parameters, lowering.impl(group).parameters, given))
            call = f"_op.impl({arguments});"
            statements.append(f"if (!({handles_call(hook, arguments)})) {{\n  {call}\n}}" if hook else call)
        elif strategy is not Strategy.SHAPES_ONLY:
            callee = (
                f"{kernel.scope}::{kernel.name}"
                if kernel
                else f"{self._home}::_ops::{group.out.schema.identifier}::call"
            )
            goal = lowering.dispatcher(group.out, symint=kernel is None or kernel.takes_symint)
            statements.append(
                f"{callee}({', '.join(arguments_for(prototype.parameters, goal.parameters, given))});"
            )
        if written:
            return [*statements, "_op.outputs.write_back();", *return_statement(written)]
        return statements + return_statement([f"_op.outputs.take({index})" for index in range(len(outs))])


def _precomputed_for(strategy: Strategy, group: Group) -> Sequence[Argument]:
    """An out operator gets those that can stand for its own arguments, such as a wrapped `dim`."""
    if not group.out.precomputed or strategy is Strategy.SHAPES_ONLY:
        return ()
    if strategy is Strategy.STRUCTURED:
        return group.out.precomputed.values
    types = {argument.name: argument.type for argument in group.out.schema.arguments}
    return [value for value in group.out.precomputed.values if types.get(value.name) is value.type]


def _outs_then_positional(operator: Operator) -> list[Argument]:
    signature = operator.schema.signature
    outs = [out for out in signature.outs if out.type.has_tensor]
    return outs + [tensor for tensor in signature.tensors if not tensor.keyword_only]


def result_element(variable: str, index: int, count: int) -> str:
    return variable if count == 1 else f"std::get<{index}>({variable})"


def return_statement(results: Sequence[str]) -> list[str]:
    if len(results) > 1:
        return [f"return {{{', '.join(results)}}};"]
    return [f"return {result};" for result in results]


def handles_call(hook: NativeAot, arguments: str) -> str:
    """An expression that runs the compiled kernel if it may, and is true if that took the call."""
    allowed = (
        "!at::globalContext().maskUnconditionalNativeAot()"
        if hook.unconditional
        else "at::globalContext().allowNativeAot()"
    )
    stub, device = f"at::native::{hook.name}_aot_stub", f"c10::DeviceType::{hook.key}"
    return f"{allowed} &&\n    {stub}.is_device_supported({device}) &&\n    {stub}({device}, {arguments})"
