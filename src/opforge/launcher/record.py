"""What is kept about an object."""

from __future__ import annotations

import os

from opforge.launcher import files
from opforge.launcher.folders import Listings
from opforge.launcher.state import State


class Record:
    def __init__(
        self,
        identity: dict[str, object],
        object_digest: bytes,
        targets: str,
        inputs: dict[str, files.Version],
        ranks: dict[str, float],
        include_parts: str,
        listings: Listings,
        reach: bytes,
    ) -> None:
        self.identity = identity
        self.object_digest = object_digest
        # Of the dependency file.
        self.targets = targets
        self.inputs = inputs
        # The generated headers among the inputs, numbered in the order in which the compiler reads them.
        self.ranks = ranks
        self.include_parts, self.listings = include_parts, listings
        # Marshalled, since it never changes: what was out of reach stays so until a reached thing changes.
        # recording.py writes it, and changes.py reads it.
        self.reach = reach

    def store(self, state: State, object_path: str) -> None:
        state.store("records", _key(object_path), tuple(vars(self).values()))


def load_record(state: State, object_path: str) -> Record | None:
    fields = state.load("records", _key(object_path))
    return None if fields is None else Record(*fields)


def forget_record(state: State, object_path: str) -> None:
    state.forget("records", _key(object_path))


def _key(object_path: str) -> bytes:
    return files.digest(os.fsencode(os.path.abspath(object_path)))
