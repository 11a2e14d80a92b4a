"""A library of custom operators: the model of one namespace, with what PyTorch needs around its kernels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from opforge.model.groups import Group, Mutation
from opforge.model.operator import Operator
from opforge.model.registration import Registration


class Library(NamedTuple):
    namespace: str
    operators: Sequence[Operator]
    tags: Sequence[str]
    # By qualified name, the comment above the entry.
    descriptions: Mapping[str, str]
    # By dispatch key.
    registrations: Mapping[str, Sequence[Registration]]
    # Those of `registrations` whose kernels the author writes, each with its key.
    authored: Sequence[tuple[str, Registration]]
    groups: Sequence[Group]
    # Each view, with the copying form whose kernel is generated.
    view_copies: Sequence[tuple[Operator, Operator]]
    mutations: Sequence[Mutation]
    # Views that functionalization follows by running their kernel under that key, which reads no data.
    followed_views: Sequence[tuple[str, Registration]]
    backend_selected: Sequence[Operator]
    # Those that autograd cannot see through, as a kernel of theirs is no decomposition.
    opaque: Sequence[Operator]
    # Those that only write to their arguments, and so have nothing to do on meta tensors.
    shapeless: Sequence[Operator]
