"""Files that no dependency file lists: a precompiled header, or a new header that hides another."""

from __future__ import annotations

import os

from opforge.launcher import Unsure, files

_PRECOMPILED = (".gch", ".pch")

# For each folder: its stamp, and those of its entries that an #include could name.
Listings = dict[str, tuple[files.Stamp, set[str]]]


def watch(bases: list[str], includes: set[str]) -> tuple[set[str], Listings]:
    """Every part of an included name, and the folders in which one could be looked up."""
    tree: dict[str, set[str]] = {}
    parts: set[str] = set()
    for name in includes:
        *steps, last = name.split("/")
        parts.update(steps, [last])
        for depth, step in enumerate(steps):
            tree.setdefault("/".join(steps[:depth]), set()).add(step)
    listings: Listings = {}
    pending = [(base, "") for base in dict.fromkeys(bases)]
    while pending:
        folder, below = pending.pop()
        if folder not in listings:
            listings[folder] = _listing(folder, parts)
        for step in tree.get(below, set()) & {*listings[folder][1], ".", ".."}:
            pending.append((f"{folder}/{step}", f"{below}/{step}" if below else step))
    return parts, listings


def check(parts: set[str], listings: Listings) -> None:
    """Raises Unsure if such a name has come or gone. Otherwise brings the stamps up to date."""
    for folder, (stamp, entries) in listings.items():
        if stamp and os.path.isdir(folder) and files.stamp(os.stat(folder)) == stamp:
            continue
        listings[folder] = _listing(folder, parts)
        for name in sorted(listings[folder][1] ^ entries):
            raise Unsure(f"{folder}/{name} has come or gone, and an #include may name it")


def _listing(folder: str, parts: set[str]) -> tuple[files.Stamp, set[str]]:
    try:
        entries = os.listdir(folder)
        stamp = files.settled_stamp(os.stat(folder))
    except (FileNotFoundError, NotADirectoryError):
        return (), set()
    joined = "/".join(entries) + "/"
    if any(f"{suffix}/" in joined for suffix in _PRECOMPILED):
        for name in entries:
            if name.endswith(_PRECOMPILED) and name[:-4] in parts:
                raise Unsure(f"it may use the precompiled header {folder}/{name}")
    return stamp, parts.intersection(entries)
