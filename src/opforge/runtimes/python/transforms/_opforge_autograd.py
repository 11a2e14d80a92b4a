"""The autograd kernels of the operators whose formulas are in Python.

The operator runs first, outside any `autograd.Function`, so that outer transforms of `torch.func` see it as usual.
A function that only hands its outputs back then gives them their history, at the current level alone.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from ._opforge_invocation import changed, find, has_kernel, tensors_in
from ._opforge_nodes import Assignment, Formulas, Node, flattened, shares_memory
from ._opforge_plans import Recording
from ._opforge_shapes import arguments_by_name
from ._opforge_shortcuts import FORMULAS, override_label, runner

_C: Any = torch._C
# A registration lasts as long as its library.
_libraries: list[Any] = []
PARTS: dict[str, Callable[[Tensor], Any]] = {
    ".shape": lambda tensor: tensor.shape,
    ".size": lambda tensor: partial(_size, tensor.shape),
    ".dtype": lambda tensor: tensor.dtype,
    ".device": lambda tensor: tensor.device,
    ".ndim": Tensor.dim,
    ".dim()": Tensor.dim,
    ".numel()": Tensor.numel,
    ".is_complex()": Tensor.is_complex,
}


def _size(shape: torch.Size, dim: int | None = None) -> Any:
    return shape if dim is None else shape[dim]


def serve(recordings: Iterable[Recording]) -> None:
    """Runs after the author's Python, while the default kernels are withdrawn."""
    for recording in recordings:
        if has_kernel(recording.name, recording.key):
            raise ImportError(
                f"{recording.name} has both formulas and a registered backward: remove one of the two"
            )
        operator = find(recording.name)
        library: Any = torch.library.Library(operator.namespace, "IMPL")  # type: ignore[no-untyped-call]
        _libraries.append(library)
        # Past `Library.impl`, so that its record holds only the kernels that replace these.
        library.m.impl(recording.name, recording.key, _Kernel(recording, operator).call, True)
        FORMULAS.add(override_label(recording.name, recording.key))


