"""Calls of ATen overloads, recorded while PyTorch's OpInfo samples run."""

import contextlib
import copy
from collections import defaultdict
from itertools import islice
from typing import NamedTuple

import torch
from torch.testing._internal import common_methods_invocations as opinfo
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

SAMPLES_PER_OPINFO = 6
CALLS_PER_OVERLOAD = 4
MOST_ELEMENTS = 20_000
aten = torch.ops.aten


class Call(NamedTuple):
    op: torch._ops.OpOverload
    # By name. An argument that is left out takes its default.
    given: dict

    @property
    def name(self):
        return self.op.name()

    def fresh(self):
        return self._replace(given={name: tree_map(_copy, value) for name, value in self.given.items()})

    def run(self):
        """The results as a list, or the error."""
        torch.manual_seed(0)
        try:
            result = self.op(**self.given)
        except Exception as error:
            return error
        count = len(self.op._schema.returns)
        return [result] if count == 1 else list(result) if count else []


def _copy(value):
    if isinstance(value, torch.Generator):
        return torch.Generator().manual_seed(value.initial_seed())
    if not isinstance(value, torch.Tensor):
        return value
    # Unlike clone, deepcopy keeps strides and the storage around a view.
    return copy.deepcopy(value.detach()) if value.layout == torch.strided else value.detach().clone()


def _outline(value):
    if isinstance(value, list | tuple):
        return tuple(map(_outline, value[:2]))
    return value if isinstance(value, bool | str) else type(value)


class _Recorder(TorchDispatchMode):
    def __init__(self, wanted):
        super().__init__()
        self.wanted = wanted
        self.calls = defaultdict(dict)

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        arguments, known = op._schema.arguments, self.calls[op]
        given = {argument.name: value for argument, value in zip(arguments, args)} | (kwargs or {})
        outline = tuple((name, _outline(value)) for name, value in given.items())
        sizes = [leaf.numel() for leaf in tree_leaves(given) if isinstance(leaf, torch.Tensor)]
        # Samples often begin with empty or single-element tensors, which show little.
        key = outline, min(max(sizes, default=2), 2)
        is_new = op.name() in self.wanted and key not in known and len(known) < CALLS_PER_OVERLOAD
        if is_new and sum(sizes) <= MOST_ELEMENTS:
            for argument in arguments:
                if str(argument.type) == "Tensor" and isinstance(
                    given.get(argument.name), int | float | complex
                ):
                    given[argument.name] = torch.tensor(given[argument.name])
            known[key] = Call(op, given).fresh()
        return op(*args, **(kwargs or {}))


def _exercise(info, recorder):
    supported = info.supported_dtypes("cpu")
    dtype = next((each for each in (torch.float32, torch.int64, torch.complex64) if each in supported), None)
    if dtype is None:
        return
    differentiable = info.supports_autograd and dtype.is_floating_point
    for sample in islice(info.sample_inputs("cpu", dtype, requires_grad=differentiable), SAMPLES_PER_OPINFO):
        # Below autograd, composite operators are seen whole. Above it, their parts and derivatives are.
        with contextlib.suppress(Exception), torch._C._AutoDispatchBelowAutograd(), recorder:
            info.op(sample.input, *sample.args, **sample.kwargs)
        with contextlib.suppress(Exception), recorder:
            outputs = tree_leaves(info.op(sample.input, *sample.args, **sample.kwargs))
            sum(out.sum() for out in outputs if getattr(out, "requires_grad", False)).backward()


def _inputs(op):
    return [(each.name, str(each.real_type)) for each in op._schema.arguments if not each.is_out]


def _variants(call):
    """The same arguments for the operator's in-place and out overloads."""
    stem = call.op._schema.name.removeprefix("aten::")
    results = call.fresh().run()
    for packet in filter(None, (getattr(aten, name, None) for name in (stem, f"{stem}_"))):
        for op in (getattr(packet, overload) for overload in packet.overloads()):
            outs = [each.name for each in op._schema.arguments if each.is_out]
            if op is call.op or _inputs(op) != _inputs(call.op) or isinstance(results, Exception):
                continue
            if len(outs) in (0, len(results)):
                blanks = tree_map_only(torch.Tensor, torch.zeros_like, results)
                yield Call(op, call.given | dict(zip(outs, blanks)))


