"""The bodies of the two macros of aten_interned_strings.h."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from zlib import crc32

# About five times what ATen has, so that few names collide. An empty slot costs one entry of a vector.
_SLOTS = {"aten": 8192, "attr": 4096}


def plain_list(kind: str, names: Sequence[str]) -> str:
    """A symbol's number is its place in the list."""
    return _continued(f"_({kind}, {name})" for name in names)


def stable_list(kind: str, names: Sequence[str]) -> str:
    """interned_strings.h makes its enumeration with a macro named DEFINE_KEY. That one gets numbered
    enumerators in place of the list, and any other gets the plain list."""
    size = _SLOTS[kind]
    while size < 2 * len(names):
        size *= 2
    slots, macro, base = _place(names, size), f"OPFORGE_{kind.upper()}", f"opforge_{kind}"
    numbers = (f"{kind}_{name} = {base} + {slots[name]}," for name in names)
    return "\n".join(
        [
            f"{macro}_PICK({macro}_FOR_##_, {macro}_NAMES, ~)(_)",
            "",
            f"#define {macro}_PICK(...) {macro}_SECOND(__VA_ARGS__)",
            f"#define {macro}_SECOND(first, second, ...) second",
            f"#define {macro}_FOR_DEFINE_KEY ~, {macro}_NUMBERS",
            "",
            _continued(
                [f"#define {macro}_NUMBERS(_)", f"{base},", *numbers, f"{base}_end = {base} + {size},"]
            ),
            "",
            _continued([f"#define {macro}_NAMES(_)", plain_list(kind, names)]),
        ]
    )


def _place(names: Sequence[str], size: int) -> dict[str, int]:
    """Of two that collide, the shorter keeps its slot: it tends to be the older, and the more used."""
    taken: dict[int, str] = {}
    for name in sorted(names, key=lambda name: (len(name), name)):
        slot = crc32(name.encode()) % size
        while slot in taken:
            slot = (slot + 1) % size
        taken[slot] = name
    return {name: slot for slot, name in taken.items()}


def _continued(lines: Iterable[str]) -> str:
    return " \\\n".join(lines)
