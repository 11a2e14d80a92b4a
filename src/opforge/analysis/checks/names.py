"""Checks that no two operators or kernels have one name, in the file or in C++."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache

from opforge.diagnostics import Diagnostics, Span
from opforge.model.dispatch import Kernel
from opforge.model.operator import Operator
from opforge.model.schema import ATEN, Signature
from opforge.model.types import Argument, Type
from opforge.releases.profiles import Release

_OTHER = "the other is here"


def report_repeated(operator: Operator, first: Operator, diagnostics: Diagnostics) -> None:
    message = f"'{operator.schema.key}' is declared twice"
    help = "give each overload a name of its own"
    diagnostics.error(operator.origin.name(), message, help, (first.origin.name(), _OTHER))


def check_cpp_names(operators: list[Operator], tainted: set[str], diagnostics: Diagnostics) -> list[Operator]:
    """The operators that clash with none before them."""
    structs: dict[tuple[str, str], Operator] = {}
    overloads: dict[tuple[str, str, str], Operator] = {}
    methods: dict[tuple[str, str, str], Operator] = {}
    # `ops/add_native.h` belongs to `add`, so it cannot also belong to an operator `add_native`.
    header_owners = {op.schema.root: op for op in operators if op.schema.namespace == ATEN}
    structured_roots = {op.schema.root for op in operators if op.structured}
    sound, clashing = [], set()
    for operator in operators:
        schema, fix = operator.schema, "rename one"
        namespace, (parameters, method_parameters) = schema.namespace, _cpp_parameters(schema.signature)
        if operator.use_const_ref_for_mutable_tensors:
            parameters = parameters.replace("&", "")
        owner, _, suffix = schema.root.rpartition("_")
        if (other := structs.setdefault((namespace, schema.identifier), operator)) is not operator:
            message = f"'{schema.key}' and '{other.schema.key}' are both '{schema.identifier}' in C++"
            if other.schema.key == schema.key:
                message = f"'autogen' makes a '{schema.key}', but another operator has that name"
        elif (
            other := overloads.setdefault((namespace, schema.cpp_name, parameters), operator)
        ) is not operator or (
            operator.is_method
            and (other := methods.setdefault((namespace, schema.stem, method_parameters), operator))
            is not operator
        ):
            message = f"'{schema.key}' has the same C++ signature as '{other.schema.key}'"
            fix = "C++ tells overloads apart by argument types alone, and takes a SymInt for an int"
        elif (
            (suffix in ("ops", "native") or (suffix == "meta" and owner in structured_roots))
            and namespace == ATEN
            and owner in header_owners
        ):
            other = header_owners[owner]
            message = f"the header of '{schema.key}' would overwrite one of '{owner}'"
        else:
            sound.append(operator)
            continue
        # A generated variant clashes because its base does.
        if not (operator.is_generated and operator.origin in clashing):
            diagnostics.error(operator.origin.name(), message, fix, (other.origin.name(), _OTHER))
        clashing.add(operator.origin)
        tainted.add(schema.root)
    return sound


def check_shared_kernels(operators: Sequence[Operator], release: Release, diagnostics: Diagnostics) -> None:
    """Operators may share a kernel's name as long as C++ can declare it for each."""
    first_users: dict[Kernel, Operator] = {}
    users: dict[Kernel, dict[str, Operator]] = {}
    for operator in operators:
        for kernel in operator.kernels.values():
            if (first := first_users.setdefault(kernel, operator)) is not operator and kernel.name:
                users.setdefault(kernel, {first.schema.qualified: first})[operator.schema.qualified] = (
                    operator
                )
    for kernel, sharing in users.items():
        declarations: dict[object, Operator] = {}
        for operator in sharing.values():
            keys = [key for key, own in operator.kernels.items() if own == kernel]
            is_class = operator.structured and not release.structured_keys.isdisjoint(keys)
            identity = operator.schema.namespace, is_class or _kernel_parameters(operator, kernel)
            first = declarations.setdefault(identity, operator)
            if first is not operator and (conflict := _conflict(first, operator, is_class)):
                message = f"the kernel '{kernel.name}' is also that of '{first.schema.key}', {conflict}"
                there = _kernel_span(first, kernel), _OTHER
                diagnostics.error(_kernel_span(operator, kernel), message, "rename one kernel", there)


def _conflict(first: Operator, second: Operator, is_class: bool) -> str | None:
    if is_class:
        return "and each structured operator needs a class of its own"
    if _spell(first.schema.returns) != _spell(second.schema.returns):
        return "with the same C++ parameters but another result"
    if first.schema.signature.outs or second.schema.signature.outs:
        return None
    pairs = list(zip(first.schema.arguments, second.schema.arguments))
    # One header declares equal prototypes once. Otherwise a default may stand in only one of them.
    if any((one.name, one.default) != (other.name, other.default) for one, other in pairs):
        for one, other in pairs:
            if one.default is not None and other.default is not None:
                return f"and C++ cannot declare the default of '{other.name}' twice"
    return None


def _kernel_span(operator: Operator, kernel: Kernel) -> Span:
    if operator.is_generated:
        return operator.origin.value("autogen", operator.schema.key)
    return operator.origin.value("dispatch", kernel.name)


def _kernel_parameters(operator: Operator, kernel: Kernel) -> object:
    arguments, parameters = operator.schema.arguments, _cpp_parameters(operator.schema.signature)[0]
    if operator.use_const_ref_for_mutable_tensors:
        parameters = parameters.replace("&", "")
    symbolic = kernel.takes_symint and tuple(argument.type.has_symint for argument in arguments)
    return parameters, symbolic, operator.is_structured and "[]<Tensor" in parameters


@cache
def _cpp_parameters(signature: Signature) -> tuple[str, str]:
    """As a function, and as a method."""
    types = list(map(_as_cpp_sees_it, signature.arguments))
    as_function = ",".join(types)
    if signature.receiver:
        del types[signature.arguments.index(signature.receiver)]
    return as_function, ",".join(types)


def _spell(results: Iterable[Argument]) -> list[tuple[str, bool]]:
    return [(_as_cpp_sees_it(result), result.type.has_symint) for result in results]


@cache
def _as_cpp_sees_it(argument: Argument) -> str:
    return _erase(argument.type) + "&" * (argument.writes and argument.type.required.name == "Tensor")


@cache
def _erase(type: Type) -> str:
    size = type.size if type.core == "bool" else None
    return f"{type.name.replace('SymInt', 'int')}{size or ''}<{','.join(map(_erase, type.elements))}>"
