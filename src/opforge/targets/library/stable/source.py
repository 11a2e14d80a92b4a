"""A stable library's C++ has, for each kernel, the function that unpacks a call for it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from opforge.emit.names import Names
from opforge.emit.writer import block, function, includes, namespace
from opforge.lowering.cpp.prototypes import Parameter
from opforge.lowering.cpp.stable import owning_type, stable_kernel
from opforge.lowering.cpp.text import schema_comment, string_literal
from opforge.model.dispatch import Kernel
from opforge.model.model import Model
from opforge.model.operator import Operator
from opforge.model.schema.cpp_names import namespace_name
from opforge.targets.library.frames import fill, read
from opforge.targets.library.rules import kernels as shape_rules
from opforge.targets.library.stable.guards import SUPPORT, Guards
from opforge.targets.library.stable.texts import numbers_name, returns_text

# About as long to compile as the headers are.
_WRAPPERS_PER_FILE = 250


class _Wrapper(NamedTuple):
    key: str
    operator: Operator
    kernel: Kernel


def sources(models: Sequence[Model], sharded: bool) -> dict[str, str]:
    """Returns all of csrc/. Unless it is `sharded`, library.cpp is the one file to compile."""
    wrappers = [wrapper for model in models for wrapper in _wrappers(model)]
    # These stand beside the schemas, whose function names them.
    texts = [each for each in wrappers if returns_text(each.operator)]
    wrappers = [each for each in wrappers if not returns_text(each.operator)]
    count = max(1, round(len(wrappers) / _WRAPPERS_PER_FILE)) if sharded else 1
    files = {
        "csrc/opforge/Regions.h": read("support/Regions.h"),
        "csrc/opforge/Stable.h": read("stable/support/Stable.h"),
        "csrc/opforge/StableBypass.h": read("stable/support/StableBypass.h"),
        "csrc/opforge/StableOverlap.h": read("stable/support/StableOverlap.h"),
    }
    if shape_rules.has_rules(models):
        files |= {
            f"csrc/opforge/{name}": text for name, text in shape_rules.support_files("ShapeStable.h").items()
        }
    for number in reversed(range(count)):
        share = wrappers[len(wrappers) * number // count : len(wrappers) * (number + 1) // count]
        if number == 0:
            path = "csrc/library.cpp"
            parts = [*_sections(share + texts), *(_schemas(model, texts) for model in models)]
            parts.append(_bypass(models[0]))
        else:
            path, parts = f"csrc/library_{number}.cpp", list(_sections(share))
        parts = [*_checked_kernels(models, share), *parts]
        files[path] = fill(
            "stable/support/library.cpp.in",
            includes=includes(f"{model.library}/kernels.h" for model in models),
            parts="\n".join(parts),
        )
    return files


def _checked_kernels(models: Sequence[Model], wrappers: Sequence[_Wrapper]) -> list[str]:
    definitions = []
    for model in models:
        own = [
            each
            for each in wrappers
            if each.operator.rule and each.operator.schema.namespace == model.library
        ]
        kernels = [
            (operator, kernel, stable_kernel(operator.schema.signature)) for _, operator, kernel in own
        ]
        if kernels:
            definitions.append(shape_rules.checked_kernels(model.library, kernels))
    return ['#include "opforge/ShapeStable.h"\n', *definitions] if definitions else []


def text_keys(model: Model) -> dict[str, list[str]]:
    """Returns, by the key of each operator that returns a string, the dispatch keys of its kernels."""
    keys = defaultdict(list)
    for wrapper in _wrappers(model):
        if returns_text(wrapper.operator):
            keys[wrapper.operator.schema.key].append(wrapper.key)
    return dict(keys)


def _wrappers(model: Model) -> Iterator[_Wrapper]:
    followed = [("Functionalize", view) for _, view in model.followed_views]
    for key, found in (*model.authored, *followed):
        assert found.kernel
        yield _Wrapper(key, found.operator, found.kernel)


def _schemas(model: Model, texts: Sequence[_Wrapper]) -> str:
    rows = [f"{string_literal(operator.schema.text)}," for operator in model.operators]
    statements = [block(f'static const {SUPPORT}::Library schemas("{model.library}",', rows, ");")]
    for (library, key), members in _by_key(texts).items():
        if library == model.library:
            scope = f"::{namespace_name(library)}::under_{key}"
            rows = [_row(each.operator.schema.key, f"{scope}::{_name(each)}") for each in members]
            head = f'static const {SUPPORT}::Library texts_{key}("{library}", "{key}",'
            statements.append(block(head, rows, ");"))
    comment = "// For a program without Python. The package defines the schemas itself, with their tags.\n"
    return comment + function(f"OPFORGE_EXPORT void {model.library}_define_schemas()", statements)


def _bypass(first: Model) -> str:
    """The name has a namespace, since one binary may hold several packages."""
    head = f"OPFORGE_EXPORT void* {first.library}_start_bypass_2(const void* runtime)"
    comment = "// The package's Python calls this.\n"
    return comment + function(head, [f"return {SUPPORT}::bypass::start(runtime);"])


def _by_key(wrappers: Sequence[_Wrapper]) -> dict[tuple[str, str], list[_Wrapper]]:
    groups = defaultdict(list)
    for wrapper in wrappers:
        groups[wrapper.operator.schema.namespace, wrapper.key].append(wrapper)
    return groups


def _sections(wrappers: Sequence[_Wrapper]) -> Iterator[str]:
    for (library, key), members in _by_key(wrappers).items():
        definitions, rows = [], []
        for each in members:
            definitions.append(_definition(each))
            if returns_text(each.operator):
                name = f"numbers_of_{each.operator.schema.identifier}"
                definitions.append(_as_numbers(name, each))
                rows.append(_row(numbers_name(each.operator), name))
            else:
                rows.append(_row(each.operator.schema.key, _name(each)))
        table = block(f'const {SUPPORT}::Library kernels("{library}", "{key}",', rows, ");")
        body = namespace("", "\n".join([*definitions, table]))
        yield namespace(f"{namespace_name(library)}::under_{key}", body)


def _row(operator: str, function: str) -> str:
    return f'{{"{operator}", &{SUPPORT}::explained<{function}>}},'


def _name(wrapper: _Wrapper) -> str:
    return f"call_{wrapper.operator.schema.identifier}"


def _as_numbers(name: str, wrapper: _Wrapper) -> str:
    statements = [f"{_name(wrapper)}(slots, argument_count, result_count);"]
    for index, result in enumerate(wrapper.operator.schema.returns):
        if result.type.core == "str":
            statements.append(f"{SUPPORT}::give_as_numbers<{owning_type(result.type)}>(slots + {index});")
    return function(
        f"void {name}(StableIValue* slots, uint64_t argument_count, uint64_t result_count)", statements
    )


def _definition(wrapper: _Wrapper) -> str:
    key, operator, kernel = wrapper
    schema, prototype = operator.schema, stable_kernel(operator.schema.signature)
    names = Names(prototype)
    slots, result = names.fresh("slots"), names.fresh("result")
    guards = Guards(key, operator, prototype, names)
    taken = [_take(parameter, f"{slots}[{index}]") for index, parameter in enumerate(prototype.parameters)]
    call = f"{shape_rules.callee(operator, kernel)}({', '.join(passed for _, passed in taken)})"
    statements = [*(statement for statement, _ in taken), *guards.of_device(), *guards.of_writes()]
    if not schema.returns:
        statements.append(f"{call};")
    elif renewals := guards.of_results(result):
        statements += [f"auto {result} = {call};", *renewals, f"{SUPPORT}::give({slots}, {result});"]
    else:
        statements.append(f"{SUPPORT}::give({slots}, {call});")
    first = f"StableIValue* {slots}" if taken or schema.returns else "StableIValue*"
    return schema_comment(schema) + function(
        f"void {_name(wrapper)}({first}, uint64_t, uint64_t)", statements
    )


def _take(parameter: Parameter, slot: str) -> tuple[str, str]:
    """Returns the statement that owns an argument, and the expression that lends it to the kernel."""
    assert parameter.argument
    owner, name = owning_type(parameter.argument.type), parameter.name
    # The overlap check may replace a tensor by a copy.
    declared = "auto" if parameter.argument.type.has_tensor else "const auto"
    statement = f"{declared} {name} = {SUPPORT}::take<{owner}>({slot});"
    if parameter.type.value is not owner:
        # Spelled out, as a kernel may have overloads.
        return statement, f"{parameter.type.value}({name})"
    if parameter.argument.type.has_tensor and parameter.type.reference != "&":
        return statement, f"::std::as_const({name})"
    return statement, name
