"""C++ parameters and parameter lists."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final

from opforge.lowering.cpp.defaults import default_expression
from opforge.lowering.cpp.types import Style, argument_type, returns_type
from opforge.model.types import Argument


class Parameter:
    """`argument` is None for a parameter that the schema does not have, such as `options`."""

    __slots__ = ("argument", "declaration", "default", "definition", "name", "type")

    def __init__(
        self, name: str, type: str, default: str | None = None, argument: Argument | None = None
    ) -> None:
        self.name: Final = name
        self.type: Final = type
        self.default: Final = default
        self.argument: Final = argument
        self.definition: Final[str] = f"{type} {name}"
        self.declaration: Final[str] = self.definition if default is None else f"{type} {name}={default}"

    def with_default(self, default: str | None) -> Parameter:
        return Parameter(self.name, self.type, default, self.argument)


class Prototype:
    """A function's result and parameters. `declaration` lists them with defaults, `definition` without."""

    __slots__ = ("_function_type", "declaration", "definition", "names", "parameters", "returns")

    def __init__(self, returns: str, parameters: Iterable[Parameter], defaults: bool = False) -> None:
        self._function_type = ""
        self.returns: Final = returns
        self.parameters: Final[tuple[Parameter, ...]] = tuple(parameters)
        self.names: Final[str] = ", ".join([parameter.name for parameter in self.parameters])
        self.definition: Final[str] = ", ".join([parameter.definition for parameter in self.parameters])
        self.declaration: Final[str] = (
            ", ".join([parameter.declaration for parameter in self.parameters])
            if defaults
            else self.definition
        )

    @property
    def function_type(self) -> str:
        if not self._function_type:
            self._function_type = f"{self.returns} ({', '.join([p.type for p in self.parameters])})"
        return self._function_type

    def head(self, name: str) -> str:
        return f"{self.returns} {name}({self.definition})"


class Dialect(dict[Argument, Parameter]):
    """The parameter for each argument in one style, lowered on first use."""

    def __init__(self, style: Style) -> None:
        self.style = style
        self._returns: dict[tuple[Argument, ...], str] = {}

    def __missing__(self, argument: Argument) -> Parameter:
        literal, type = argument.default, argument.type
        default = None if literal is None else default_expression(literal, type, self.style.symint)
        cpp_type = argument_type(type, argument.writes, self.style)
        parameter = self[argument] = Parameter(argument.name, cpp_type, default, argument)
        return parameter

    def parameters(self, arguments: Iterable[Argument]) -> list[Parameter]:
        return [self[argument] for argument in arguments]

    def returns(self, results: tuple[Argument, ...]) -> str:
        if results not in self._returns:
            self._returns[results] = returns_type(results, self.style)
        return self._returns[results]
