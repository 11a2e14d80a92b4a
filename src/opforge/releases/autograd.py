"""What differs between releases in autograd and the Python bindings. Each lists what changed."""

from __future__ import annotations

from typing import NamedTuple

from opforge.releases.profiles import Release


class AutogradFacts(NamedTuple):
    # How many files each family is split into. CMake names them.
    variable_type_shards: int = 5
    trace_type_shards: int = 5
    view_type_shards: int = 2
    python_function_shards: int = 5
    python_torch_function_shards: int = 3


_2_6 = AutogradFacts()
_2_13 = _2_6._replace(variable_type_shards=10, trace_type_shards=10)

# Newest first, by the first release that each holds for.
_SINCE = {13: _2_13, 0: _2_6}


def autograd_facts(release: Release) -> AutogradFacts:
    minor = int(release.name.partition(".")[2])
    return next(facts for first, facts in _SINCE.items() if first <= minor)
