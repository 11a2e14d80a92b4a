"""Formulas give the true gradients, in each mode."""

import itertools
import re
import traceback
from pathlib import Path

import pytest
import torch
import torch.autograd.forward_ad as forward_ad
from torch.autograd import gradcheck, gradgradcheck
from torch.testing import assert_close
from torch.utils._pytree import tree_leaves

pytestmark = pytest.mark.slow


def leaf(*values):
    return torch.tensor(values, dtype=torch.double, requires_grad=True)


def leaves(*shapes):
    torch.manual_seed(0)
    return [torch.randn(shape, dtype=torch.double, requires_grad=True) for shape in shapes]


def gradient(function, *values):
    x = leaf(*values)
    sum(result.sum() for result in tree_leaves(function(x)) if result is not None).backward()
    return x.grad.tolist()


def tangent(function, *values):
    x = leaf(*values).detach()
    return torch.func.jvp(function, (x,), (torch.ones_like(x),))[1].tolist()


def check_all_modes(function, inputs, has_tangents=True):
    assert gradcheck(function, inputs, check_forward_ad=has_tangents)
    assert gradgradcheck(function, inputs, check_fwd_over_rev=has_tangents)


# ---- Operators that are made at random


def as_function(operator, call, is_whole, in_one_base):
    """Returns a function of one matrix, whose rows are the tensors. It also returns what the call wrote."""

    def function(matrix):
        base = matrix * 1
        rows = (base[index] if in_one_base else base[index].clone() for index in itertools.count())
        arguments = []
        for argument in operator.arguments:
            if argument.type == "Tensor[]":
                arguments.append([next(rows), next(rows)])
            else:
                arguments.append(next(rows) if is_whole or argument.type == "Tensor" else None)
        results = call(*arguments, 0.5, is_whole)
        return tuple(value for value in tree_leaves([results, arguments, base]) if value is not None)

    return function


def test_a_random_operator_that_is_accepted_has_true_formulas(g, drawn):
    accepted = [operator for operator, errors in drawn if not errors]
    assert any(len(operator.written) > 1 for operator in accepted)
    for operator, (is_whole, in_one_base) in itertools.product(accepted, [(True, True), (False, False)]):
        print(operator.formulas())
        ours = as_function(operator, getattr(g, operator.name), is_whole, in_one_base)
        reference = as_function(operator, operator.reference, is_whole, in_one_base)
        [matrix] = leaves((len(operator.inputs), 3))
        assert_close(ours(matrix), reference(matrix))
        jacobians = [torch.autograd.functional.jacobian(function, matrix) for function in (ours, reference)]
        assert_close(*jacobians)
        assert gradcheck(ours, matrix, check_forward_ad=operator.has_tangents)
        assert gradgradcheck(ours, matrix, fast_mode=True)


# ---- The files of tests/cases/gradients


def test_an_absent_optional_reaches_the_kernel_as_absent(g):
    assert gradient(lambda x: g.absent_optional_reaches_kernel(x, None), 1, 2) == [1, 1]
    assert gradient(lambda x: g.absent_optional_reaches_kernel(x, x), 1, 2) == [2, 4]


def test_an_argument_may_be_named_as_a_saved_part(g):
    assert gradient(lambda x: g.argument_named_as_saved_part(x, 10), 1, 2) == [11, 11]


def test_a_comment_leaves_an_element_wise_tangent_whole(g):
    assert tangent(g.comment_with_element_wise, 1, 2) == [2, 2]


def test_a_lambda_may_have_a_parameter_of_an_arguments_name(g):
    assert gradient(g.lambda_shadows_argument, 1, 2, 3) == [1, 1, 1]


def test_a_list_of_results_may_have_holes(g):
    assert gradient(g.list_with_holes, 1, 2) == [5, 5]
    assert gradient(lambda x: g.list_with_holes(x)[2], 1, 2) == [3, 3]


def test_a_written_arguments_name_means_its_old_value(g):
    state = torch.tensor([3.0, 4.0], dtype=torch.double)
    assert gradient(lambda x: g.old_value_of_written_argument(x, state), 1, 2) == [3, 4]
    with forward_ad.dual_level():
        result = g.scaled(forward_ad.make_dual(state.clone(), torch.ones_like(state)), state)
        assert forward_ad.unpack_dual(result).tangent.tolist() == [13, 14]


@pytest.mark.parametrize("stats", [True, False])
def test_a_result_may_be_optional(g, stats):
    y, mean = g.optional_result(leaf(1, 3), stats)
    assert y.requires_grad and (mean.item() == 2 and not mean.requires_grad if stats else mean is None)
    assert gradient(lambda x: g.optional_result(x, stats)[0], 1, 3) == [2, 2]


