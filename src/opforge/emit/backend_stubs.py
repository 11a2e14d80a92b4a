"""An out-of-tree or lazy backend's <Key>NativeFunctions.h and Register<Key>.cpp."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from opforge.emit.devices import ANY_GUARD, HELPERS, NO_GUARD, Device
from opforge.emit.files import File, Render
from opforge.emit.home import aten_home
from opforge.emit.key_source import Definitions, key_source
from opforge.emit.support_headers import DISPATCH_HEADERS, support_text, with_support
from opforge.emit.wrappers import STRUCTURED_STRATEGIES, Wrappers, impl_statement
from opforge.emit.writer import function, includes, indented
from opforge.lowering.cpp.conventions import Lowering
from opforge.model.backend import Backend
from opforge.model.registration import Registration
from opforge.releases.profiles import Release


def backend_files(
    backend: Backend, release: Release, render: Render, registrar: str | None = None
) -> Iterator[File]:
    """With `registrar`, kernels are registered by a call of `at::<registrar><Key>NativeFunctions()`."""
    yield File(_header_name(backend), partial(_header, backend, release, render))
    for key in backend.registrations:
        yield File(f"Register{key}.cpp", partial(_source, backend, key, registrar, release, render))
    for name in "Copy.h", *DISPATCH_HEADERS:
        yield File(f"opforge/{name}", partial(support_text, name))


def kernel_head(registration: Registration, lowering: Lowering, scope: str = "") -> str:
    assert registration.kernel
    prototype = lowering.dispatcher(registration.operator, registration.kernel.takes_symint)
    return prototype.head(scope + registration.kernel.name)


def _header_name(backend: Backend) -> str:
    return f"{backend.key}NativeFunctions.h"


def _header(backend: Backend, release: Release, render: Render) -> str:
    lowering = Lowering(release)
    declarations = [
        declaration
        for kernels in backend.kernels.values()
        for declaration in sorted(
            {f"static {kernel_head(kernel.registration, lowering)};" for kernel in kernels}
        )
    ]
    return render(
        "DispatchKeyNativeFunctions.h",
        namespace_prologue=f"namespace {backend.cpp_namespace} {{",
        namespace_epilogue=f"}} // namespace {backend.cpp_namespace}",
        class_name=backend.class_name,
        dispatch_declarations=indented(declarations),
    )


def _source(backend: Backend, key: str, registrar: str | None, release: Release, render: Render) -> str:
    registrations = backend.registrations[key]
    headers: list[str] = []
    helpers, support = HELPERS, ["Copy.h", "Register.h"]
    if any(registration.strategy in STRUCTURED_STRATEGIES for registration in registrations):
        headers += "ATen/Functions.h", "ATen/NativeFunctions.h"
        helpers += Device(ANY_GUARD if backend.device_guard else NO_GUARD).definition(release)
        support.append("Structured.h")
    wrappers = Wrappers(key, aten_home(release), guards=backend.device_guard)
    statements = [impl_statement(registration.operator) for registration in registrations]
    part = Definitions("at", "\n".join(map(wrappers.definition, registrations)))
    if registrar is None:
        part = part._replace(on_load=function(f"TORCH_LIBRARY_IMPL(aten, {key}, m)", statements))
    else:
        head = f"TORCH_API void {registrar}{key}NativeFunctions()"
        library = f"static auto m = MAKE_TORCH_LIBRARY_IMPL(aten, {key});"
        part = part._replace(on_call=f"{head};\n{function(head, [library, *statements])}")
    own = (_header_name(backend), *backend.extra_headers)
    source = key_source(
        key,
        helpers,
        [part],
        release,
        render,
        extra_cuda_headers="",
        external_backend_headers="\n".join(f'#include "{path}"' for path in own),
        dispatch_headers="",
        ops_headers=includes(headers),
    )
    return with_support(source, *support)
