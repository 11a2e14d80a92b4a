"""The C++ prototypes of a library's operators, whose schemas need not follow ATen's conventions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from opforge.diagnostics import Span
from opforge.lowering.cpp.conventions import ApiForm, Lowering
from opforge.lowering.cpp.defaults import default_expression
from opforge.lowering.cpp.prototypes import Dialect, Parameter, Prototype
from opforge.lowering.cpp.types import Style, argument_type, one_result_type, value_type
from opforge.model.groups import returns_only_written_tensors
from opforge.model.literals import default_value
from opforge.model.operator import Operator
from opforge.model.schema import Signature
from opforge.model.types import LIST, OPTIONAL, TENSOR, Argument


class Obligation(NamedTuple):
    """A function that a library's author must define."""

    # As the linker names it, up to its parameters.
    symbol: str
    # The line of kernels.h that declares it.
    declaration: str
    namespace: str
    # How its definition starts.
    head: str
    # What it is, such as "the CPU kernel of 'add'".
    role: str
    where: Span


class _LibraryDialect(Dialect):
    def __missing__(self, argument: Argument) -> Parameter:
        type = argument.type
        # The kernel writes to the tensor, not to the optional that holds it.
        cpp_type = argument_type(type, argument.writes and type is TENSOR, self.style)
        if type.required.name == LIST:
            # A list that comes from Python owns its strings.
            cpp_type = cpp_type.replace(self.style.string_view, "::std::string")
        parameter = self[argument] = Parameter(argument.name, cpp_type, self._default(argument), argument)
        return parameter

    def _default(self, argument: Argument) -> str | None:
        literal, type = argument.default, argument.type
        if literal is None or (literal != "None" and type.required.text == "bool[]"):
            return None
        if literal != "None" and type.required.name == LIST:
            if type.name == OPTIONAL:
                return None
            literal = str(default_value(literal, type)).replace(" ", "")
        elif literal != "None" and type.core in ("int", "SymInt"):
            # The runtime's reading, where C++ would read another number, as for 0x10.
            literal = str(default_value(literal, type))
        return default_expression(literal, type, self.style.symint)


class LibraryLowering(Lowering):
    _dialect_class = _LibraryDialect

    def dispatcher(self, operator: Operator, symint: bool = True) -> Prototype:
        signature = operator.schema.signature
        dialect = self.dialect(operator, "dispatcher", symint)
        return Prototype(_returns(signature, dialect.style), dialect.parameters(signature.arguments))

    def native(self, operator: Operator, symint: bool) -> Prototype:
        """With no defaults, so that the declaration is what its author writes."""
        return self.dispatcher(operator, symint)

    def api(self, operator: Operator) -> list[ApiForm]:
        # TensorOptions may leave any of the four unset.
        folds = all(option.type.name == OPTIONAL for option in operator.schema.signature.options)
        return [
            form._replace(prototype=_with_trailing_defaults(form.prototype))
            for form in super().api(operator)
            if folds or all(parameter.argument for parameter in form.prototype.parameters)
        ]


def _returns(signature: Signature, style: Style) -> str:
    if _returns_references(signature, style):
        types = [f"{'const ' * style.const_ref}at::Tensor &"] * len(signature.returns)
    else:
        types = [value_type(result.type, style._replace(symint=True)) for result in signature.returns]
    return one_result_type(types)


def _returns_references(signature: Signature, style: Style) -> bool:
    """After a boxed call, c10 finds a returned reference by its place: first, or among the last."""
    arguments, results = signature.arguments, signature.returns
    returned = tuple(map(signature.returned_argument, results))
    if not returns_only_written_tensors(signature):
        return False
    if len(results) == 1 and arguments[0].writes and arguments[0].type is TENSOR:
        return returned == arguments[:1]
    return not style.const_ref and returned == arguments[-len(results) :]


def _with_trailing_defaults(prototype: Prototype) -> Prototype:
    if prototype.declaration == prototype.definition:
        return prototype
    parameters: Sequence[Parameter] = prototype.parameters
    required = max((index for index, given in enumerate(parameters) if given.default is None), default=0)
    leading = [parameter.with_default(None) for parameter in parameters[:required]]
    return Prototype(prototype.returns, [*leading, *parameters[required:]], defaults=True)
