"""The package's __init__.py, and its type stubs."""

from __future__ import annotations

import keyword
from collections import defaultdict
from collections.abc import Mapping, Sequence
from textwrap import indent

from opforge.lowering.python.annotations import parameter_list, result_annotation
from opforge.model.model import Model
from opforge.model.operator import Operator
from opforge.targets.library.frames import fill


def package_module(model: Model, modules: Sequence[str], torch_version: str | None) -> str:
    """`modules` are the author's, which register fakes and backwards."""
    names = _by_name(model)
    definitions = [_definition(model.library, name, overloads) for name, overloads in names.items()]
    if modules:
        imports = "".join(f"    from . import {module} as {module}\n" for module in modules)
        definitions.append(f"with _library.taking_rules():\n{imports}")
    return fill(
        "support/__init__.py.in",
        namespace=model.library,
        torch_version=f'"{torch_version}"' if torch_version else "None",
        names="".join(f'\n    "{name}",' for name in names),
        definitions="\n".join(definitions),
    )


def _definition(namespace: str, name: str, overloads: Sequence[Operator]) -> str:
    place, operator = name, f"_torch.ops.{namespace}.{name}"
    if keyword.iskeyword(name):
        # Callers reach it by getattr, so it has no stub either.
        place, operator = f'globals()["{name}"]', f'_torch.ops.{namespace}.__getattr__("{name}")'
    return f"{place} = {operator}\n{place}.__doc__ = {_docstring(overloads)}\n"


def package_stubs(model: Model) -> str:
    functions = [
        f"{'@typing.overload' * (len(overloads) > 1)}\n".lstrip()
        + f"def {name}({parameter_list(operator.schema.signature)}) -> {result_annotation(operator.schema.returns)}:\n"
        + indent(_docstring([operator]), "    ")
        + "\n"
        for name, overloads in _by_name(model).items()
        if not keyword.iskeyword(name)
        for operator in overloads
    ]
    return fill("support/__init__.pyi.in", functions="\n".join(functions))


def _by_name(model: Model) -> Mapping[str, Sequence[Operator]]:
    names = defaultdict(list)
    for operator in model.operators:
        names[operator.schema.stem].append(operator)
    return names


def _docstring(overloads: Sequence[Operator]) -> str:
    paragraphs = (text for operator in overloads for text in (operator.schema.text, operator.description))
    text = "\n\n".join(filter(None, paragraphs)).replace("\\", "\\\\").replace('"""', r"\"\"\"")
    text = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
    return f'"""{text}\n"""'
