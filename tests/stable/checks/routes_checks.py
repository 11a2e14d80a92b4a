"""A call gives the same through a package's own route as through PyTorch's. built.py runs this in each release.

That route is the bypass for compiled kernels, and the direct call for Python's.
"""

import gc
import os
import random
import re
import sys
import threading
import warnings
from contextlib import contextmanager, nullcontext
from unittest import mock

import graded
import pytest
import snakes
import torch
import tutorial
from outer import _ops as forms
from torch import Tensor
from torch._subclasses import FakeTensorMode
from torch.autograd import forward_ad
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

CASES = int(os.environ.get("ROUTE_CASES", "1500"))
COMPILED = forms, graded, tutorial
PACKETS = [
    getattr(package, name)
    for package in (*COMPILED, snakes)
    for name in package.__all__
    # The first counts its calls, and the second needs an accelerator.
    if name not in ("draw", "current_device")
]
# What the modes and the subclass have been shown.
SEEN = []


@contextmanager
def through_pytorch():
    """Turns both routes off, for nested calls too."""
    for package in COMPILED:
        package._library._bypass.switch(())
    try:
        with mock.patch.object(snakes._opforge_direct, "is_idle", lambda: False):
            yield
    finally:
        for package in COMPILED:
            library = package._library
            library._bypass.switch(set().union(*(one.labels_of_guards for one in library._namespaces)))


def own_function(caller):
    """Returns the function that PyTorch had made for an overload or a packet."""
    if isinstance(caller, torch._ops.OpOverloadPacket):
        return torch._C._jit_get_operation(caller._qualified_op_name)[0]
    return torch._C._get_operation_overload(caller._schema.name, caller._schema.overload_name)[0]


def is_guarded_in_python(function, *args, **kwargs):
    files = set()
    sys.setprofile(lambda frame, event, _: files.add(os.path.basename(frame.f_code.co_filename)))
    try:
        function(*args, **kwargs)
    finally:
        sys.setprofile(None)
    return bool(files & {"_guards.py", "_casts.py", "_opforge_autograd.py"})


# ---- Arguments


class Watched(Tensor):
    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        SEEN.append(getattr(function, "__name__", ""))
        return super().__torch_function__(function, types, args, kwargs)


class Wrapper(Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, inner):
        self = Tensor._make_wrapper_subclass(cls, inner.shape, dtype=inner.dtype)
        self.inner = inner
        return self

    @classmethod
    def __torch_dispatch__(cls, function, types, args=(), kwargs=None):
        SEEN.append(str(function))
        args, kwargs = tree_map(lambda one: getattr(one, "inner", one), (args, kwargs or {}))
        return function(*args, **kwargs)


def escaped(tensor):
    """Returns a wrapper that has outlived its transform. It needs no gradient, though its tensor may."""
    kept = []
    torch.func.grad(lambda x: (kept.append(tensor * 1), x)[1])(torch.ones(()))
    return kept[0]


ODD_TENSORS = [
    lambda x: x.requires_grad_(),
    lambda x: x.requires_grad_() * 1,
    lambda x: torch.nn.Parameter(x),
    lambda x: torch.nn.Parameter(x, requires_grad=False),
    lambda x: torch.inference_mode()(x.clone)(),
    lambda x: x.as_subclass(Watched),
    Wrapper,
    escaped,
    lambda x: escaped(x.requires_grad_()),
    lambda x: x.t(),
    lambda x: x[:1].expand(2, 2),
    lambda x: x[:0],
    lambda x: x._neg_view(),
    lambda x: (x * 1j).conj(),
    lambda x: x.long(),
    lambda x: x.to("meta"),
    lambda x: x.to_sparse(),
    lambda x: torch._efficientzerotensor(x.shape, dtype=x.dtype),
    lambda x: forward_ad.make_dual(x, x + 1) if forward_ad._current_level >= 0 else x,
]
RIGHT = {
    "int": [2, 1, 0, -1],
    "float": [0.5, -1.0, 2, float("inf")],
    "number": [2, 0.5, True],
    "bool": [True, False],
    "str": ["", "é\0"],
    "ScalarType": [torch.float, torch.int8],
    "Layout": [torch.strided],
    "MemoryFormat": [torch.contiguous_format, torch.channels_last],
    "Device": [torch.device("cpu"), torch.device("meta")],
}
ODD = [
    *(1, True, 0.5, 1j, 2**63, -(2**63) - 1, 10**400, "cpu", "\ud800", b"x", [], [1], (0.5, 1), [2**63]),
    *(torch.Size([1, 2]), range(2), torch.float, torch.device("cpu"), object, type("Int", (int,), {})(1)),
]


