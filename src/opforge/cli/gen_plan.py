"""What a run of `opforge gen` has to write, whether it is computed or cached."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

# A file's kind of folder, its path there, and its text.
Text = tuple[str, str, str | bytes]


class Plan(NamedTuple):
    overloads: int
    # Each gives the files of one family.
    jobs: Sequence[Callable[[], Iterable[Text]]]
    # By the prefix of each CMake list, the paths that it names.
    lists: Callable[[], Mapping[str, Sequence[str]]]
