"""The package of forms/. built.py runs this in each release, where opforge may be absent."""

import weakref

import pytest
import torch
from outer import _ops as ops
from torch.autograd import forward_ad
from torch.testing import assert_close

X = torch.zeros(1)


def test_each_type_arrives_and_returns():
    assert ops.numbers(X, -(2**40), 3, 0.1, True) == (-(2**40), 3, 0.1, True, None)
    assert ops.numbers(X, 0, 0, 0.0, False, 0) == (0, 0, 0.0, False, 0)
    lists = [1, -2], [3], [0.5], [True, False], [[1], [], [2, 3]]
    assert ops.lists(X, *lists) == lists
    assert ops.lists(X, [], None, [], [False, True], []) == ([], None, [], [False, True], [])
    assert ops.texts(X, many=[]) == ('a"b\\c', None, [])
    assert ops.texts(X, "a\0é", "", many=["x" * 99, ""]) == ("a\0é", "", ["x" * 99, ""])
    described = ops.describe(
        X, torch.bfloat16, torch.sparse_coo, torch.channels_last, torch.device("cuda", 3)
    )
    assert described == "BFloat16 sparse channels last cuda 3"
    assert ops.describe(X, torch.int8, None, torch.contiguous_format, "cpu") == "Char -1"


def test_tensors_arrive_and_are_released():
    a, b, c, d = torch.arange(4.0).clone().split(1)
    assert_close(ops.tensors([a], [None, b], d, [c]), ([a, b, c], d))
    assert ops.tensors([a], [], None)[1] is None
    alive = [weakref.ref(tensor) for tensor in (a, b, c, d)]
    del a, b, c, d
    assert [reference() for reference in alive] == [None] * 4


def test_overloads_reach_their_own_kernels():
    assert (ops.count([1, 2]), ops.count.maybe([1, 2]), ops.count(None)) == (2, -2, -100)


def test_a_name_that_two_namespaces_have():
    assert ops.count is torch.ops.forms.count and ops.other_count is torch.ops.other.count
    assert ops.other_count(torch.ones(1), X).item() == 1
    assert set(ops.other_count.default.tags) == {torch.Tag.pt2_compliant_tag, torch.Tag.needs_exact_strides}


def test_a_factory_goes_to_the_backend_of_its_options():
    assert_close(ops.sevens(2, dtype=torch.int32), torch.tensor([7, 7], dtype=torch.int32))
    assert ops.sevens(2, device="meta").is_meta
    assert_close(ops.sevens(2, out=torch.empty(0, dtype=torch.double)), torch.tensor([7.0, 7.0]).double())


def test_each_written_tensor_has_its_version_bumped():
    tensors = first, second, third, last, like = [torch.zeros(1) for _ in range(5)]
    ops.fill_all(first, [second, third], like=like)
    ops.fill_all(first, [], last)
    assert [tensor._version for tensor in tensors] == [2, 1, 1, 1, 0]


def test_an_accelerators_kernel_refuses_tensors_on_two_devices():
    def on_cuda(*args, **kwargs):
        torch.ops.forms.fill_all.default.redispatch(
            torch.DispatchKeySet(torch.DispatchKey.CUDA), *args, **kwargs
        )

    first, elsewhere = torch.zeros(1), torch.zeros(1, device="meta")
    with pytest.raises(RuntimeError, match="forms::fill_all got 'first' on cpu and 'others' on meta"):
        on_cuda(first, [torch.zeros(1), elsewhere])
    with pytest.raises(RuntimeError, match="'last' on meta"):
        on_cuda(first, [], elsewhere)
    assert first.item() == 0
    on_cuda(first, [torch.zeros(1)], like=elsewhere)
    assert first.item() == 1


def test_a_write_through_a_view_spoils_a_saved_tensor():
    weight, x = torch.ones(3, requires_grad=True), torch.ones(3)
    loss = (weight * x).sum()
    ops.fill_(ops.tail(x))
    assert x.tolist() == [1, 7, 7]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.filterwarnings("ignore:Warning only once")