def opinfo_calls(wanted):
    recorder = _Recorder(wanted)
    foreach = [info for name in dir(opinfo) if name.startswith("foreach_") and name.endswith("op_db")
               for info in getattr(opinfo, name)]  # fmt: skip
    for info in opinfo.op_db + foreach:
        _exercise(info, recorder)
    recorded = [call for known in recorder.calls.values() for call in known.values()]
    seen = {call.op for call in recorded}
    derived = [each for call in recorded for each in _variants(call) if each.op not in seen]
    return recorded + [call for call in derived if call.name in wanted]


def other_calls():
    """For the types, and the kinds of scalar, that no OpInfo sample has."""
    x, images = torch.arange(6.0).reshape(2, 3), torch.arange(32.0).reshape(1, 2, 4, 4)
    attention = "grad_out_ query key value attn_bias out logsumexp philox_seed philox_offset"
    options = {"dtype": torch.float64, "layout": torch.strided, "device": torch.device("cpu")}
    table = [
        (aten.set_.source_Storage, {"self": torch.zeros(1), "source": x.untyped_storage()}),
        (aten.record_stream.default, {"self": x, "s": torch.Stream("cpu")}),
        (aten._cufft_get_plan_cache_size.default, {"device_index": 0}),
        (aten.qscheme.default, {"self": torch.quantize_per_tensor(x, 0.5, 1, torch.quint8)}),
        (aten.q_scale.default, {"self": torch.quantize_per_tensor(x, 0.5, 1, torch.quint8)}),
        (aten.randn.generator, {"size": [5], "generator": torch.Generator().manual_seed(7)}),
        (aten.sym_is_contiguous.default, {"self": images, "memory_format": torch.channels_last}),
        (aten.sym_is_contiguous.default, {"self": images}),
        (aten.sym_size.int, {"self": x, "dim": 1}),
        (aten.size.int, {"self": x, "dim": -1}),
        (aten.promote_types.default, {"type1": torch.int8, "type2": torch.uint8}),
        (aten.to.device, {"self": x, "device": torch.device("cpu"), "dtype": torch.int16}),
        (aten.zeros.default, {"size": [2], **options, "pin_memory": False}),
        (aten._validate_sparse_compressed_tensor_args.default, {
            "compressed_indices": torch.tensor([0, 1, 2]), "plain_indices": torch.tensor([0, 1]),
            "values": torch.ones(2), "size": [2, 2], "layout": torch.sparse_csc}),
        (aten.upsample_nearest2d.vec, {"input": images, "output_size": None, "scale_factors": [1.5, 2.0]}),
        (aten.replication_pad3d.default, {"self": images, "padding": [1, 0, 2, 1, 0, 1]}),
        (aten._test_string_default.default, {"dummy": x}),
        (aten._test_optional_filled_intlist.default, {"values": torch.tensor([1, 2]).int(), "addends": [3, 4]}),
        (aten.index.Tensor, {"self": x, "indices": [None, torch.tensor([2, 0])]}),
        (aten._thnn_fused_gru_cell.default, {"input_gates": x, "hidden_gates": x, "hx": x}),
        (aten.fft_fftn.default, {"self": x, "s": [2, 4]}),
        (aten._scaled_dot_product_efficient_attention_backward.default, {
            **dict.fromkeys(attention.split(), x), "dropout_p": 0.0, "grad_input_mask": [True] * 4}),
        (aten.mm.default, {"self": x, "mat2": x}),
    ]  # fmt: skip
    for number in True, -(2**60), 0.1, 1.5 - 2j:
        table.append((aten.mul.Scalar, {"self": torch.tensor([True, False]), "other": number}))
        table.append((aten.item.default, {"self": torch.tensor(number)}))
    return [Call(op, given) for op, given in table]
