"""RegisterFunctionalization_N.cpp: kernels that turn mutations and views into functional calls."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial

from opforge.emit.files import File
from opforge.emit.support_headers import with_support
from opforge.emit.wrappers import impl_statement, long_name, result_element, return_statement
from opforge.lowering.cpp.conventions import Lowering
from opforge.lowering.cpp.convert import arguments_for, options_of
from opforge.lowering.cpp.prototypes import Prototype
from opforge.lowering.cpp.text import function, includes, schema_comment
from opforge.model.dispatch import IMPLICIT
from opforge.model.groups import Mutation, ViewGroup
from opforge.model.operator import Operator, Quirk
from opforge.model.schema import Signature
from opforge.targets.aten.build import Build, operator_headers
from opforge.targets.aten.operator_headers import with_key_set
from opforge.targets.aten.view_metas import new_view_meta

_FAMILY = "RegisterFunctionalization"


def files(build: Build) -> Iterator[File]:
    for number in range(build.shard_count(_FAMILY)):
        yield File(f"{_FAMILY}_{number}.cpp", partial(_shard, build, number))


def _shard(build: Build, number: int) -> str:
    model, lowering = build.model, build.lowering
    # A selective build is for inference on devices, and has no functionalization.
    mutations, views = (model.mutations, model.views) if build.config.selection.everything else ((), ())
    kernels: list[str] = []
    registered: list[Operator] = []
    called: list[Operator] = []
    statements, headers = [], []
    for mutation in build.shard(_FAMILY, number, mutations, lambda mutation: mutation.operator):
        kernels.append(mutation_kernel(mutation, lowering))
        registered += [mutation.operator] * mutation.registered
        called += mutation.operator, mutation.functional
    for group in build.shard(_FAMILY, number, views, lambda group: group.view):
        for member in group.aliasing_members:
            if not group.decomposes:
                assert group.copy
                kernels.append(_view_kernel(build, group, member))
                called += member, group.copy
            if IMPLICIT not in member.kernels:
                registered += [member] * group.functionalized
            elif build.release.functionalizes_composite_views:
                statements.append(_decomposition(member, lowering))
                headers += operator_headers([member], "_native")
    statements += [
        impl_statement(operator, f"&functionalization::{long_name(operator.schema)}")
        for operator in registered
    ]
    source = build.render(
        f"{_FAMILY}.cpp",
        ops_headers=includes(headers + operator_headers(called, "_ops")),
        func_definitions="\n".join(kernels),
        func_registrations="\n".join(statements).removesuffix(";"),
    )
    return with_support(source, "Functionalize.h", "Register.h")


def _decomposition(view: Operator, lowering: Lowering) -> str:
    """The view's own kernel, which would otherwise lose to the fallback for this key."""
    kernel = view.kernels[IMPLICIT]
    function_type = lowering.native(view, kernel.takes_symint).function_type
    return impl_statement(
        view, f"static_cast<std::add_pointer_t<{function_type}>>(&{kernel.scope}::{kernel.name})"
    )


def _kernel(operator: Operator, prototype: Prototype, statements: Iterable[str]) -> str:
    head = f"{prototype.returns} {long_name(operator.schema)}({with_key_set(prototype.definition)})"
    return schema_comment(operator.schema) + function(head, statements)


def _renamed(signature: Signature, suffix: str) -> str:
    """The arguments, with each tensor replaced by the local of that suffix."""
    return ", ".join(
        [f"_{a.name}{suffix}.value" if a.type.has_tensor else a.name for a in signature.arguments]
    )


def _meta_run(operator: Operator, condition: str, result: str = "", stubs: str = "at::_ops") -> list[str]:
    signature = operator.schema.signature
    return [
        f"if ({condition}) {{",
        *[f"  auto _{t.name}_meta = opforge::on_meta(to_meta, {t.name});" for t in signature.tensors],
        "  const opforge::MetaRun _scope(exclude_keys_for_meta_dispatch);",
        f"  {result}{stubs}::{operator.schema.identifier}::call({_renamed(signature, '_meta')});",
        "}",
    ]


