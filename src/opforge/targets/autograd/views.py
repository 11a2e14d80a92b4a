"""ADInplaceOrViewType_*.cpp, which track views and versions, and ViewFuncs.h and ViewFuncs.cpp."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from opforge.emit.autograd.views import replay_declaration, replay_definition, view_kernel, writer_kernel
from opforge.emit.autograd_build import GENERATED, AutogradBuild, sharded
from opforge.emit.files import File
from opforge.emit.support_headers import with_support
from opforge.emit.wrappers import wrapper_name
from opforge.emit.writer import includes
from opforge.model.operator import Operator

_Kernel = tuple[Operator, str]


def kernel_files(build: AutogradBuild) -> Iterator[File]:
    count = build.facts.view_type_shards
    return sharded("ADInplaceOrViewType", count, partial(_kernels, build), partial(_kernel_source, build))


def replay_files(build: AutogradBuild) -> Iterator[File]:
    yield File(f"{GENERATED}ViewFuncs.h", partial(_replay_header, build))
    yield File(f"{GENERATED}ViewFuncs.cpp", partial(_replay_source, build))


def _headers(operators: Iterable[Operator]) -> str:
    return includes(f"ATen/ops/{operator.schema.root}_ops.h" for operator in operators)


def _kernels(build: AutogradBuild) -> Iterator[tuple[int, _Kernel]]:
    kernels = [(view.operator, view_kernel(view, build.home)) for view in build.derivatives.views]
    kernels += [(operator, writer_kernel(operator, build.home)) for operator in build.derivatives.writers]
    return ((build.signature_checksum(kernel[0]), kernel) for kernel in kernels)


def _kernel_source(build: AutogradBuild, kernels: Sequence[_Kernel], suffix: str) -> str:
    registrations = [
        f'opforge::impl(m, "{operator.schema.key}", &ADInplaceOrView::{wrapper_name(operator.schema)})'
        for operator, _ in kernels
    ]
    text = build.render(
        "ADInplaceOrViewType.cpp",
        ops_headers=_headers(operator for operator, _ in kernels),
        inplace_or_view_method_definitions="\n".join([definition for _, definition in kernels]),
        # The template has the last semicolon.
        inplace_or_view_wrapper_registrations=";\n".join(registrations),
    )
    return with_support(text, "Register.h", "Views.h")


def _replay_header(build: AutogradBuild) -> str:
    views = build.derivatives.views
    return build.render(
        "ViewFuncs.h",
        ops_headers=_headers(view.operator for view in views),
        view_func_declarations="\n".join([replay_declaration(view, build.home) for view in views]),
    )


def _replay_source(build: AutogradBuild) -> str:
    definitions = "\n".join([replay_definition(view, build.home) for view in build.derivatives.views])
    return with_support(build.render("ViewFuncs.cpp", view_func_definitions=definitions), "ViewState.h")
