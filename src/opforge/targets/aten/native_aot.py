"""The hooks through which kernels compiled ahead of time get the first try at a call."""

from __future__ import annotations

from opforge.lowering.cpp_text import comma_list
from opforge.model.registration import NativeAot
from opforge.targets.aten.build import Build


def stub_header(build: Build) -> str:
    declarations = []
    for hook in build.model.native_aot:
        if hook.group:
            parameters = build.lowering.impl(hook.group).definition
        else:
            prototype = build.lowering.dispatcher(hook.operator)
            parameters = comma_list(prototype.definition, f"{prototype.returns}& aot_result")
        declarations.append(
            f"using {hook.name}_aot_fn = bool (*)({parameters});\n"
            f"DECLARE_DISPATCH({hook.name}_aot_fn, {hook.name}_aot_stub)\n"
        )
    return build.render("NativeAotStubs.h", native_aot_stub_declarations="\n".join(declarations))


def stub_source(build: Build) -> str:
    definitions = [
        f"DEFINE_DISPATCH({hook.name}_aot_stub);\nREGISTER_NO_CPU_DISPATCH({hook.name}_aot_stub)\n"
        for hook in build.model.native_aot
    ]
    return build.render("NativeAotStubs.cpp", native_aot_stub_definitions="\n".join(definitions))


def handles_call(hook: NativeAot, arguments: str) -> str:
    """An expression that runs the compiled kernel if it may, and is true if that took the call."""
    allowed = (
        "!at::globalContext().maskUnconditionalNativeAot()"
        if hook.unconditional
        else "at::globalContext().allowNativeAot()"
    )
    stub, device = f"at::native::{hook.name}_aot_stub", f"c10::DeviceType::{hook.key}"
    return f"{allowed} &&\n    {stub}.is_device_supported({device}) &&\n    {stub}({device}, {arguments})"
