"""This module finds what the binary's bypass needs of Python and of PyTorch, so that the binary need not import it."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from ctypes import Structure, c_ssize_t, c_uint16, c_void_p, py_object
from typing import Any

import torch
from torch.autograd import forward_ad

from ..transforms._opforge_shortcuts import OVERRIDES
from ._casts import AUTOCAST_KEYS

_C: Any = torch._C
# The number goes up with each change to the structs of StableBypass.h. The lists below are in their order.
_START = "{}_start_bypass_2"
_OF_PYTHON = (
    "Py_DecRef",
    "PyCapsule_GetPointer",
    "PyDict_GetItem",
    "PyDict_Size",
    "PyErr_Clear",
    "PyLong_AsLongLongAndOverflow",
    "PyObject_Call",
    "PyObject_CallNoArgs",
    "PyObject_GetAttr",
    "PyObject_Type",
    "PySequence_GetItem",
    "PySequence_Size",
    "PySet_Contains",
    "PyTuple_GetItem",
    "PyTuple_Size",
    "PyUnicode_AsUTF8AndSize",
)
# These are not in the stable ABI. Each name spells out the parameters, so a release that changes them lacks it.
_OF_TORCH = (
    "_ZN3c104impl28tls_is_dispatch_key_includedENS_11DispatchKeyE",
    "_ZN3c104impl28tls_is_dispatch_key_excludedENS_11DispatchKeyE",
    "_ZN3c104impl29tls_set_dispatch_key_excludedENS_11DispatchKeyEb",
    "_ZNK3c1010TensorImpl13requires_gradEv",
    "_ZNK3c1010TensorImpl11has_storageEv",
    "_ZN2at6native12is_inferenceERKNS_6TensorE",
    "_ZN5torch8autograd4impl12bump_versionERKN2at6TensorE",
)
_AUTOGRAD_KEYS = ("AutogradFunctionality", "AutogradOther", "AutogradNestedTensor")
_WATCHING_KEYS = ("Python", "FuncTorchDynamicLayerFrontMode", "PreDispatch", "PythonDispatcher", "Tracer")
_CLASSES = (bool, int, float, str, list, tuple, torch.Size, torch.Tensor, torch.nn.Parameter)
_add_reference = ctypes.PYFUNCTYPE(None, py_object)(("Py_IncRef", ctypes.pythonapi))


class Array(Structure):
    _fields_ = (("items", c_void_p), ("size", c_ssize_t))


class _Runtime(Structure):
    _fields_ = (
        ("py", c_void_p * len(_OF_PYTHON)),
        ("torch", c_void_p * len(_OF_TORCH)),
        ("objects", py_object * (len(_CLASSES) + 6)),
        ("tensor_offset", c_ssize_t),
        ("autograd_keys", Array),
        ("autograd_keys_of_views", Array),
        ("autocast_keys", Array),
        ("watching_keys", Array),
        ("inplace_or_view", c_uint16),
        ("autocast_cpu", c_uint16),
        ("autocast_cuda", c_uint16),
    )


def kept(value: Any) -> int:
    """Returns the address of a value of ctypes. It stays for good, as a call may come while Python shuts down."""
    _add_reference(value)
    return ctypes.addressof(value)


def array(element: Any, items: Sequence[Any]) -> Array:
    return Array(kept((element * len(items))(*items)), len(items))


def start(binary: str, namespace: str) -> int | None:
    """Returns the address of the binary's function for a call, or None if anything that it needs is missing."""
    # A search in the binary goes on in the libraries of PyTorch.
    library = ctypes.PyDLL(binary)
    try:
        function = library[_START.format(namespace)]
        questions = _C._is_torch_function_mode_enabled, forward_ad, "_current_level", OVERRIDES
        runtime = _Runtime(
            py=_addresses(ctypes.pythonapi, _OF_PYTHON),
            torch=_addresses(library, _OF_TORCH),
            objects=(None, False, *_CLASSES, *questions),
            tensor_offset=_tensor_offset(),
            autograd_keys=_keys(["ADInplaceOrView", *_AUTOGRAD_KEYS]),
            autograd_keys_of_views=_keys(_AUTOGRAD_KEYS),
            autocast_keys=_keys(AUTOCAST_KEYS),
            watching_keys=_keys(_WATCHING_KEYS),
            inplace_or_view=_number("ADInplaceOrView"),
            autocast_cpu=_number("AutocastCPU"),
            autocast_cuda=_number("AutocastCUDA"),
        )
    except (AttributeError, LookupError):
        return None
    function.argtypes, function.restype = (c_void_p,), c_void_p
    address: int = function(kept(runtime))
    return address


def _addresses(library: Any, names: Sequence[str]) -> tuple[int | None, ...]:
    return tuple(ctypes.cast(library[name], c_void_p).value for name in names)


def _keys(names: Sequence[str]) -> Array:
    return array(c_uint16, list(map(_number, names)))


def _number(name: str) -> int:
    key = _C._parse_dispatch_key(name)
    if key is None:
        raise LookupError(f"there is no dispatch key {name}")
    return int(key)


def _tensor_offset() -> int:
    """Returns where a Python tensor has the pointer to its `TensorImpl`. The stable ABI tells only from 2.14."""
    sample, step = torch.empty(0, device="cpu"), ctypes.sizeof(c_void_p)
    for offset in range(0, _C.TensorBase.__basicsize__, step):
        if c_void_p.from_address(id(sample) + offset).value == sample._cdata:
            return offset
    raise LookupError("a tensor has no pointer to its implementation")
