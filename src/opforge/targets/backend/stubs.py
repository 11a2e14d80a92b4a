"""<Key>NativeFunctions.h and Register<Key>.cpp."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from opforge.emit.devices import ANY_GUARD, HELPERS, NO_GUARD, Device
from opforge.emit.files import Render
from opforge.emit.home import aten_home
from opforge.emit.support_headers import DISPATCH_HEADERS, support_files, with_support
from opforge.emit.wrappers import STRUCTURED_STRATEGIES, Wrappers, impl_statement
from opforge.emit.writer import (
    function,
    includes,
    indented,
)
from opforge.lowering.cpp.conventions import Lowering
from opforge.model.backend import Backend
from opforge.model.registration import Registration
from opforge.releases.profiles import Release


def backend_files(backend: Backend, release: Release, render: Render) -> dict[str, str]:
    home = aten_home(release)
    declarations = [
        declaration
        for kernels in backend.kernels.values()
        for declaration in sorted(
            {f"static {kernel_head(kernel.registration, home.lowering)};" for kernel in kernels}
        )
    ]
    header = f"{backend.key}NativeFunctions.h"
    files = {
        header: render(
            "DispatchKeyNativeFunctions.h",
            namespace_prologue=f"namespace {backend.cpp_namespace} {{",
            namespace_epilogue=f"}} // namespace {backend.cpp_namespace}",
            class_name=backend.class_name,
            dispatch_declarations=indented(declarations),
        ),
        "opforge/Copy.h": Path(__file__).with_name("Copy.h").read_text(encoding="utf-8"),
        **support_files(DISPATCH_HEADERS),
    }
    for key, registrations in backend.registrations.items():
        wrappers = Wrappers(key, home, guards=backend.device_guard)
        files[f"Register{key}.cpp"] = _source(backend, key, registrations, wrappers, header, release, render)
    return files


def kernel_head(registration: Registration, lowering: Lowering, scope: str = "") -> str:
    assert registration.kernel
    prototype = lowering.dispatcher(registration.operator, registration.kernel.takes_symint)
    return prototype.head(scope + registration.kernel.name)


def _source(
    backend: Backend,
    key: str,
    registrations: Sequence[Registration],
    wrappers: Wrappers,
    header: str,
    release: Release,
    render: Render,
) -> str:
    headers, helpers, support = ["ATen/Functions.h"], HELPERS, ["Copy.h", "Register.h"]
    if any(registration.strategy in STRUCTURED_STRATEGIES for registration in registrations):
        headers.append("ATen/NativeFunctions.h")
        helpers += Device(ANY_GUARD if backend.device_guard else NO_GUARD).definition(release)
        support.append("Structured.h")
    statements = [impl_statement(registration.operator) for registration in registrations]
    definitions = render(
        "RegisterDispatchDefinitions.ini",
        ns_prologue="namespace at {",
        ns_epilogue="} // namespace at",
        dispatch_anonymous_definitions="\n".join(map(wrappers.definition, registrations)),
        static_init_dispatch_registrations=function(f"TORCH_LIBRARY_IMPL(aten, {key}, m)", statements),
        deferred_dispatch_registrations="",
        dispatch_namespace=key.lower(),
        dispatch_namespaced_definitions="",
    )
    source = render(
        "RegisterDispatchKey.cpp",
        extra_cuda_headers="",
        external_backend_headers="\n".join(f'#include "{path}"' for path in (header, *backend.extra_headers)),
        dispatch_headers="",
        ops_headers=includes(headers),
        dispatch_helpers=helpers,
        dispatch_definitions=definitions,
    )
    return with_support(source, *support)