def test_a_symbolic_size_goes_to_an_operators_plain_name(g):
    assert gradient(lambda x: g.symbolic_size_to_own_operator(x, 3), 1, 2, 3) == [3, 3, 3]
    assert gradcheck(lambda x: g.resized(x, [3, 2]), leaves((2, 3)))


def test_a_fused_residual_has_both_gradients(g):
    def function(x, residual):
        residual = residual.clone()
        return g.fused_residual(x, residual), residual

    check_all_modes(function, leaves(3, 3), has_tangents=False)


def test_two_written_tensors_have_gradients(g):
    def function(x):
        q, k = x.clone(), x.clone()
        g.two_written_tensors(q, k, 2, 3)
        return q, k

    assert gradient(function, 1, 2) == [5, 5]


# ---- Written arguments, as real kernels have them


def norm_layer(g, x, residual, weight):
    x, residual = x.clone(), residual.clone()
    g.add_rms_norm(x, residual, weight)
    return x, residual


def attention_inputs(g, x, has_k=True):
    """`q` and `k` are views of one projection."""
    angles = torch.arange(2, dtype=torch.double)
    qkv = x * 2
    q, k = qkv[:, :4], qkv[:, 4:8]
    g.rotary_(q, k if has_k else None, angles.cos(), angles.sin())
    return q * k, qkv


def test_a_fused_norm(g):
    inputs = leaves((2, 3), (2, 3), 3)
    check_all_modes(lambda *tensors: norm_layer(g, *tensors), inputs, has_tangents=False)


def test_a_generated_functional_form_takes_the_formulas(g):
    check_all_modes(g.accumulate_functional, leaves(3, 3))


@pytest.mark.parametrize("has_k", [True, False])
def test_a_rotary_embedding_on_views(g, has_k):
    def function(x):
        return attention_inputs(g, x, has_k)

    [x] = leaves((2, 9))
    check_all_modes(function, [x])
    expected = torch.autograd.functional.jacobian(function, x)
    assert_close(torch.func.jacrev(function)(x), expected)
    assert_close(torch.func.jacfwd(function)(x), expected)


@pytest.mark.parametrize("is_view", [True, False])
@pytest.mark.parametrize("name", ["square_into", "exp_in_", "forget_"])
def test_other_forms_of_write(g, name, is_view):
    calls = {
        "square_into": lambda written, x: g.square_into(x, out=written),
        "exp_in_": lambda written, x: g.exp_in_(written),
        "forget_": g.forget_,
    }

    def function(old, x):
        base = old.clone()
        calls[name](base[1:] if is_view else base, x[1:] if is_view else x)
        return base * old

    check_all_modes(function, leaves(3, 3))


def test_a_write_to_a_leaf_raises_before_it_happens(g):
    q, k = leaf(1), leaf(2)
    with pytest.raises(RuntimeError, match="leaf Variable"):
        g.two_written_tensors(q.clone(), k, 2, 3)
    assert k.item() == 2


def test_forward_mode_raises_where_a_write_has_no_tangent(g):
    with pytest.raises(NotImplementedError, match="forward-mode"):
        tangent(lambda x: g.fused_residual(x, x.clone()), 1, 2)


@pytest.mark.parametrize("language", ["c++"], indirect=True)
def test_a_missing_tensor_is_refused_in_the_words_that_pytorchs_tests_match(g):
    with pytest.raises(RuntimeError, match=r"argument 'x', at index 0, .* but got None"):
        g.scale(None, leaf(1))


def test_an_old_value_is_copied_only_for_a_gradient_that_is_needed(g):
    def copies(function):
        with torch.profiler.profile() as profile:
            function()
        return sum(event.name == "aten::clone" for event in profile.events())

    state, x = torch.ones(2, dtype=torch.double), leaf(1, 2)
    assert copies(lambda: g.scaled(x, state)) == 1
    assert copies(lambda: g.scaled(x.detach(), state)) == 0
    q, k = x * 1, x * 1
    assert copies(lambda: g.two_written_tensors(q, k, 2, 3)) == 0