def mutation_kernel(mutation: Mutation, lowering: Lowering, stubs: str = "at::_ops") -> str:
    operator, functional, updates, _ = mutation
    schema, signature = operator.schema, operator.schema.signature
    prototype, count = lowering.dispatcher(operator), len(functional.schema.returns)
    statements = []
    if schema.kind == "inplace" and all(argument.type.name != "Storage" for argument in signature.arguments):
        # The in-place form refuses shapes that the functional one would broadcast.
        statements += _meta_run(operator, "!disable_meta_reference()", stubs=stubs)
    statements += [
        f"auto _{tensor.name}_plain = opforge::unwrap({tensor.name});" for tensor in signature.tensors
    ]

    returned = [
        argument.name for result in signature.returns if (argument := signature.returned_argument(result))
    ]
    statements += [
        "opforge::Unwrapped _scope;",
        f"if (!opforge::all_functional({', '.join([t.name for t in signature.tensors if t.alias])})) {{",
    ]
    if inputs := ", ".join([tensor.name for tensor in signature.tensors if not tensor.alias]):
        statements.append(f"  opforge::check_inputs_are_plain({inputs});")
    plain_call = f"{stubs}::{schema.identifier}::call({_renamed(signature, '_plain')});"
    statements += [
        f"  {plain_call}\n  {return_statement(returned)[0]}" if returned else f"  return {plain_call}",
        "}",
    ]

    goal = lowering.dispatcher(functional)
    given = {tensor.name: f"_{tensor.name}_plain.value" for tensor in signature.tensors}
    out = given[signature.outs[0].name] if signature.outs else ""
    if functional.schema.signature.options:
        given.update(options_of(out))
    if Quirk.DTYPE_FROM_OUT in operator.quirks:
        given["dtype"] = f"dtype.value_or({out}.scalar_type())"
    arguments = ", ".join(arguments_for(prototype.parameters, goal.parameters, given))
    statements += [
        f"opforge::Local<{goal.returns}> _result{{{stubs}::{functional.schema.identifier}::call({arguments})}};",
        *(_with_strides_of(out) if Quirk.KEEPS_OUT_STRIDES in operator.quirks else ()),
        "_scope.end();",
    ]
    fresh = range(0 if returned else len(signature.returns))
    statements += [
        f"auto _result{index} = opforge::functional::to_functional_tensor({result_element('_result.value', index, count)});"
        if signature.returns[index].type.has_tensor
        else f"auto _result{index} = {result_element('_result.value', index, count)};"
        for index in fresh
    ]
    statements += [
        f"opforge::update({written.name}, {result_element('_result.value', index, count)});"
        for written, index in updates
    ]
    statements += return_statement(returned or [f"_result{index}" for index in fresh])
    return _kernel(operator, prototype, statements)


def _with_strides_of(out: str) -> list[str]:
    """As in eager mode: an out tensor keeps its strides unless it must be resized."""

    def same(what: str) -> str:
        return f"TORCH_GUARD_OR_FALSE(c10::sym_equals({out}.sym_{what}(), _result.value.sym_{what}()))"

    return [
        f"if (!{same('sizes')}) {{",
        "  _result.value = _result.value.contiguous();",
        f"}} else if (!{same('strides')}) {{",
        f"  _result.value = at::_ops::copy::call({out}, _result.value, false);",
        "}",
    ]


def _view_kernel(build: Build, group: ViewGroup, operator: Operator) -> str:
    assert group.copy
    schema, signature = operator.schema, operator.schema.signature
    prototype, base = build.lowering.dispatcher(operator), signature.arguments[0].name
    results = build.lowering.dispatcher(group.copy).returns
    unwrap = [f"auto _{t.name}_plain = opforge::unwrap({t.name}, opforge::stale);" for t in signature.tensors]
    arguments = _renamed(signature, "_plain")
    view_call = f"at::_ops::{schema.identifier}::call({arguments})"
    in_place = operator is group.inplace
    passing = [f"{view_call};", f"return {base};"] if in_place else [f"return {view_call};"]
    statements = [
        *(() if in_place else unwrap),
        f"if (!opforge::all_functional({base})) {{",
        *(
            f"  {line}"
            for line in (*(unwrap if in_place else ()), "const opforge::Unwrapped _scope;", *passing)
        ),
        "}",
        "const bool reapply_views = opforge::functional::getFunctionalizationReapplyViewsTLS();",
        f"const bool _needs_strides = opforge::lacks_strides({base}) && !disable_meta_reference();",
        f"opforge::Local<{results}> _strided{{}};",
        *_meta_run(operator, "_needs_strides", "_strided.value = "),
        f"auto _meta = {new_view_meta(build, group, operator)};",
    ]
    if in_place:
        statements.append(f"opforge::functional::mutate_view_meta({base}, _meta);")
    else:
        statements += [
            "opforge::Unwrapped _scope;",
            f"const opforge::Local<{results}> _result{{",
            f"    reapply_views ? {view_call} : at::_ops::{group.copy.schema.identifier}::call({arguments})}};",
            "_scope.end();",
            "auto _view =",
            f"    opforge::functional::create_functional_tensor_with_view_meta(_result.value, {base}, _meta);",
        ]
    result = base if in_place else "_view"
    statements += [
        f"if (_needs_strides) {{\n  opforge::functional::set_sizes_strides_offset({result}, _strided.value);\n}}",
        f"return {result};",
    ]
    return _kernel(operator, prototype, statements)
