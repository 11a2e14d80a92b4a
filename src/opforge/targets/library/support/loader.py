"""Loads this package's compiled operators."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

import torch


class Library:
    def __init__(self, package: str, namespace: str, built_for: str | None) -> None:
        installed = ".".join(torch.__version__.split(".")[:2])
        if built_for not in (None, installed):
            raise ImportError(f"{package} was built for PyTorch {built_for}, not {installed}: build it again")
        binary = find_spec(f"{package}._C")
        if binary is None or binary.origin is None:
            raise ImportError(f"{package} is not compiled: it has no _C.so")
        torch.ops.load_library(binary.origin)  # type: ignore[no-untyped-call]
        self._set_defaults = ctypes.CDLL(binary.origin)[f"{namespace}_set_defaults"]

    @contextmanager
    def taking_rules(self) -> Iterator[None]:
        """Makes way for fakes and backwards. Afterwards, the defaults return wherever none came."""
        self._set_defaults(ctypes.c_bool(False))
        try:
            yield
        finally:
            self._set_defaults(ctypes.c_bool(True))