@pytest.mark.parametrize("mode", ["compiled", pytest.param("compiled autograd", marks=pytest.mark.long)])
def test_writes_and_optional_results_when_compiled(g, mode):
    def loss(x, weight):
        product, _ = attention_inputs(g, x)
        normed, residual = norm_layer(g, product, x[:, :4], weight)
        first, _, last = g.list_with_holes(normed)
        y, _ = g.optional_result(residual, False)
        return (first * last + g.pair(y)[1].sin()).sum()

    inputs = leaves((2, 9), 4)
    expected = torch.autograd.grad(loss(*inputs), inputs)
    torch.compiler.reset()
    if mode == "compiled":
        torch.compile(loss, backend="aot_eager", fullgraph=True)(*inputs).backward()
    else:
        with torch._dynamo.compiled_autograd._enable(torch.compile(backend="aot_eager")):
            loss(*inputs).backward()
    assert_close([one.grad for one in inputs], list(expected))


# ---- The gradients that come in


def test_an_integer_result_keeps_its_position(g):
    assert gradient(lambda x: g.largest(x)[1], 1, 5, 2) == [0, 1, 0]


def test_a_list_of_another_length_than_the_formula_reads_raises(g):
    assert gradient(lambda x: g.copies(x, 2), 1) == [2]
    with pytest.raises(
        RuntimeError, match=r"d.yaml:\d+: 'grads' has a gradient at 2, which no formula reads"
    ):
        gradient(lambda x: g.copies(x, 3), 1)
    with pytest.raises(IndexError, match=r"reads the one at 1|list index out of range"):
        gradient(lambda x: g.copies(x, 1), 1)


def test_a_write_inside_a_helper_raises(g):
    for mode in gradient, tangent:
        with pytest.raises(RuntimeError, match=r"d.yaml:\d+: this formula wrote to a value"):
            mode(lambda x: g.sneaky(x) * 2, 1, 2)


@pytest.mark.parametrize("is_given", [True, False])
def test_optionals_in_each_place(g, is_given):
    x, y, constant = leaves(3, 3, 3)
    by = constant.detach() if is_given else None
    assert gradcheck(lambda x, y: g.scale(x, y if is_given else None), [x, y])
    assert gradcheck(lambda x: g.masked(x, by, 7), x, check_forward_ad=True)
    assert gradcheck(lambda x, y: g.total([x, None, y], by), [x, y], check_forward_ad=True)


def test_the_zeros_for_an_unused_result_are_of_its_kind(g, tmp_path):
    from torch.distributed import tensor
    from torch.distributed.tensor.experimental import register_sharding

    @register_sharding(g.pair.default)
    def by_rows(x):
        return [([tensor.Shard(0), tensor.Shard(0)], [tensor.Shard(0)])]

    torch.distributed.init_process_group("gloo", f"file://{tmp_path}/store", rank=0, world_size=1)
    try:
        mesh = torch.distributed.init_device_mesh("cpu", (1,))
        x = tensor.distribute_tensor(torch.ones(4, requires_grad=True), mesh, [tensor.Shard(0)])
        _, thrice = g.pair(x)
        thrice.mul_(2).sum().backward()
        assert x.grad.full_tensor().tolist() == [6] * 4
    finally:
        torch.distributed.destroy_process_group()


def test_an_error_in_a_formula_names_its_line(g):
    with pytest.raises((RuntimeError, IndexError)) as caught:
        gradient(lambda x: g.copies(x, 1), 1)
    places = [f"{frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(caught.tb)]
    [place] = re.findall(r"d\.yaml:\d+", " ".join([*places, str(caught.value)]))
    lines = (Path(g.__file__).parents[1] / "d.yaml").read_text().splitlines()
    assert lines[int(place.partition(":")[2]) - 1] == "  x: grads[0] + grads[1]"


# ---- Results with no gradient


def test_a_floating_result_with_no_gradient_serves_a_plain_backward_pass(g):
    assert gradient(lambda x: g.square(x)[0], 1, 2) == [2, 4]
    assert gradient(torch.compile(lambda x: g.square(x)[0], backend="aot_eager"), 1, 2) == [2, 4]


def test_a_floating_result_with_no_gradient_gives_no_second_derivative(g):
    def loss(x):
        return (g.square(x)[0] + x**3).sum()

    def backward_in_forward_mode(x):
        value = loss(x)
        with forward_ad.dual_level():
            value.backward()

    for mode in (
        lambda x: torch.autograd.functional.hessian(loss, x),
        torch.func.hessian(loss),
        torch.func.jacrev(torch.func.jacrev(loss)),
        torch.func.jacfwd(torch.func.jacfwd(loss)),
        backward_in_forward_mode,
    ):
        with pytest.raises(NotImplementedError, match=r"d.yaml:\d+: 'twice' has no gradient"):
            mode(leaf(1, 2))


def test_a_mask_with_no_gradient_serves_every_mode(g):
    check_all_modes(lambda x: g.positive(x)[0] * x, [leaf(-1, 2)])
