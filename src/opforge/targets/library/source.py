"""library.cpp: the schemas, and all that stands between the dispatcher and the author's kernels."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from opforge.emit.devices import ANY_GUARD, Device, device_of_key
from opforge.emit.functionalization import kernel_name, mutation_kernel, rehearsal
from opforge.emit.home import Home
from opforge.emit.operators import stubs
from opforge.emit.registration import backend_selector, schema_definitions
from opforge.emit.variants import functional_kernel, out_kernel, view_copy_kernel
from opforge.emit.wrappers import (
    STRUCTURED_STRATEGIES,
    Wrappers,
    impl_statement,
    wrapper_name,
)
from opforge.emit.writer import (
    branch,
    function,
    indented,
    namespace,
)
from opforge.model.cpp_names import VARIANT_HELPERS
from opforge.model.dispatch import GUARDED_KEYS, META
from opforge.model.model import Model
from opforge.model.registration import Registration, Strategy
from opforge.releases.profiles import Release
from opforge.targets.library.frames import fill

# Other backends allocate through the dispatcher, so that this file needs none of their headers.
_ALLOCATED_DIRECTLY = ("CPU", META)


def library_source(model: Model, home: Home, release: Release) -> str:
    name = model.library
    parts = [
        *(_key_section(model, key, found, home, release) for key, found in model.registrations.items()),
        *_backend_select(model, home),
        *_functionalization(model, home, release),
    ]
    variants = list(_variants(model, home))
    if variants:
        helpers = "".join(f"using opforge::library::{helper};\n" for helper in VARIANT_HELPERS)
        parts.insert(0, namespace("generated", "\n".join([helpers, *variants])))
    headers = ["Autograd.h", "Direct.h", "Dispatch.h", "Kernels.h", "Register.h"]
    headers += ["Shapes.h"] * any(group.out.structured for group in model.groups)
    headers += ["Variants.h"] * bool(variants or model.mutations)
    return fill(
        "support/library.cpp.in",
        namespace=name,
        includes="\n".join(f'#include "opforge/{header}"' for header in headers),
        stubs="\n".join(stubs(operator, home) for operator in model.operators),
        schemas=function(
            f"TORCH_LIBRARY_FRAGMENT({name}, m)", [schema_definitions(model.operators, model.tags)]
        ),
        kernels="\n".join(parts),
        default_shapes=_default_shapes(model, home),
        opaque="\n"
        + indented(
            [f"opforge::library::opaque<_ops::{operator.schema.struct}>," for operator in model.opaque],
            "    ",
        ),
    )


def _scope(key: str) -> str:
    return f"under_{key}"


def _section(model: Model, key: str, definitions: Sequence[str], statements: Sequence[str]) -> str:
    block = function(f"TORCH_LIBRARY_IMPL({model.library}, {key}, m)", statements)
    return namespace(_scope(key), "\n".join([*definitions, block * bool(statements)]))


def _variants(model: Model, home: Home) -> Iterator[str]:
    for view, copy in model.view_copies:
        yield view_copy_kernel(view, copy, home)
    for group in model.groups:
        if group.functional.is_generated:
            yield functional_kernel(group, home)
        if group.out.is_generated:
            # The functional form would lose the writes to inputs.
            yield out_kernel(group._replace(functional=group.mutable or group.functional), home)


def _key_section(
    model: Model, key: str, registrations: Sequence[Registration], home: Home, release: Release
) -> str:
    wrappers = Wrappers(key, home, guards=key in GUARDED_KEYS)
    definitions = [wrappers.definition(found) for found in registrations if _needs_wrapper(key, found)]
    if any(found.strategy in STRUCTURED_STRATEGIES for found in registrations):
        device = device_of_key(key, release, rocm=False) if key in _ALLOCATED_DIRECTLY else Device(ANY_GUARD)
        definitions.insert(0, device.definition(release))
    statements = [
        f'opforge::library::Direct<{_address(home, key, found)}>::impl(m, "{found.operator.schema.key}");'
        for found in registrations
        if found.strategy is not Strategy.SHAPES_ONLY
    ]
    return _section(model, key, definitions, statements)


def _needs_wrapper(key: str, registration: Registration) -> bool:
    """One that only passes its arguments on would cost a call."""
    operator, strategy, kernel, _, _ = registration
    if strategy is not Strategy.KERNEL or kernel is None or key in GUARDED_KEYS:
        return True
    return operator.schema.signature.has_symint and not kernel.takes_symint


def _address(home: Home, key: str, registration: Registration) -> str:
    operator, strategy, kernel, group, _ = registration
    own = home.stub(operator)
    if kernel and not _needs_wrapper(key, registration):
        return f"static_cast<{own}::ptr_schema>(&::{kernel.scope}::{kernel.name})"
    wrapper = f"&{_scope(key)}::{wrapper_name(operator.schema)}"
    if group and strategy is Strategy.SHAPES_ONLY:
        functional = home.stub(group.functional)
        return f"&opforge::library::Shapes<{own}, {functional}, {wrapper}>::call"
    return wrapper


def _default_shapes(model: Model, home: Home) -> str:
    """The Meta kernels that the author did not write, and may replace with a fake."""
    statements = [
        (found.operator, impl_statement(found.operator, _address(home, META, found)))
        for found in model.registrations.get(META, ())
        if found.strategy is Strategy.SHAPES_ONLY
    ]
    statements += [
        (operator, f'm.impl("{operator.schema.key}", opforge::library::unchanged_on_meta());')
        for operator in model.shapeless
    ]
    return "\n" + indented(
        branch(f"opforge::library::lacks_meta_kernel<_ops::{operator.schema.struct}>()", [statement])
        for operator, statement in statements
    )


def _backend_select(model: Model, home: Home) -> Iterator[str]:
    if factories := model.backend_selected:
        definitions = [backend_selector(operator, home) for operator in factories]
        yield _section(model, "BackendSelect", definitions, list(map(impl_statement, factories)))


def _functionalization(model: Model, home: Home, release: Release) -> Iterator[str]:
    keys = ", ".join(f"c10::DispatchKey::{key}" for key in release.keys_hidden_from_rehearsals)
    hidden = f"c10::functorch_transforms_ks | c10::DispatchKeySet({{{keys}}})"
    own = rehearsal("&opforge::library::meta_like", hidden, "&opforge::library::skips_rehearsals")
    definitions = [own] * bool(model.mutations)
    statements = []
    for mutation in model.mutations:
        definitions.append(mutation_kernel(mutation, home))
        statements.append(impl_statement(mutation.operator, f"&{kernel_name(mutation.operator)}"))
    for key, view in model.followed_views:
        statements.append(impl_statement(view.operator, _address(home, key, view)))
    if statements:
        yield _section(model, "Functionalize", definitions, statements)
