"""The functions and methods that Python sees, and the order in which their overloads are tried."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Final, NamedTuple

from opforge.lowering.python.signatures import Parameters
from opforge.model.deprecated import Deprecated
from opforge.model.operator import Operator
from opforge.model.types import Type

METHODS: Final = "torch.Tensor"
FUNCTIONS: Final = "torch"
# The values of `python_module` that have a template.
SUBMODULES: Final = ("nn", "fft", "linalg", "nested", "sparse", "special")


class Variant(NamedTuple):
    """An operator, and the parameters through which Python reaches it."""

    operator: Operator
    parameters: Parameters
    # Whether it takes the options that the caller leaves out from a tensor.
    inherits_options: bool
    deprecated: Deprecated | None = None

    def spelled(self, parameters: str) -> str:
        if self.deprecated:
            return f"{self.deprecated.schema.stem}{parameters}|deprecated"
        return self.operator.schema.stem + parameters


class Overload(NamedTuple):
    """One signature. With `out`, it calls that if an out argument is given."""

    text: str
    base: Variant
    out: Variant | None

    @property
    def parameters(self) -> Parameters:
        return (self.out or self.base).parameters


class Binding(NamedTuple):
    name: str
    # In no order.
    overloads: Sequence[Overload]
    is_traceable: bool

    @property
    def takes_nothing(self) -> bool:
        return len(self.overloads) == 1 and self.overloads[0].parameters.count == 0


class PythonApi(NamedTuple):
    # Those that no list keeps from Python, in the model's order.
    operators: Sequence[Operator]
    # By namespace, such as `torch.nn`, and then by name.
    bindings: Mapping[str, Mapping[str, Binding]]
    # The fields of each type in torch.return_types.
    named_results: Mapping[str, tuple[str, ...]]

    def signatures_of(self, operator: Operator) -> list[str]:
        """Such as `torch.Tensor.add(Tensor other, *, Scalar alpha=1)`."""
        return [
            f"{namespace}.{overload.text}"
            for namespace, bindings in self.bindings.items()
            if operator.schema.stem in bindings
            for overload in in_order(bindings[operator.schema.stem].overloads)
            if any(v and v.operator.schema == operator.schema for v in (overload.base, overload.out))
        ]


def namespaces_of(operator: Operator) -> tuple[str, ...]:
    if module := operator.python_module:
        return (f"torch.{module}",) if module in SUBMODULES else ()
    return (FUNCTIONS,) * operator.is_function + (METHODS,) * operator.is_method


def is_factory(operator: Operator) -> bool:
    """Whether `torch::` has a form of it that makes a leaf of the autograd graph."""
    schema = operator.schema
    return operator.is_function and (bool(schema.signature.options) or schema.cpp_name.endswith("_like"))


def returns_its_list(operator: Operator) -> bool:
    """In Python an in-place foreach operator returns its first argument, though its schema returns nothing."""
    schema = operator.schema
    return schema.kind == "inplace" and not schema.returns and schema.stem.startswith("_foreach_")


# The parser takes the first signature that fits. The first type of each pair would take, or raise an error
# for, what is meant for the second.
_GREEDY = {
    ("Scalar", "Tensor"),
    ("Scalar?", "Tensor?"),
    ("int", "Tensor"),
    ("SymInt", "Tensor"),
    ("int[]", "int"),
    ("int[]", "int?"),
    ("SymInt[]", "int[]"),
}


@cache
def _is_greedier(first: Type, second: Type) -> bool:
    return (
        (first.text, second.text) in _GREEDY
        or (first.core == "Dimname" and second.core != "Dimname")
        or (first.text == "Tensor[]" and "[]" in second.text)
    )


def _must_follow(first: Parameters, second: Parameters) -> bool:
    if len(first.inputs) != len(second.inputs) or first.has_options != second.has_options:
        return False
    pairs = [(a.type, b.type) for a, b in zip(first.inputs, second.inputs) if a.type is not b.type]
    return bool(pairs) and all(_is_greedier(a, b) for a, b in pairs)


def in_order(overloads: Sequence[Overload]) -> Sequence[Overload]:
    """By their text, but each after those whose calls it would take."""
    if len(overloads) == 1:
        return overloads
    by_text = sorted(overloads, key=lambda overload: overload.text)
    lists = [overload.parameters for overload in by_text]
    awaited = [{j for j, other in enumerate(lists) if _must_follow(own, other)} for own in lists]
    order = [i for i, earlier in enumerate(awaited) if not earlier]
    for placed in order:
        for i, earlier in enumerate(awaited):
            if placed in earlier:
                earlier.remove(placed)
                if not earlier:
                    order.append(i)
    # Two that wait for each other keep the order of their text.
    return [by_text[i] for i in order + [i for i, earlier in enumerate(awaited) if earlier]]
