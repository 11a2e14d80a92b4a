"""The bypass takes a call that needs no gradient past the autograd kernels, each a slow trip through Python.

The binary's StableBypass.h decides which calls those are. This module describes the operators to it, in its structs.
"""

from __future__ import annotations

import ctypes
import re
import sys
from collections.abc import Collection, Iterable, Sequence
from ctypes import Structure, c_bool, c_char_p, c_int, c_void_p, py_object
from functools import cache
from types import MethodType
from typing import Any

import torch
from torch._library import autograd as registration

from ..transforms._opforge_invocation import find, has_kernel, member
from ..transforms._opforge_shortcuts import FORMULAS, override_label, replace_call
from ._calls import Overload
from ._casts import AUTOCAST_KEYS
from ._opforge_bypass_runtime import Array, array, kept, start

# The newest in which its tests have run. A later one may watch calls in a way that the bypass would skip.
NEWEST_RELEASE = [2, 14]
_C: Any = torch._C
_VARARGS_AND_KEYWORDS = 3
# The numbers of the binary's `Kind`. A type that is absent here is an exact one.
_EXACT = 0
_KINDS = {"Optional": 1, "List": 2, "Tensor": 3, "int": 4, "float": 5, "str": 6}
_CLASSES = {
    "bool": bool,
    "ScalarType": torch.dtype,
    "Layout": torch.layout,
    "MemoryFormat": torch.memory_format,
    "Device": torch.device,
    "Generator": torch.Generator,
}
_BACKENDS = ("CPU", "CUDA", "XPU", "MPS", "HPU", "XLA", "PrivateUse1", "Meta", "NestedTensor", "Other")
# The last is that of a registered backward.
_AUTOGRAD_KEYS = ("ADInplaceOrView", *(f"Autograd{backend}" for backend in _BACKENDS), "Autograd")
_DECOMPOSING_KEYS = ("CompositeImplicitAutograd", "CompositeImplicitAutogradNestedTensor")


class _Type(Structure):
    _fields_ = (("kind", c_int), ("exact", py_object), ("element", c_void_p))


class _Parameter(Structure):
    _fields_ = (
        ("name", py_object),
        ("type", c_void_p),
        ("is_keyword_only", c_bool),
        ("has_default", c_bool),
        ("is_written", c_bool),
    )


class _Layer(Structure):
    _fields_ = (("labels", Array), ("is_known", c_bool))


class _Overload(Structure):
    _fields_ = (
        ("parameters", Array),
        ("call", py_object),
        ("autograd", _Layer),
        ("autocast", _Layer),
        ("writes", c_bool),
        ("is_view", c_bool),
    )


class _Callee(Structure):
    _fields_ = (("general", py_object), ("overloads", Array))


class _MethodDef(Structure):
    _fields_ = (("name", c_char_p), ("function", c_void_p), ("flags", c_int), ("doc", c_char_p))


class Bypass:
    """It serves no call until it is switched on."""

    def __init__(self, binary: str, namespace: str, names: Iterable[str]) -> None:
        """`namespace` is the binary's first, and `names` are those of the overloads to serve."""
        self._served: dict[str, _Overload] = {}
        self._labels_of_backwards: set[str] = set()
        self._enter = start(binary, namespace) if hasattr(_C, "_dispatch_call_boxed") else None
        if self._enter is None:
            return
        operators = list(map(find, names))
        for operator in operators:
            overload = self._served[operator.name()] = _overload(operator)
            replace_call(operator, self._function(operator._op, [overload]))
        for packet in {id(one.overloadpacket): one.overloadpacket for one in operators}.values():
            members = (
                member(packet, name or "default", torch._ops.OpOverload) for name in packet._overload_names
            )
            overloads = [self._served.get(one.name()) or _overload(one) for one in members]
            replace_call(packet, self._function(packet._op, overloads))
        self._watch_backwards()

    def switch(self, guards: Collection[str]) -> None:
        """`guards` has the labels of the default kernels that it may stand in for. Any other kernel sees each call."""
        known = {*guards, *FORMULAS, *self._labels_of_backwards}
        for name, overload in self._served.items():
            keys = *_AUTOGRAD_KEYS, *_DECOMPOSING_KEYS
            overload.autograd.is_known = bool(guards) and all(
                override_label(name, key) in known or not has_kernel(name, key) for key in keys
            )
            overload.autocast.is_known = all(override_label(name, key) in known for key in AUTOCAST_KEYS)

    def _watch_backwards(self) -> None:
        """The kernel of `register_autograd` does nothing for such a call either. Its label does not tell it apart."""
        usual = registration.make_autograd_impl

        def noting(op: Any, info: Any) -> Any:
            if op.name() in self._served:
                self._labels_of_backwards.add(override_label(op.name(), "Autograd"))
                self._served[op.name()].autograd.labels.size = len(_AUTOGRAD_KEYS) - 1
            return usual(op, info)

        registration.make_autograd_impl = noting

    def _function(self, general: Any, overloads: Sequence[_Overload]) -> Any:
        callee = kept(_Callee(general, array(c_void_p, list(map(kept, overloads)))))
        capsule = _from_python("PyCapsule_New", c_void_p, c_char_p, c_void_p)(callee, None, None)
        name, doc = general.__name__.encode(), (general.__doc__ or "").encode()
        definition = kept(_MethodDef(name, self._enter, _VARARGS_AND_KEYWORDS, doc))
        make = _from_python("PyCFunction_NewEx", c_void_p, py_object, py_object)
        return make(definition, capsule, general.__module__)


@cache
def _from_python(name: str, *parameters: Any) -> Any:
    """Returns a function of Python's C interface that makes an object."""
    return ctypes.PYFUNCTYPE(py_object, *parameters)((name, ctypes.pythonapi))


def _overload(operator: Any) -> _Overload:
    parameters = list(map(_parameter, operator._schema.arguments))
    return _Overload(
        parameters=array(_Parameter, parameters),
        call=MethodType(_C._dispatch_call_boxed, operator._handle),
        autograd=_layer(operator.name(), _AUTOGRAD_KEYS),
        autocast=_layer(operator.name(), AUTOCAST_KEYS),
        writes=any(parameter.is_written for parameter in parameters),
        is_view=Overload(operator).is_view,
    )


def _layer(name: str, keys: Sequence[str]) -> _Layer:
    return _Layer(labels=array(py_object, [override_label(name, key) for key in keys]))


def _parameter(argument: Any) -> _Parameter:
    return _Parameter(
        name=sys.intern(argument.name),
        type=_type(str(argument.real_type)),
        is_keyword_only=argument.kwarg_only,
        has_default=argument.has_default_value(),
        is_written=argument.alias_info is not None and argument.alias_info.is_write,
    )


@cache
def _type(text: str) -> int:
    """Returns the address of the type with a text like `Optional[List[int]]`."""
    if container := re.fullmatch(r"(Optional|List)\[(.*)\]", text):
        return kept(_Type(_KINDS[container[1]], None, _type(container[2])))
    return kept(_Type(_KINDS.get(text, _EXACT), _CLASSES.get(text), None))
