"""Works out where each name of a rule gets its size, and reports the names that get none."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Literal

from opforge.diagnostics import Diagnostics, did_you_mean
from opforge.model.schema.arguments import Argument
from opforge.model.schema.types import TENSOR
from opforge.model.shapes.expressions import LOGICAL, Expression
from opforge.model.shapes.rule import Dimension, Solution, Tensor, Variable

_INTEGERS = ("int", "SymInt")
_Step = tuple[Literal["+", "-", "reversed -", "//"], Expression]


def names_in(expression: Expression) -> Iterator[Expression]:
    """Yields the leaves that may stand for a dimension."""
    return (node for node in expression.walk() if node.kind in ("name", "each", "sum", "prod"))


def is_plain(dimension: Dimension, arguments: Collection[str]) -> bool:
    """Whether it is only a dimension's name, which the first tensor that has it binds."""
    expression = dimension.expression
    return expression.kind in ("name", "each", "new") and expression.text not in ("", *arguments)


class Binder:
    """Finds the variables of one rule. `tensors` are its arguments' lines, in the order in which they bind."""

    def __init__(
        self, arguments: Mapping[str, Argument], tensors: Sequence[Tensor], diagnostics: Diagnostics
    ) -> None:
        self._arguments = arguments
        self._tensors = tensors
        self._diagnostics = diagnostics
        self.variables: dict[str, Variable] = {}
        self.solutions: list[Solution] = []
        # By each variable, the arguments that bind it when they are there.
        self._binders: dict[str, list[Tensor]] = {}
        # The lists that must hold a tensor, as something depends on a name which only they bind.
        self.needed_lists: set[str] = set()
        self._reported: set[str] = set()

    def bind(self) -> None:
        for tensor in self._tensors:
            for dimension in tensor.dimensions:
                expression = dimension.expression
                if expression.kind == "new":
                    message = "only a result's size can depend on the data"
                    self._diagnostics.error(expression.span, message, "write a name, or '_' for any size")
                elif is_plain(dimension, self._arguments):
                    self._declare(
                        expression, Variable(dimension.is_variadic, expression.kind == "each"), tensor
                    )
        # One solution may give the name that another needs.
        while any(map(self._solve, self._tensors)):
            pass

    def bind_new(self, results: Iterable[Tensor]) -> None:
        for result in results:
            for dimension in result.dimensions:
                expression = dimension.expression
                if expression.kind == "new" and expression.text in self._arguments:
                    message = f"'{expression.text}' is an argument, so it does not depend on the data"
                    self._diagnostics.error(
                        expression.span, message, "remove the '?', or choose another name"
                    )
                elif expression.kind == "new" and expression.text:
                    self._declare(expression, Variable(is_new=True), result)

    def finish(self) -> dict[str, Variable]:
        """Returns the variables, once every use of them has been checked."""
        return {
            name: variable._replace(may_be_unbound=not self._is_sure(name))
            for name, variable in self.variables.items()
        }

    def _declare(self, expression: Expression, variable: Variable, tensor: Tensor) -> None:
        first = self.variables.setdefault(expression.text, variable)
        if first != variable:
            self._report_mismatch(expression, first)
        self._binders.setdefault(expression.text, []).append(tensor)

    def _report_mismatch(self, node: Expression, variable: Variable) -> None:
        spelling = f"{node.text}[i]" if variable.is_indexed else node.text
        if variable.is_variadic:
            spelling = f"*{spelling}"
        elif variable.is_new:
            spelling = f"?{spelling}"
        message = f"'{node.text}' is '{spelling}' where it is bound, and cannot be used like this"
        self._diagnostics.error(
            node.span, message, f"write '{spelling}' as a whole dimension, or choose another name"
        )

    def _is_sure(self, name: str) -> bool:
        return any(
            tensor.type is TENSOR or tensor.name in self.needed_lists for tensor in self._binders[name]
        )

    # ---- Names that only arithmetic gives

    def _solve(self, tensor: Tensor) -> bool:
        """Returns whether it has solved for a name."""
        for position, dimension in enumerate(tensor.dimensions):
            leaves = [node for node in names_in(dimension.expression) if node.text not in self._arguments]
            unknown = [node for node in leaves if not self._is_known_to(node.text, tensor)]
            if len(unknown) != 1 or unknown[0].kind != "name" or tensor.is_indexed:
                continue
            variable = self.variables.get(unknown[0].text, Variable())
            steps = _steps_to(unknown[0], dimension.expression)
            if steps and variable == Variable():
                self._declare(unknown[0], variable, tensor)
                self.solutions.append(Solution(unknown[0].text, tensor.name, position, tuple(steps)))
                return True
        return False

    def _is_known_to(self, name: str, tensor: Tensor) -> bool:
        return name in self._binders and (self._is_sure(name) or tensor in self._binders[name])

    # ---- Uses

    def check_line(self, tensor: Tensor, is_result: bool) -> None:
        # An optional result may use the names of the tensor that says whether it is there.
        given = [tensor.name]
        if tensor.line.condition:
            given.append(tensor.line.condition.text)
        for dimension in tensor.dimensions:
            expression = dimension.expression
            if expression.kind == "each" and not tensor.type.is_list:
                self._report_each(expression)
            elif expression.kind == "any" and is_result:
                message = "a result's sizes must be known, as its fake gives them"
                self._diagnostics.error(
                    expression.span, message, "name them in an argument, or write '?' if the data decides"
                )
            elif expression.kind in ("any", "new") or (
                is_plain(dimension, self._arguments) and not is_result
            ):
                continue
            elif dimension.is_variadic:
                self._check_variadic(expression, given)
            else:
                self.check_number(expression, given, has_index=tensor.type.is_list)

    def check_condition(self, condition: Expression) -> None:
        """A condition on a name that is unbound in some call is not checked in that call."""
        if condition.kind in ("and", "or", "not"):
            for operand in condition.operands:
                self.check_condition(operand)
        elif condition.kind in LOGICAL:
            for operand in condition.operands:
                self.check_number(operand, None, has_index=False, allows_fractions=True)
        elif not (condition.kind == "name" and self._type_of(condition.text) == "bool"):
            self._diagnostics.error(
                condition.span, f"'{condition}' is no condition", "compare it, as in 'n % 2 == 0'"
            )

    def check_number(
        self, node: Expression, given: Collection[str] | None, has_index: bool, allows_fractions: bool = False
    ) -> None:
        """`given` names the tensors that are there whenever it is worked out. With None, any name will do."""
        if node.kind in LOGICAL or node.kind == "any":
            self._diagnostics.error(
                node.span, f"'{node}' is no number", "a condition stands under 'requires'"
            )
        elif node.kind == "number":
            if not (allows_fractions or node.text.isdigit()):
                self._diagnostics.error(node.span, f"'{node}' is no whole number", "write it with '//'")
        elif node.kind == "prod":
            self._check_variadic(node._replace(kind="name"), given)
        elif node.kind == "item" and node.text in self.variables:
            self._check_variable(node, Variable(is_indexed=True), given)
        elif node.kind in ("item", "len"):
            self._check_list_argument(node)
        elif node.kind == "each" and not has_index:
            self._report_each(node)
        elif node.text in self._arguments:
            allowed = (*_INTEGERS, "float") if allows_fractions else _INTEGERS
            if node.kind != "name" or self._type_of(node.text) not in allowed:
                message = (
                    f"'{node.text}' has the type '{self._type_of(node.text)}', so '{node}' cannot stand here"
                )
                fix = "use an argument that is an 'int', or give the dimension another name"
                self._diagnostics.error(node.span, message, fix)
        elif node.text:
            wanted = Variable(is_indexed=node.kind != "name")
            # Only a condition can wait for the kernel.
            is_new = given is None and self.variables.get(node.text) == Variable(is_new=True)
            if not is_new:
                self._check_variable(node, wanted, given)
        else:
            keeps_fractions = allows_fractions and node.kind in ("+", "-", "*", "negative")
            for operand in node.operands:
                self.check_number(operand, given, has_index, keeps_fractions)

    def _check_variadic(self, node: Expression, given: Collection[str] | None) -> None:
        if node.text not in self._arguments:
            self._check_variable(node, Variable(is_variadic=True, is_indexed=node.kind == "each"), given)
        elif node.kind != "name" or not self._is_list_of_integers(node.text):
            message = (
                f"'{node.text}' has the type '{self._type_of(node.text)}', so '*{node}' cannot stand here"
            )
            self._diagnostics.error(node.span, message, "use an 'int[]', or give the dimensions another name")

    def _check_variable(self, node: Expression, wanted: Variable, given: Collection[str] | None) -> None:
        name = node.text
        if name not in self.variables:
            if name not in self._reported:
                fix = (
                    "give it to an argument as a whole dimension, or within + - * beside names that are bound"
                )
                near = did_you_mean(name, [*self.variables, *self._arguments]) if len(name) > 2 else None
                self._diagnostics.error(node.span, f"nothing binds '{name}'", near or fix)
            self._reported.add(name)
        elif self.variables[name] != wanted:
            self._report_mismatch(node, self.variables[name])
        elif not (given is None or wanted.is_indexed or self._is_sure(name)):
            binders = self._binders[name]
            if any(binder.name in given for binder in binders):
                return
            if a_list := next((binder for binder in binders if binder.type.is_list), None):
                self.needed_lists.add(a_list.name)
                return
            message = f"nothing binds '{name}' when '{binders[0].name}' is absent"
            self._diagnostics.error(node.span, message, "give that name to a tensor that is always there")

    def _check_list_argument(self, node: Expression) -> None:
        argument = self._arguments.get(node.text)
        is_list = argument is not None and argument.type.is_list
        if not (self._is_list_of_integers(node.text) or (is_list and node.kind == "len")):
            wanted = "a list" if node.kind == "len" else "an 'int[]'"
            fix = did_you_mean(node.text, self._arguments) if argument is None else None
            self._diagnostics.error(
                node.span, f"'{node.text}' is no argument that is {wanted}", fix or "name one"
            )

    def _report_each(self, node: Expression) -> None:
        message = f"'{node}' has a value for each tensor of a list, so only a list's line can use it"
        self._diagnostics.error(node.span, message, f"write 'sum({node.text})' for their sum")

    def _type_of(self, name: str) -> str | None:
        return self._arguments[name].type.text if name in self._arguments else None

    def _is_list_of_integers(self, name: str) -> bool:
        argument = self._arguments.get(name)
        return argument is not None and argument.type.is_list and argument.type.element.name in _INTEGERS


def _steps_to(unknown: Expression, expression: Expression) -> list[_Step] | None:
    """Returns the steps that take the expression's value to that of its one unknown, if each can be undone."""
    steps: list[_Step] = []
    while expression is not unknown:
        if expression.kind not in ("+", "-", "*"):
            return None
        left, right = expression.operands
        is_on_the_left = any(node is unknown for node in left.walk())
        other = right if is_on_the_left else left
        if expression.kind == "+":
            steps.append(("-", other))
        elif expression.kind == "*":
            steps.append(("//", other))
        else:
            steps.append(("+" if is_on_the_left else "reversed -", other))
        expression = left if is_on_the_left else right
    return steps
