"""This module registers what a namespace's operators have in Python."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch.library import Library

from ..transforms._opforge_shortcuts import override_label
from . import _casts, _guards, _texts, _variants
from ._calls import Kernel, Overload

_COMPOSITE = "CompositeExplicitAutograd"


class Namespace:
    def __init__(self, name: str) -> None:
        self.name = name
        # Other code may define operators in the namespace too.
        self._library: Any = Library(name, "FRAGMENT")  # type: ignore[no-untyped-call]
        self._defaults: Any = None
        # The labels of the default kernels in force, but for those that cast.
        self.labels_of_guards: set[str] = set()
        self._casting: set[Kernel] = set()
        self._found: dict[str, Overload] = {}
        self._shapeless: list[Overload] = []
        self._opaque: list[Overload] = []
        self._rules: list[tuple[Overload, Sequence[str], Kernel]] = []

    @property
    def names_to_bypass(self) -> list[str]:
        return [operator.name for operator in self._opaque]

    def define(self, schema: str, *tags: str) -> None:
        """Tags that this release lacks are left out."""
        self._library.define(
            schema, tags=[getattr(torch.Tag, tag) for tag in tags if hasattr(torch.Tag, tag)]
        )

    def make_copy(self, name: str, view: str) -> None:
        self._library.impl(name, _variants.copying(self._find(view)), f"{_COMPOSITE}NonFunctional")

    def make_functional(self, name: str, writer: str) -> None:
        self._library.impl(name, _variants.on_clones(self._find(name), self._find(writer)), _COMPOSITE)

    def make_out(self, name: str, source: str) -> None:
        self._library.impl(name, _variants.copying_out(self._find(name), self._find(source)), _COMPOSITE)

    def functionalize(self, name: str, functional: str, updates: Mapping[str, int]) -> None:
        kernel = _variants.through_functional(self._find(name), self._find(functional), updates)
        self._library.impl(name, kernel, "Functionalize")

    def select_backend(self, name: str) -> None:
        self._library.impl(
            name, _variants.selecting_backend(self._find(name)), "BackendSelect", with_keyset=True
        )

    def decode_texts(self, name: str, as_numbers: str, keys: Sequence[str]) -> None:
        kernel = _texts.decoding(self._find(name).call, self._find(as_numbers))
        for key in keys:
            self._library.m.impl(name, key, kernel, True)

    def default_to_no_shapes(self, name: str) -> None:
        self._shapeless.append(self._find(name))

    def default_to_no_backward(self, name: str) -> None:
        self._opaque.append(self._find(name))

    def default_autocast(self, name: str, policy: str | None = None) -> None:
        operator = self._find(name)
        kernel = _casts.under_autocast(operator, policy)
        self._rules.append((operator, _casts.AUTOCAST_KEYS, kernel))
        if policy:
            self._casting.add(kernel)

    def default_to_plain_copies(self, name: str) -> None:
        operator = self._find(name)
        self._rules.append((operator, _casts.VIEW_KEYS, _casts.on_plain_copies(operator)))

    def set_defaults(self, registered: bool) -> None:
        """Each is registered where the operator has no kernel of its author's."""
        if self._defaults is not None:
            self._defaults._destroy()
        self._defaults = Library(self.name, "IMPL")  # type: ignore[no-untyped-call]
        self.labels_of_guards.clear()
        if not registered:
            return
        for operator in self._shapeless:
            if not operator.has_kernel("Meta"):
                self._add_default(operator, "Meta", _variants.on_meta(operator), with_keyset=False)
        for operator in self._opaque:
            if not operator.has_kernel("Autograd"):
                self._add_default(operator, "Autograd", _guards.no_backward(operator), with_keyset=True)
            # Also where it has no write to note, as a backward may yet be registered. PyTorch registers none
            # for a view, whose tangent follows its base's.
            needs_tracker = operator.written or not operator.is_view
            if needs_tracker and not operator.has_kernel("ADInplaceOrView"):
                self._add_default(operator, "ADInplaceOrView", _guards.tracker(operator), with_keyset=True)
        for operator, keys, kernel in self._rules:
            for key in keys:
                if not operator.has_kernel(key):
                    self._add_default(operator, key, kernel, with_keyset=False)

    def _add_default(self, operator: Overload, key: str, kernel: Kernel, with_keyset: bool) -> None:
        # After `Library.impl`, PyTorch would refuse a backward that comes later.
        self._defaults.m.impl(operator.name, key, kernel, with_keyset)
        if kernel not in self._casting:
            self.labels_of_guards.add(override_label(operator.name, key))

    def _find(self, name: str) -> Overload:
        if name not in self._found:
            stem, _, overload = name.partition(".")
            packet = getattr(torch.ops, self.name).__getattr__(stem)
            self._found[name] = Overload(packet.__getattr__(overload or "default"))
        return self._found[name]