class _Kernel:
    """Runs one recording."""

    def __init__(self, recording: Recording, operator: Any) -> None:
        schema = operator._schema
        self._recording = recording
        self._formulas = Formulas(recording, operator)
        self._defaults = arguments_by_name(schema, (), {})
        self._result_count = len(schema.returns)
        self._written = [output.written for output in recording.outputs if output.written]
        self._differentiable = [
            index for index, output in enumerate(recording.outputs) if output.is_differentiable
        ]
        # PyTorch's own search ends a list at its first None.
        self._has_gaps = any("List[Optional" in str(argument.type) for argument in schema.arguments)
        self._is_view = any(result.alias_info and not result.alias_info.is_write for result in schema.returns)
        # A view must still be seen by the kernel that tracks views.
        after = _C._after_autograd_keyset if self._is_view else _C._after_ADInplaceOrView_keyset
        below = _C._AutoDispatchBelowAutograd if self._is_view else _C._AutoDispatchBelowADInplaceOrView
        self._go_on = runner(operator, after, below)
        # Its class gives the node its name, with `Backward` added.
        self._node: Any = type(recording.node.replace("Backward", ""), (Node,), {})

    def call(self, keys: Any, /, *args: Any, **kwargs: Any) -> Any:
        may_record = torch.is_grad_enabled() and (self._has_gaps or _C._any_requires_grad(*args, **kwargs))
        if not (may_record or self._written or forward_ad._current_level >= 0):
            return self._go_on(keys, args, kwargs)

        recording = self._recording
        values = {**self._defaults, **dict(zip(self._defaults, args)), **kwargs}
        if self._is_view and _has_tangent(list(values.values())):
            raise NotImplementedError(f"{recording.name} does not support forward-mode differentiation")
        for name in recording.refused:
            if _needs_gradient(values[name], may_record) or _has_tangent(values[name]):
                raise NotImplementedError(
                    f"{recording.name} is not differentiable with respect to argument '{name}': detach that tensor"
                )
        edges = [values[name] for name in recording.edges]
        needs = [_needs_gradient(edge, may_record) for edge in edges]
        has_tangent = _has_tangent(edges)
        if not ((has_tangent or any(needs)) and self._formulas.is_differentiable(values)):
            return self._run(keys, args, kwargs, values)
        if has_tangent and not recording.tangents:
            raise NotImplementedError(
                f"{recording.name} does not support forward-mode differentiation: its result has no formula"
            )
        return self._record(partial(self._run, keys, args, kwargs, values), values, edges, needs, has_tangent)

    def _run(self, keys: Any, args: Sequence[Any], kwargs: dict[str, Any], values: dict[str, Any]) -> Any:
        if self._written and not self._is_view:
            _C._increment_version(list(tensors_in([values[name] for name in self._written])))
        return self._go_on(keys, args, kwargs)

    def _record(
        self,
        run: Callable[[], Any],
        values: dict[str, Any],
        edges: list[Any],
        needs: list[bool],
        has_tangent: bool,
    ) -> Any:
        recording, is_recorded = self._recording, any(needs)
        written = list(tensors_in([values[name] for name in self._written])) if self._written else []
        if is_recorded:
            for tensor in written:
                _check_writable(tensor)

        def old_value(name: str) -> Any:
            if not written:
                return values[name]
            return changed(values[name], lambda one: one.clone() if shares_memory(one, written) else one)

        kept: dict[str, Any] = {}
        saved_outputs = []
        for saved in recording.saved if is_recorded else ():
            if saved.needed_by and not any(needs[edge] for edge in saved.needed_by):
                kept[saved.name] = None
            elif isinstance(saved.source, int):
                saved_outputs.append(saved)
            elif saved.part:
                kept[saved.name] = PARTS[saved.part](values[saved.source])
            else:
                kept[saved.name] = old_value(saved.source) if saved.holds_tensors else values[saved.source]
        duals = self._formulas.values_for_tangents(old_value) if has_tangent else None

        returned = run()
        results = [returned] if self._result_count == 1 else list(returned or ())
        outputs = list(results)
        if self._written:
            are_saved = {saved.source for saved in saved_outputs if saved.holds_tensors}
            outputs = list(self._outputs(results, values, are_saved))
        for saved in saved_outputs:
            assert isinstance(saved.source, int)
            output = outputs[saved.source]
            kept[saved.name] = PARTS[saved.part](output) if saved.part else output

        call = self._formulas, kept, edges, outputs, self._differentiable, duals
        with_history = iter(_at_this_level(self._node, call, *flattened(edges)))
        for position in self._differentiable:
            output, name = outputs[position], recording.outputs[position].written
            new = [next(with_history) for _ in output] if isinstance(output, list) else next(with_history)
            if name is None:
                results[position] = new
                continue
            for target, value in zip(tensors_in(values[name]), tensors_in(new)):
                if target.is_floating_point() or target.is_complex():
                    _at_this_level(Assignment, target, value)
        for position in range(self._result_count):
            if name := recording.outputs[position].written:
                results[position] = values[name]
        return results[0] if self._result_count == 1 else tuple(results) or None

    def _outputs(
        self, results: list[Any], values: dict[str, Any], are_saved: set[str | int]
    ) -> Iterator[Any]:
        """A written argument is given its history later. Until then, another tensor stands for its new value."""
        for position, (name, _) in enumerate(self._recording.outputs):
            if name is None:
                yield results[position]
            elif position in are_saved:
                # That history comes with a new version, which would spoil a saved alias.
                yield changed(values[name], lambda tensor: tensor.detach().clone())
            else:
                yield changed(values[name], Tensor.detach)


def _at_this_level(function: Any, *inputs: Any) -> Any:
    """`torch.func` has sent the call to one level's autograd already, so a function may run there."""
    if not _C._are_functorch_transforms_active():
        return function.apply(*inputs)
    was_allowed = _C._functorch.get_single_level_autograd_function_allowed()
    _C._functorch.set_single_level_autograd_function_allowed(True)
    try:
        return function.apply(*inputs)
    finally:
        _C._functorch.set_single_level_autograd_function_allowed(was_allowed)


def _needs_gradient(value: Any, is_enabled: bool) -> bool:
    if not is_enabled or value is None:
        return False
    if isinstance(value, Tensor):
        return value.requires_grad
    return any(tensor.requires_grad for tensor in tensors_in(value))


def _has_tangent(value: Any) -> bool:
    if forward_ad._current_level < 0:
        return False
    return any(Formulas.unpack(tensor)[1] is not None for tensor in tensors_in(value))


def _check_writable(tensor: Tensor) -> None:
    """Autograd would refuse this too, but only after the kernel has written."""
    if tensor.requires_grad and (tensor._base if tensor._base is not None else tensor).is_leaf:
        raise RuntimeError("a leaf Variable that requires grad, or a view of one, cannot be written in place")
