"""Fills the two templates of a dispatch key's source, for ATen and for a backend."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from opforge.emit.files import Render
from opforge.emit.writer import namespace
from opforge.releases.profiles import Release


class Definitions(NamedTuple):
    """Those of one C++ namespace."""

    scope: str
    wrappers: str
    # Registrations that run as the library is loaded, and those that wait for a call.
    on_load: str = ""
    on_call: str = ""
    entry_points: str = ""


def key_source(
    key: str, helpers: str, parts: Iterable[Definitions], release: Release, render: Render, **headers: str
) -> str:
    """`helpers` goes into an unnamed namespace in `at`. `headers` fills the placeholders for includes."""
    has_place = release.helpers_in_key_template
    texts = [] if has_place else [namespace("at", namespace("", helpers))]
    texts += (
        render(
            "RegisterDispatchDefinitions.ini",
            ns_prologue=f"namespace {part.scope} {{",
            ns_epilogue=f"}} // namespace {part.scope}",
            dispatch_anonymous_definitions=part.wrappers,
            static_init_dispatch_registrations=part.on_load,
            deferred_dispatch_registrations=part.on_call,
            dispatch_namespace=key.lower(),
            dispatch_namespaced_definitions=part.entry_points,
            **({} if has_place else {"dispatch_helpers": ""}),
        )
        for part in parts
    )
    placed = {"dispatch_helpers": helpers} if has_place else {}
    return render("RegisterDispatchKey.cpp", dispatch_definitions="\n".join(texts), **headers, **placed)
