"""One stable binary with formulas in Python gives every mode, in each release."""

import graded
import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck
from torch.func import hessian, jacfwd
from torch.testing import assert_close


def on_view(write):
    def function(x):
        base = x.sin()
        return write(x[1:].cos(), base[1:]) * base[:-1] * base[1:]

    return function


# Each with the same function of ATen's operators.
FUNCTIONS = {
    "functional": (lambda x: graded.product(x, x.sin()), lambda x: x * x.sin()),
    "in place": (on_view(lambda x, view: graded.product_(view, x)), on_view(lambda x, view: view.mul_(x))),
    "written": (on_view(graded.add_square), on_view(lambda x, view: view.add_(x).square())),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_mode(name):
    ours, stock = FUNCTIONS[name]
    x = torch.tensor([0.3, -1.2, 2.0], dtype=torch.double, requires_grad=True)
    assert_close(ours(x), stock(x))
    assert gradcheck(ours, x, check_forward_ad=True)
    assert gradgradcheck(ours, x, check_fwd_over_rev=True)
    expected = torch.autograd.functional.hessian(lambda x: stock(x).sum(), x)
    assert_close(hessian(lambda x: ours(x).sum())(x), expected)
    assert_close(jacfwd(jacfwd(lambda x: ours(x).sum()))(x), expected)


def test_a_view_has_its_gradient_and_refuses_a_tangent():
    x = torch.rand(2, 3, dtype=torch.double, requires_grad=True)
    assert graded.swapped(x).data_ptr() == x.data_ptr()
    assert gradcheck(graded.swapped, x) and gradgradcheck(graded.swapped, x)
    with pytest.raises(NotImplementedError, match="graded::swapped does not support forward-mode"):
        jacfwd(graded.swapped)(x)


def test_a_compiled_and_an_exported_function_have_the_gradients():
    ours, stock = FUNCTIONS["written"]

    class Layer(torch.nn.Module):
        def forward(self, x):
            return ours(x)

    x = torch.tensor([0.3, -1.2, 2.0], dtype=torch.double, requires_grad=True)
    expected = torch.autograd.grad(stock(x).sum(), x)
    for function in (
        torch.compile(ours, backend="aot_eager", fullgraph=True),
        torch.export.export(Layer(), (x,)).module(),
    ):
        assert_close(torch.autograd.grad(function(x).sum(), x), expected)