class Arguments:
    """Makes those of one call. Most are right."""

    def __init__(self, choose, schema):
        self.choose, self.tensors = choose, []
        self.dtype = torch.double if schema.name.startswith("graded") else torch.float
        self.oddness = choose.choice([0, 0.1, 0.4])
        self.args, self.kwargs = [], {}
        for argument in schema.arguments:
            is_left_out = choose.random() < (0.4 if argument.has_default_value() else self.oddness / 8)
            by_name = argument.kwarg_only or len(self.args) < schema.arguments.index(argument)
            if is_left_out:
                continue
            value = self.value(str(argument.real_type))
            if by_name != (choose.random() < (self.oddness / 4 if by_name else 0.15)):
                self.kwargs[argument.name] = value
            else:
                self.args.append(value)
        if choose.random() < self.oddness / 4:
            self.kwargs[choose.choice(["unknown", *(one.name for one in schema.arguments)])] = 1

    def value(self, type):
        choose = self.choose
        if choose.random() < self.oddness / 3:
            # PyTorch takes None for an undefined tensor, which a kernel need not expect.
            return choose.choice([*ODD, self.tensor(), *([] if type == "Tensor" else [None])])
        if inner := re.fullmatch(r"Optional\[(.*)\]", type):
            return self.value(inner[1]) if choose.random() < 0.7 else None
        if inner := re.fullmatch(r"List\[(.*)\]", type):
            return choose.choice([list, tuple])(
                self.value(inner[1]) for _ in range(choose.choice([0, 2, 2, 3]))
            )
        return self.tensor() if type == "Tensor" else choose.choice(RIGHT[type])

    def tensor(self):
        if self.tensors and self.choose.random() < self.oddness / 3:
            return self.choose.choice(self.tensors)
        tensor = torch.tensor([[1, -2], [3, self.choose.random()]], dtype=self.dtype)
        if self.choose.random() < self.oddness * 1.5:
            tensor = self.choose.choice(ODD_TENSORS)(tensor)
        self.tensors.append(tensor)
        return tensor


# ---- Modes


