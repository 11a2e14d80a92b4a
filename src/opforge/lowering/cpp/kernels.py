"""What the author of a kernel or of a meta function must define, as C++ declarations."""

from __future__ import annotations

from collections.abc import Sequence

from opforge.lowering.cpp.conventions import Lowering
from opforge.model.dispatch import Kernel
from opforge.model.groups import Group
from opforge.model.operator import Operator


def kernel_declaration(operator: Operator, kernel: Kernel, lowering: Lowering) -> str:
    prototype = lowering.native(operator, kernel.takes_symint)
    return f"{prototype.returns} {kernel.name}({prototype.declaration});"


def meta_class_name(group: Group) -> str:
    return f"structured_{group.functional.schema.identifier}"


def meta_function_head(group: Group, lowering: Lowering) -> str:
    schema = group.functional.schema
    macro = "TORCH_PRECOMPUTE_META_FUNC" if group.out.precomputed else "TORCH_META_FUNC"
    names = f"2({schema.stem}, {schema.overload_name})" if schema.overload_name else f"({schema.stem})"
    return f"{macro}{names}({lowering.meta(group).definition})"


def impl_function_head(group: Group, kernel: Kernel, lowering: Lowering) -> str:
    return f"TORCH_IMPL_FUNC({kernel.name})({lowering.impl(group).definition})"


def structured_class(
    group: Group, kernel: Kernel, lowering: Lowering, export: str = "TORCH_API", meta_scope: str = "at::meta"
) -> str:
    return (
        f"struct {export} structured_{kernel.name} : public {meta_scope}::{meta_class_name(group)} {{\n"
        f"  {lowering.impl(group).head('impl')};\n}};"
    )


def meta_class(group: Group, lowering: Lowering, export: str = "TORCH_API") -> str:
    members = []
    if precomputed := group.out.precomputed:
        parameters = lowering.dialect(group.out, "structured", False).parameters(precomputed.values)
        fields = [(value.type.removeprefix("const ").removesuffix(" &"), value.name) for value in parameters]
        members += _precompute_struct(fields, export)
        members.append(f"using meta_return_ty = precompute_out<{', '.join(['true'] * len(fields))}>;")
    members.append(f"{lowering.meta(group).head('meta')};")
    base = group.out.structured_inherits or "at::impl::MetaBase"
    body = "".join(f"  {line}\n" for line in members)
    return f"struct {export} {meta_class_name(group)} : public {base} {{\n{body}}};\n"


def _precompute_struct(fields: Sequence[tuple[str, str]], export: str) -> list[str]:
    """Its type records which fields are set, so a meta function that forgets one does not compile."""
    flags = [name.upper() for _, name in fields]
    lines = [
        f"template <{', '.join(f'bool {flag} = false' for flag in flags)}>",
        f"struct {export} precompute_out {{",
    ]
    for type, name in fields:
        after = ", ".join("true" if flag == name.upper() else flag for flag in flags)
        values = ", ".join("value" if other == name else f"this->{other}" for _, other in fields)
        lines += [
            f"  precompute_out<{after}> set_{name}({type} value) {{",
            f'    static_assert(!{name.upper()}, "{name} is set twice");',
            f"    return {{{values}}};",
            "  }",
        ]
    return [*lines, *(f"  {type} {name};" for type, name in fields), "};"]
