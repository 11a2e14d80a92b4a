"""Matches the lines of a rule with the operator's tensors, and resolves each line's dtype."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from opforge.diagnostics import Diagnostics, did_you_mean
from opforge.model.operator import Operator
from opforge.model.schema.arguments import Argument
from opforge.model.schema.result_names import result_names
from opforge.model.schema.types import OPTIONAL_TENSOR, TENSOR, TENSOR_LIST
from opforge.model.shapes.dtypes import ALIASES, ANY, CLASSES, DTYPES
from opforge.model.shapes.rule import STRIDED, SUMMED, Line, Tensor, Word, WrittenRule


class Tensors(NamedTuple):
    """The checked lines, in the schema's order."""

    arguments: list[Tensor]
    results: list[Tensor]


def match_lines(operator: Operator, written: WrittenRule, diagnostics: Diagnostics) -> Tensors | None:
    """Returns None if it has reported a fault."""
    schema, errors = operator.schema, diagnostics.error_count
    arguments = {argument.name: argument for argument in schema.arguments}
    tensors = {tensor.name: tensor for tensor in schema.signature.tensors}
    results = {
        name: result for name, result in zip(result_names(schema), schema.returns) if not result.writes
    }
    lines = {line.name.text: line for line in written.shapes}
    missing = [name for name in (*tensors, *results) if name not in lines]
    for line in written.shapes:
        if line.name.text not in tensors and line.name.text not in results:
            _report_stranger(line.name, operator, missing, diagnostics)
    if diagnostics.error_count > errors:
        return None
    for name, value in (tensors | results).items():
        if name in arguments and name in results:
            diagnostics.error(
                operator.origin.name(),
                f"'{name}' names an argument and a result",
                "give the result a name of its own",
            )
        elif value.type not in (TENSOR, OPTIONAL_TENSOR, TENSOR_LIST):
            message = f"a shape rule cannot describe '{name}', whose type is '{value.type}'"
            diagnostics.error(
                operator.origin.key("shapes"), message, "it describes a Tensor, a Tensor? or a Tensor[]"
            )
        elif name in missing:
            what = "argument" if name in tensors else "result"
            fix = (
                f"add one like '{name}: any[...]'"
                if name in tensors
                else f"add one like '{name}: float32[n]'"
            )
            diagnostics.error(operator.origin.key("shapes"), f"the {what} '{name}' has no line", fix)
    if diagnostics.error_count > errors:
        return None

    checked = Tensors([], [])
    for name, value in tensors.items():
        _check_modifiers(lines[name], value, arguments, diagnostics, is_result=False)
        checked.arguments.append(_with_dtype(lines[name], value, arguments, {}, diagnostics))
    by_name = {tensor.name: tensor for tensor in checked.arguments}
    checked.arguments[:] = [_with_fallback(tensor, by_name) for tensor in checked.arguments]
    for name, value in results.items():
        _check_modifiers(lines[name], value, arguments, diagnostics, is_result=True)
        earlier = {result.name: result for result in checked.results}
        before = diagnostics.error_count
        checked.results.append(_with_dtype(lines[name], value, arguments, earlier, diagnostics))
        if diagnostics.error_count == before:
            _check_dtype_is_known(checked.results[-1], arguments, diagnostics)
    return checked if diagnostics.error_count == errors else None


def _report_stranger(name: Word, operator: Operator, missing: list[str], diagnostics: Diagnostics) -> None:
    schema = operator.schema
    if any(argument.name == name.text for argument in schema.arguments):
        diagnostics.error(name.span, f"'{name.text}' is no tensor, so it has no line", "remove it")
    elif name.text in result_names(schema):
        diagnostics.error(
            name.span, f"'{name.text}' is an argument that is written, which has its own line", "remove it"
        )
    elif name.text in WrittenRule._fields:
        message = f"'{name.text}' is a key of the entry, but is indented under 'shapes'"
        diagnostics.error(name.span, message, "line it up with 'shapes'")
    else:
        fix = f"these have no line: {', '.join(missing)}" if missing else "remove it"
        message = f"'{schema.key}' has no argument or result '{name.text}'"
        diagnostics.error(name.span, message, did_you_mean(name.text, missing) or fix)


