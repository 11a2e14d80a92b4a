"""CompositeViewCopyKernels.cpp: the kernels of view copies and of `autogen` variants.

`clone_arg`, `copy_arg` and `resize_out_helper` come from the template.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from opforge.emit.files import File
from opforge.emit.wrappers import result_element, return_statement
from opforge.lowering.cpp.conventions import Lowering
from opforge.lowering.cpp.convert import arguments_for, forward, options_of
from opforge.lowering.cpp.text import function, includes
from opforge.model.dispatch import EXPLICIT, NON_FUNCTIONAL
from opforge.model.groups import Group
from opforge.model.operator import Operator, Quirk
from opforge.model.types import TENSOR
from opforge.targets.aten.build import Build, operator_headers

_CLONE = "clone(at::MemoryFormat::Contiguous)"


def files(build: Build) -> Iterator[File]:
    yield File("CompositeViewCopyKernels.cpp", partial(_source, build))


def _source(build: Build) -> str:
    lowering = build.lowering
    copies = [(group.view, group.copy) for group in build.model.views if group.generates_copy and group.copy]
    functionals = [group for group in build.model.groups if group.functional.is_generated]
    outs = [group for group in build.model.groups if group.out.is_generated]
    involved = [operator for pair in copies for operator in pair] + [
        group.out for group in functionals + outs
    ]
    return build.render(
        "CompositeViewCopyKernels.cpp",
        ops_headers=includes(operator_headers(involved, "_ops", "_native")),
        CompositeViewCopyKernel_Definitions="\n".join([view_copy_kernel(*pair, lowering) for pair in copies]),
        GeneratedCompositeFunctional_Definitions="\n".join(
            [functional_kernel(g, lowering) for g in functionals]
        ),
        GeneratedCompositeOut_Definitions="\n".join([out_kernel(group, lowering) for group in outs]),
    )


def view_copy_kernel(view: Operator, copy: Operator, lowering: Lowering, stubs: str = "at::_ops") -> str:
    kernel = copy.kernels[NON_FUNCTIONAL]
    prototype = lowering.native(copy, kernel.takes_symint)
    head = prototype.head(kernel.name)
    call = f"{stubs}::{view.schema.identifier}::call({forward(prototype, lowering.dispatcher(view))})"
    if view.schema.returns[0].type is not TENSOR:
        return function(
            head,
            [
                f"auto _views = {call};",
                f"for (auto& _view : _views) _view = _view.{_CLONE};",
                "return _views;",
            ],
        )
    statements = []
    if Quirk.COPIES_BY_RESHAPE in copy.quirks:
        # torchgen spells this one parameter with the alias, and the definitions are compared as text.
        head = head.replace("c10::SymIntArrayRef", "at::SymIntArrayRef")
        statements = [
            "if (!at::detail::computeStride(self.sym_sizes(), self.sym_strides(), infer_size_dv(size, self.sym_numel()))) {",
            "  return self.reshape_symint(size);\n}",
        ]
    return function(head, [*statements, f"return {call}.{_CLONE};"])


def functional_kernel(group: Group, lowering: Lowering, stubs: str = "at::_ops") -> str:
    """Runs the writing variant on clones, and returns those."""
    writer = group.inplace or group.mutable
    assert writer
    signature, prototype = writer.schema.signature, lowering.dispatcher(group.functional)
    clones = {written.name: f"_{written.name}_clone" for written in signature.mutated}
    arguments = arguments_for(prototype.parameters, lowering.dispatcher(writer).parameters, clones)
    count = sum(not result.writes for result in signature.returns)
    return function(
        prototype.head(group.functional.kernels[EXPLICIT].name),
        [
            *[f"auto {clone} = clone_arg({name});" for name, clone in clones.items()],
            f"{'auto _result = ' if count else ''}{stubs}::{writer.schema.identifier}::call({', '.join(arguments)});",
            *return_statement(
                [*(result_element("_result", index, count) for index in range(count)), *clones.values()]
            ),
        ],
    )


def out_kernel(group: Group, lowering: Lowering, stubs: str = "at::_ops") -> str:
    """Runs the functional variant, and copies its results out."""
    functional, signature = group.functional, group.out.schema.signature
    prototype = lowering.dispatcher(group.out)
    given = options_of(signature.outs[0].name) if functional.schema.signature.options else None
    arguments = arguments_for(prototype.parameters, lowering.dispatcher(functional).parameters, given)
    statements = [f"auto _result = {stubs}::{functional.schema.identifier}::call({', '.join(arguments)});"]
    for index, out in enumerate(signature.outs):
        value = result_element("_result", index, len(functional.schema.returns))
        statements += f"resize_out_helper({out.name}, {value});", f"copy_arg({out.name}, {value});"
    statements += return_statement([out.name for out in signature.outs if signature.returns])
    return function(prototype.head(group.out.kernels[EXPLICIT].name), statements)
