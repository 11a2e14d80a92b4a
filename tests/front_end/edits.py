"""Seeded edits of the real operator file, such as a person makes and such as a cat does."""

import re
from collections import defaultdict
from functools import cache

from tests.front_end.helpers import OPERATORS

TYPES = [
    *("Tensor", "Tensor?", "Tensor[]", "Tensor?[]", "Tensor(a)", "Tensor(a!)", "Tensor(b!)", "Tensor(a!)[]"),
    *("Tensor(c!)?", "Tensor(a -> *)", "Tensor(a)[]", "int", "int?", "int[]", "int[2]", "int[]?", "int[][]"),
    *(
        "SymInt",
        "SymInt?",
        "SymInt[]",
        "SymInt[2]?",
        "float",
        "float?",
        "float[]?",
        "bool",
        "bool?",
        "bool[3]",
    ),
    *("Scalar", "Scalar?", "Scalar[]", "str", "str?", "ScalarType", "ScalarType?", "Layout?", "Device"),
    *("MemoryFormat?", "Generator?", "Storage", "SymBool", "QScheme", "Stream", "DeviceIndex", "str[]"),
]
DEFAULTS = ["None", "0", "-1", "1.5", "True", "[]", "[0,1]", '"a"', "'b'", "long", "Mean", "1e-05"]
_TYPE = r"\b(?:Tensor|SymInt|int|float|bool|Scalar(?:Type)?|str)\b(?:\([^)]*\))?[][\d?]*(?=[ ,)\n])"


@cache
def families():
    """The real file's entries, in lists that each need no other."""
    by_root = defaultdict(list)
    for entry in re.split(r"(?m)^(?=- func)", re.sub(r"(?m)^ *#.*\n", "", OPERATORS.read_text()))[1:]:
        name = re.match(r"- func: (\w+)", entry)[1]
        root = re.sub(r"^__i?|(_copy|_scatter|_inverse|_functional)?_*$", "", name)
        by_root[root].append(entry)
    return ["".join(entries) for entries in by_root.values()]


@cache
def _lines():
    """Each key, with all that is indented under it."""
    by_key = defaultdict(list)
    for found in re.finditer(r"(?m)^  (\w+):.*\n(?:(?:    |  - ).*\n)*", "".join(families())):
        by_key[found[1]].append(found[0])
    return list(by_key.values())


def edit(text, random):
    def somewhere(pattern, replacement):
        found = list(re.finditer(pattern, text, re.MULTILINE))
        if not found:
            return text
        match = random.choice(found)
        return text[: match.start()] + replacement(match[0]) + text[match.end() :]

    def everywhere(pattern, replacement):
        """In all variants alike, so that they stay variants."""
        found = re.findall(pattern, text)
        if not found:
            return text
        old = random.choice(found)
        new = replacement(old)
        return re.sub(rf"(?<!\w){re.escape(old)}(?![\w])", lambda _: new, text)

    words = re.findall(r"\w+", text)
    return random.choice(
        [
            lambda: somewhere(r"\S", lambda _: ""),
            lambda: somewhere(r"[\s\S]", lambda old: random.choice("()[],:*!?=-> \t\n'\"#&|._0é") + old),
            lambda: somewhere(r"\w+", lambda _: random.choice(words)),
            lambda: somewhere(r"^.+\n", lambda line: random.choice(["", line * 2, f" {line}", line[1:]])),
            lambda: somewhere(r"^- func.*\n(?: .*\n)*", lambda _: ""),
            lambda: somewhere(r"^- func.*\n", lambda line: line + random.choice(random.choice(_lines()))),
            lambda: somewhere(r"^  \w+:.*\n(?:    .*\n)*", lambda _: ""),
            lambda: somewhere(_TYPE, lambda _: random.choice(TYPES)),
            lambda: somewhere(
                r"(?<==)[^,)\n]+|(?<=[a-z])(?=[,)])", lambda old: "=" * (not old) + random.choice(DEFAULTS)
            ),
            lambda: somewhere(r"\*, |, [^,()]+(?=[,)])", lambda _: ""),
            lambda: everywhere(_TYPE + r" \w+", lambda old: f"{random.choice(TYPES)} {old.split()[-1]}"),
            lambda: everywhere(_TYPE + r" \w+(?=[,)])", lambda old: f"{old}, {random.choice(TYPES)} extra"),
            lambda: everywhere(
                r"-> [^*\n]+(?=\n)", lambda _: f"-> {random.choice([*TYPES, '()', '(Tensor, int)'])}"
            ),
            lambda: everywhere(
                r"(?<=- func: )\w+", lambda name: random.choice([f"other::{name}", f"{name}_"])
            ),
        ]
    )()