def _check_modifiers(
    line: Line, value: Argument, arguments: Mapping[str, Argument], diagnostics: Diagnostics, is_result: bool
) -> None:
    name = line.name.text
    for modifier in line.modifiers:
        if modifier.text == STRIDED and is_result:
            diagnostics.error(
                modifier.span, "a result is always contiguous, as its fake says", f"remove '{STRIDED}'"
            )
        elif modifier.text == SUMMED and not is_result:
            diagnostics.error(
                modifier.span, f"only a result can be '{SUMMED}'", "return the sum as a new tensor"
            )
    stars = [dimension for dimension in line.dimensions if dimension.is_variadic]
    has_new_size = any(node.kind == "new" for node in line.nodes())
    if len(stars) > 1 and (has_new_size or not is_result):
        message = f"'{name}' has a second '*', so nothing says where the first ends"
        diagnostics.error(stars[1].expression.span, message, "keep one of the two")
    is_optional_result = is_result and value.type.is_optional
    if line.condition is None:
        if is_optional_result:
            fix = "end the line with 'if NAME', for an argument that is a 'bool' or is optional"
            diagnostics.error(line.name.span, f"nothing says when the optional result '{name}' is there", fix)
    elif not is_optional_result:
        diagnostics.error(
            line.condition.span, f"'{name}' is no optional result, so it has no 'if'", "remove it"
        )
    else:
        argument = arguments.get(line.condition.text)
        if argument is None or not (argument.type.text == "bool" or argument.type.is_optional):
            message = f"'{line.condition.text}' is no argument that is a 'bool' or is optional"
            diagnostics.error(
                line.condition.span, message, did_you_mean(line.condition.text, arguments) or "name one"
            )
        elif argument.type.text == "bool?":
            message = f"'if {argument.name}' could mean that it is given, or that it is true"
            diagnostics.error(line.condition.span, message, "make it a plain 'bool'")


def _with_dtype(
    line: Line,
    value: Argument,
    arguments: Mapping[str, Argument],
    earlier_results: Mapping[str, Tensor],
    diagnostics: Diagnostics,
) -> Tensor:
    givers = [
        name
        for name, one in arguments.items()
        if one.type.has_tensor or one.type.required.name == "ScalarType"
    ]
    dtypes: list[str] = []
    sources: list[str] = []
    allows_any = False
    for word in line.dtype:
        text = word.text
        is_dtype = text in DTYPES or text in ALIASES or text in CLASSES or text == ANY
        is_source = text in givers or text in earlier_results
        if line.separator == "or" and (
            dtypes or allows_any or (sources and not _may_be_absent(sources[-1], arguments))
        ):
            diagnostics.error(
                word.span,
                f"'{text}' would never be used",
                "only an optional argument stands before 'or'; a choice is 'a|b'",
            )
        elif is_dtype and is_source:
            diagnostics.error(
                word.span, f"'{text}' is both a dtype and a name in the schema", "rename that one"
            )
        elif is_source and line.separator == "|" and len(line.dtype) > 1:
            fix = "name the dtypes, or write 'a or b' for the first of two arguments that is given"
            diagnostics.error(word.span, f"'{text}' is no dtype, so it cannot be part of a choice", fix)
        elif text in earlier_results:
            dtypes += earlier_results[text].dtypes
            sources += earlier_results[text].dtype_sources
        elif is_source:
            sources.append(text)
        elif text == ANY:
            allows_any = True
        elif is_dtype:
            dtypes += CLASSES.get(text) or [ALIASES.get(text, text)]
        else:
            known = [*DTYPES, *CLASSES, ANY, *givers]
            fix = did_you_mean(text, known) or "name a dtype, a class such as 'floating', or an argument"
            diagnostics.error(word.span, f"'{text}' is neither a dtype nor an argument that has one", fix)
    is_indexed = any(node.kind == "each" for node in line.nodes())
    allowed = () if allows_any else tuple(dict.fromkeys(dtypes))
    return Tensor(line, value.type, value.writes, allowed, tuple(sources), is_indexed)


def _with_fallback(tensor: Tensor, arguments: Mapping[str, Tensor]) -> Tensor:
    """An argument that has the dtype of an optional tensor has that tensor's choice when it is absent."""
    while tensor.dtype_sources and not tensor.dtypes and tensor.line.dtype[-1].text != ANY:
        last = arguments.get(tensor.dtype_sources[-1])
        if last is None or not last.type.is_optional:
            break
        more = [source for source in last.dtype_sources if source not in (tensor.name, *tensor.dtype_sources)]
        tensor = tensor._replace(dtypes=last.dtypes, dtype_sources=(*tensor.dtype_sources, *more))
        if not more:
            break
    return tensor


def _may_be_absent(name: str, arguments: Mapping[str, Argument]) -> bool:
    return arguments[name].type.is_optional


def _check_dtype_is_known(
    result: Tensor, arguments: Mapping[str, Argument], diagnostics: Diagnostics
) -> None:
    """A fake must know the dtype of each result."""
    condition = result.line.condition.text if result.line.condition else None
    last = result.dtype_sources[-1] if result.dtype_sources else None
    if len(result.dtypes) == 1 or (last and (last == condition or not _may_be_absent(last, arguments))):
        return
    word = result.line.dtype[-1]
    if word.text == last:
        message = f"the result '{result.name}' has no dtype when '{last}' is absent"
        diagnostics.error(word.span, message, f"write it like '{last} or float32'")
    else:
        message = f"the result '{result.name}' needs one dtype, not a choice"
        diagnostics.error(word.span, message, "name a dtype, or the argument whose dtype it has")