class Functions(TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        SEEN.append((getattr(function, "__name__", ""), str(torch._C._dispatch_tls_local_exclude_set())))
        return function(*args, **kwargs or {})


class Calls(TorchDispatchMode):
    __torch_dispatch__ = Functions.__torch_function__


def under(*contexts):
    def run(call):
        with contexts[0]():
            return under(*contexts[1:])(call) if contexts[1:] else call()

    return run


def within(transform):
    def run(call):
        results = []
        transform(lambda x: (results.append(call()), x.sum())[1])(torch.ones(2))
        return results[0]

    return run


def traced(function):
    return lambda x: SEEN.extend(
        node.kind() for node in torch.jit.trace(function, x, check_trace=False).graph.nodes()
    )


def profiled(call):
    with torch.autograd.profiler_legacy.profile() as profile:
        result = call()
    SEEN.extend(event.name for event in profile.function_events)
    return result


MODES = {
    "grad": under(nullcontext),
    "no grad": under(torch.no_grad),
    "inference": under(torch.inference_mode),
    "grad in inference": under(torch.inference_mode, torch.enable_grad),
    "below autograd": under(torch._C._AutoDispatchBelowAutograd),
    "in a kernel": under(torch._C._AutoDispatchBelowADInplaceOrView),
    "autocast": under(lambda: torch.autocast("cpu")),
    "autocast in inference": under(torch.inference_mode, lambda: torch.autocast("cpu")),
    "function mode": under(Functions),
    "dispatch mode": under(Calls),
    "fake": under(lambda: FakeTensorMode(allow_non_fake_inputs=True)),
    "forward": under(nullcontext),
    "func.grad": within(torch.func.grad),
    "vmap": within(torch.vmap),
    "functionalize": within(torch.func.functionalize),
    "trace": within(traced),
    "profiler": profiled,
}
USUAL_MODES = ["grad", "no grad", "inference", "autocast"]


# ---- Outcomes


def attempt(function):
    try:
        return function()
    except Exception as error:
        return type(error).__name__, re.sub(r"0x\w+", "", str(error))


def described(value, tensors):
    if not isinstance(value, Tensor):
        return ascii(value)
    questions = [
        lambda: (type(value), value.dtype, value.shape, value.is_inference(), value.requires_grad),
        lambda: ([value is one for one in tensors], value.grad_fn and value.grad_fn.name()),
        lambda: [value._base is one for one in tensors],
        lambda: [torch._C._is_alias_of(value, one) for one in tensors],
        lambda: value.is_inference() or value._version,
        # For a meta tensor among others, `matmul` leaves its result unset.
        lambda: (
            any(one.is_meta for one in (value, *tensors)) or str(value.detach().to_dense().clone().tolist())
        ),
        lambda: value.is_inference() or forward_ad.unpack_dual(value).tangent is None,
    ]
    return list(map(attempt, questions))


def gradients(values, tensors):
    ends = [one.sum().real for one in values if isinstance(one, Tensor) and one.requires_grad]
    leaves = [one for one in tensors if one.requires_grad and one.is_leaf]
    return ends and leaves and str(torch.autograd.grad(ends, leaves, allow_unused=True))


def outcome(seed, choose_function, capfd):
    choose = random.Random(seed)
    packet = choose.choice(PACKETS)
    overload = getattr(packet, choose.choice(packet.overloads()))
    function = choose_function(choose.choice([packet, overload]))
    mode = choose.choice(choose.choice([USUAL_MODES, list(MODES)]))
    is_all_inference = "inference" in mode and choose.random() < 0.5
    with forward_ad.dual_level() if mode == "forward" else nullcontext():
        given = Arguments(choose, overload._schema)
        if is_all_inference and not given.oddness:
            clone = torch.inference_mode()(lambda one: one.clone() if isinstance(one, Tensor) else one)
            given.args, given.kwargs = tree_map(clone, (given.args, given.kwargs))
            given.tensors = [one for one in tree_leaves((given.args, given.kwargs)) if type(one) is Tensor]
        SEEN.clear()
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always")
            result = attempt(lambda: MODES[mode](lambda: function(*given.args, **given.kwargs)))
        values = [*tree_leaves(result), *given.tensors]
        return {
            "call": (str(overload), mode),
            "seen": list(SEEN),
            "warnings": [str(one.message) for one in warned],
            "printed": re.findall("Warning: .*", capfd.readouterr().err),
            "keys": str(torch._C._dispatch_tls_local_exclude_set()),
            "form": type(result),
            "values": [described(value, given.tensors) for value in values],
            "gradients": attempt(lambda: gradients(values, given.tensors)),
        }


@pytest.mark.filterwarnings("ignore")
def test_both_routes_give_the_same(capfd):
    def references(seeds):
        with through_pytorch():
            return [outcome(seed, own_function, capfd) for seed in seeds]

    differences = []
    for seed, expected in enumerate(references(range(CASES))):
        found = outcome(seed, lambda caller: caller, capfd)
        # PyTorch gives some warnings only once.
        if found != expected and found != (expected := references([seed])[0]):
            part = next(part for part in found if found[part] != expected[part])
            differences.append(f"seed {seed}, {found['call']}:\n  {found[part]}\n  {expected[part]}")
    assert not differences, "\n".join([f"{len(differences)} calls differ", *differences[:5]])


X, DOUBLES = torch.ones(2, 2), torch.ones(2, dtype=torch.double)
USUAL_CALLS = {
    "numbers": lambda x: forms.numbers(x, -(2**63), 1, 2, True, maybe=None),
    "lists": lambda x: forms.lists(x, (1,), x.shape, [0.5, 1], [True, False], [[1], []]),
    "texts": lambda x: forms.texts(x, "é", many=["a"]),
    "options": lambda x: forms.describe(x, x.dtype, x.layout, torch.channels_last, x.device),
    "tensors": lambda x: forms.tensors([x], [None, x], None, more=[x]),
    "writes": lambda x: forms.fill_all(x[0], [x[1]], like=X),
    "by keyword": lambda x: forms.fill_(value=1.0, self=x),
    "overload": lambda x: forms.fill_.default(x),
    "out": lambda x: forms.fill(X, out=x),
    "later overload": lambda x: forms.pick(x, 1),
    "last overload": lambda x: forms.pick(X, 0.5, also=x),
    "formulas": lambda x: graded.product_(DOUBLES.clone(), DOUBLES),
    "view": lambda x: forms.tail(x),
    "view with formulas": lambda x: graded.swapped(x),
}


@pytest.mark.parametrize("name", USUAL_CALLS)
@pytest.mark.parametrize("mode", [torch.enable_grad, torch.no_grad, torch.inference_mode])
def test_a_call_that_needs_no_gradient_runs_no_guard_in_python(name, mode):
    x = torch.nn.Parameter(X.clone(), requires_grad=mode is not torch.enable_grad)
    with mode():
        assert not is_guarded_in_python(USUAL_CALLS[name], x)
        # In inference mode, a view has no guard by either route.
        if not (name.startswith("view") and mode is torch.inference_mode):
            with through_pytorch():
                assert is_guarded_in_python(USUAL_CALLS[name], x)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_a_view_of_a_weight_remembers_the_mode_that_it_was_made_in(mode):
    weight = torch.nn.Parameter(X.clone())
    with mode():
        view = forms.tail(weight)
    assert view._base is weight
    with pytest.raises(RuntimeError, match=r"A view was created in (no_grad|inference) mode"):
        view.mul_(2)


@pytest.mark.filterwarnings("ignore:Warning only once")
def test_autocast_needs_python_only_for_a_policy_or_a_rule():
    with torch.autocast("cpu"):
        assert not is_guarded_in_python(forms.product, X, X) and forms.product(X, X).dtype == torch.float
        assert forms.product_narrow(X, X).dtype == torch.bfloat16
        with torch.library._scoped_library("forms", "IMPL") as library:
            library.impl("product", lambda left, right: left.half(), "AutocastCPU")
            assert forms.product(X, X).dtype == torch.half
        assert torch.is_autocast_enabled("cpu")


@pytest.mark.filterwarnings("ignore:sys._clear_type_cache")
def test_no_reference_is_leaked():
    x, text, number, items = torch.ones(2), "".join("ab"), int("1" * 12), [float("0.5")]
    calls = [
        lambda: forms.numbers(x, number, number, items[0], True),
        lambda: forms.lists(x, [number], None, items, [True, True], [[number]]),
        lambda: forms.texts(x, text, many=[text]),
        lambda: forms.tensors([x], [x, None], x),
        lambda: forms.fill_all(x, [], like=x),
        lambda: forms.pick(x, 0),
        lambda: forms.pick(x, text),
        lambda: forms.texts(x, "\ud800", many=[text]),
        lambda: snakes.shown(x, number, items[0], s=text),
    ]

    def counts():
        for call in calls * 120:
            attempt(call)
        gc.collect()
        # It keeps the names that PyTorch makes to look attributes up.
        sys._clear_type_cache()
        watched = x, text, number, items, items[0], Tensor, torch.Size, forward_ad
        return [x._use_count(), *map(sys.getrefcount, watched)], sys.getallocatedblocks()

    counts()
    (before, blocks_before), (after, blocks_after) = counts(), counts()
    assert after == before and blocks_after - blocks_before < 60


@pytest.mark.filterwarnings("ignore:Warning only once")
@pytest.mark.parametrize("key", ["Autograd", "AutogradCPU", "ADInplaceOrView"])
@pytest.mark.parametrize("operator", [forms.product, graded.product, snakes.scaled], ids=str)
def test_a_kernel_that_is_registered_later_is_not_passed_by(operator, key):
    x = X.double()
    for requires_grad in False, True:
        x.requires_grad_(requires_grad)
        usual = [operator(x, x) for _ in range(2)][1]
        namespace, name = str(operator).split(".")
        with torch.library._scoped_library(namespace, "IMPL") as library:
            library.impl(name, lambda left, right: left.detach() * 7, key)
            # Like inference mode, a direct call passes any autograd kernel by if it needs no gradient.
            if operator is not snakes.scaled or (requires_grad and key != "ADInplaceOrView"):
                assert operator(x, x).equal(own_function(operator)(x, x))
        assert operator(x, x).equal(usual)


@pytest.mark.filterwarnings("ignore:Warning only once")
def test_a_registered_backward_runs_only_where_a_gradient_is_needed():
    x = X.clone()
    with torch.library._scoped_library("forms", "IMPL") as library:
        torch.library.register_autograd(
            "forms::product_wide", lambda ctx, grad: (grad * 7, None), lib=library
        )
        assert not is_guarded_in_python(forms.product_wide, x, X)
        forms.product_wide(x.requires_grad_(), X).sum().backward()
    assert x.grad.eq(7).all()


def test_a_release_that_lacks_a_function_does_without_the_bypass():
    runtime, library, before = forms._opforge_bypass_runtime, forms._library, forms.product.op
    with mock.patch.object(runtime, "_OF_TORCH", ("_Z4gonev", *runtime._OF_TORCH[1:])):
        bypass = type(library._bypass)(library.binaries[0], "forms", ["forms::product"])
    bypass.switch(())
    assert forms.product.op is before


def test_so_does_a_release_that_it_has_not_been_tested_in():
    with mock.patch.object(torch, "__version__", "2.99.0"):
        library = type(forms._library)(f"{forms.__name__}._C", lambda add: add("forms"), floor="2.10")
    assert library._bypass is None


def test_a_batched_gradient_keeps_its_history():
    x = torch.ones(2, dtype=torch.double, requires_grad=True)
    seeds = torch.eye(2, dtype=torch.double, requires_grad=True)
    y = graded.product(x, x.detach() * 3)
    (rows,) = torch.autograd.grad(y, x, seeds, create_graph=True, is_grads_batched=True)
    assert torch.autograd.grad(rows.sum(), seeds)[0].eq(3).all()


def test_threads_keep_their_own_keys():
    def work(x):
        for _ in range(2000):
            forms.fill_(x)
        found.append((x._version, (torch.ones(1, requires_grad=True) * 2).requires_grad))

    found = []
    threads = [threading.Thread(target=work, args=[torch.ones(1)]) for _ in range(3)]
    for method in threading.Thread.start, threading.Thread.join:
        list(map(method, threads))
    assert found == [(2000, True)] * 3


def test_tracers_know_the_operator():
    def function(x):
        return torch.ops.forms.product(x, x)

    assert torch.jit.script(function)(X).equal(X @ X)
    assert "forms.product" in torch.fx.symbolic_trace(function).code
    assert forms.product.op.__name__ == "product" and "Tensor left" in forms.product.op.__doc__