def test_a_view_refuses_a_tangent_or_keeps_it():
    def knows_no_tangents(x):
        with torch._C._AutoDispatchBelowAutograd():
            return ops.tail(x)

    with forward_ad.dual_level():
        x = forward_ad.make_dual(torch.ones(3), torch.arange(3.0))
        with pytest.raises(NotImplementedError, match="forms::tail does not support forward-mode"):
            ops.tail(x)
        with torch.library._scoped_library("forms", "IMPL") as library:
            library.impl("tail", knows_no_tangents, "AutogradCPU")
            assert forward_ad.unpack_dual(ops.tail(x)).tangent.tolist() == [1, 2]


RESULTS = {
    "forms::tail": lambda x: ops.tail(x),
    "forms::fill": lambda x: ops.fill(x),
    "forms::tensors": lambda x: ops.tensors([X], [None, x], None)[0][0],
    "other::count": lambda x: ops.other_count(X, x),
}


@pytest.mark.parametrize("name", RESULTS)
def test_backward_names_the_operator_that_has_none(name):
    x = torch.ones(3, requires_grad=True)
    with pytest.raises(RuntimeError, match=f"derivative for {name} is not implemented"):
        (RESULTS[name](x).sum() + x.sum()).backward()


def test_an_argument_that_is_returned_keeps_its_own_history():
    x = torch.ones(3, requires_grad=True)
    assert ops.tensors([], [], x)[1].grad_fn is not None and x.grad_fn is None


def test_each_kind_compiles():
    def function(x, y):
        ops.fill_(ops.tail(x), 2.0)
        ops.lone_(y[0], 4.0).add_(1)
        ops.fill_all(y[1], [y[2]], y[3])
        return ops.other_count(ops.fill(x), ops.sevens(3)), ops.sevens(2, out=torch.empty(2)), ops.tail(x) * 2

    def outcome(function):
        inputs = torch.zeros(3), torch.zeros(4, 2)
        return function(*inputs), inputs

    assert_close(outcome(torch.compile(function, fullgraph=True, backend="aot_eager")), outcome(function))


HALF, FULL = torch.bfloat16, torch.float


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("product", (FULL, FULL), FULL),
        ("product_narrow", (FULL, HALF), HALF),
        ("product_narrow", (torch.double, torch.double), torch.double),
        ("product_wide", (HALF, HALF), FULL),
        ("product_widest", (HALF, HALF), HALF),
        ("product_widest", (HALF, FULL), FULL),
    ],
)
def test_autocast_gives_one_dtype_eagerly_and_compiled(name, given, expected):
    def function(*inputs):
        with torch.autocast("cpu"):
            return getattr(ops, name)(*inputs)

    inputs = [torch.ones(2, 2, dtype=dtype) for dtype in given]
    torch.compiler.reset()
    for run in function, torch.compile(function, fullgraph=True, backend="aot_eager"):
        assert_close(run(*inputs), torch.full((2, 2), 2, dtype=expected))


def test_a_write_reaches_a_conjugate_or_negative_view():
    x = torch.zeros(3, dtype=torch.cfloat)
    ops.fill_all(x[:1].conj(), [x[1:2].conj().imag])
    negative = x[2:].conj().imag
    assert ops.fill_(negative) is negative
    assert x.tolist() == [1, -2j, -7j]


def test_vmap_and_functionalize_take_any_operator():
    x, y = torch.randn(4, 2, 2), torch.zeros(4, 2)
    assert_close(torch.vmap(ops.product)(x, x), x @ x)
    torch.vmap(lambda row: (ops.fill_all(row, []), row)[1])(y)
    assert y.eq(1).all()
    assert torch.func.functionalize(lambda x: (ops.fill_all(x[0], []), x)[1])(x)[0].eq(1).all()


def test_compiled_random_calls_stay_apart():
    function = torch.compile(lambda w: (ops.draw(X) - ops.draw(X)) * w, fullgraph=True, backend="aot_eager")
    assert function(torch.ones(1, requires_grad=True)).item() == -1


def test_a_rule_may_come_after_the_import():
    with ops._library.taking_rules():
        torch.library.register_autograd("other::count", lambda ctx, grad: (grad, -grad))
    x = torch.ones(1, requires_grad=True)
    ops.other_count(X, x).backward()
    assert x.grad.item() == -1
