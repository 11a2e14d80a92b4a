"""Finds the declarations of a generated header. Text of any other shape belongs to the frame."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from opforge.launcher.files import digest
from opforge.launcher.lexing import COMMENT_OR_LITERAL, SPLICE, WORD, decode
from opforge.launcher.outline import Declaration, Outline

_TYPE = r"(?:const )?[\w:]+(?:<[\w:<>,&* ]+>)?(?: ?[&*])?"
_HEAD = rf"(?P<result>{_TYPE}) (?:Tensor::)?(?P<name>\w+)\((?P<parameters>[^\n;]*)\)(?: const)?"
_BODY = r" \{\n(?P<body>(?:[^\n{}#]*(?:\{[^\n{}#]*\}[^\n{}#]*)*\n)*?) *\}"
_TEMPLATE = (
    r"template <(?:typename batch_rule_t, batch_rule_t batch_rule|typename T, typename = std::[^\n;{}]*)>"
)
_EXPORT = r"TORCH_(?:[A-Z]+_)*API"
_END = r" *\n"

_INCLUDE = re.compile(rf"#include (<ATen/ops/\w+\.h>){_END}")
_DEFINED = re.compile(rf"(?:inline |(?P<template>{_TEMPLATE})\s+){_HEAD}{_BODY}{_END}")
_DECLARED = re.compile(rf"(?:{_EXPORT} )?{_HEAD};{_END}")
# A template's own function may call any operator, and would not compile without it. Ours call only their own.
_FORWARDS = re.compile(r"\bat::_ops::\w+::(call|redispatch)\(|autograd::make_variable\(at::\w+\(")
_SYMINT = re.compile(r"namespace symint \{\s*")
_CLOSING = re.compile(rf"\}}{_END}")
_STRUCT = re.compile(
    r"(?:#ifdef _WIN32\nstruct (?P<same>\w+) : public \w+ \{\n  TORCH_API (?P=same)\(\) = default;\n#else\n)?"
    rf"struct (?:{_EXPORT} )?(?P<name>\w+)(?: : public [\w:]+)? \{{\n(?(same)#endif\n)"
    rf"(?P<body>(?: [^\n#]*\n|\n)*)\}};{_END}"
)
_PARAMETER = re.compile(rf"(?P<type>{_TYPE}) (?P<name>\w+)(?: ?= ?(?P<default>.+))?")
_MEMBER = re.compile(rf"(?P<type>{_TYPE}) \w+(?P<default> = [^;]*|\{{\}})?;")
_INERT_MEMBER = re.compile(
    r"using [^;{}]*;|static constexpr const char\* \w+ = \" *\";"
    rf"|(?:static |virtual )?{_TYPE} \w+\([^;{{}}=]*\)(?: const)?(?: override)?;|"
)
# Each may act without being named, or hides what it does.
_ACTIVE = re.compile(
    r"\b(operator|friend|virtual|static|extern|thread_local|constexpr|asm|inline|main|__[a-z]+__(?= ?\(\()"
    r"|__[A-Z]+__|__builtin\w+|_Pragma|[A-Z][A-Z0-9_]+(?= ?\())\b"
)
_SCALAR = re.compile(r"(void|bool|double|float|u?int\d*(_t)?|size_t|return|true|false)?")
# A macro takes the line of its use, not of its definition.
_DEFINITION = re.compile(r"^ *# *define .*", re.MULTILINE)
_SPACE = re.compile(r"\s*")
_NAMESPACE = re.compile(r"namespace [\w:]+")
_TENSOR = re.compile(r"class TORCH_API Tensor ?: public TensorBase")
_INERT_FRAME = re.compile(r"(\s|#pragma once|#include <[\w/.]+>|namespace [\w:]+ \{|\}|(class|struct) \w+;)*")
_SYMBOL = re.compile(
    r"^(?:_\((aten|attr), (\w+)\)|(aten|attr)_(\w+) = opforge_\3 \+ \d+,)(?: \\)?\n", re.MULTILINE
)


class _Found(NamedTuple):
    end: int
    names: set[str]
    mentions: set[str]
    parameters: set[str]
    uses: list[str]


def read_outline(data: bytes) -> Outline:
    text = decode(data) + "\n"
    if "\n#define FORALL_ATEN_BASE_SYMBOLS(_)" in text:
        return _symbol_lists(text)
    # Comments and literals are blanked, so that an offset means the same in both texts.
    code = COMMENT_OR_LITERAL.sub(_blank, text)
    code = SPLICE.sub(lambda match: " " * len(match[0]), code)
    is_plain = not re.search(r"[\w/*]\\[ \t]*\n|<%|%>|%:", text)
    found = _declarations(code) if is_plain else []

    frame: list[str] = []
    places: list[tuple[int, str]] = []
    declarations: list[Declaration] = []
    uses: dict[str, int] = {}
    frame_code = []
    offset, line = 0, 1
    for start, item in [*found, (len(text), None)]:
        if between := code[offset:start].strip():
            first = code.index(between, offset)
            frame.append(text[first : first + len(between)] if found else text)
            words = sorted(set(WORD.findall(_DEFINITION.sub("", between))))
            places.append((line + text.count("\n", offset, first), " ".join(words)))
            frame_code += between.split()
        if item:
            identity = digest(f"{len(frame)} {text[start : item.end]}".encode())
            names, mentions, parameters = (" ".join(sorted(words)) for words in item[1:4])
            declarations.append((identity, names, mentions, parameters))
            for use in item.uses:
                uses.setdefault(use, len(frame))
            line += text.count("\n", offset, item.end)
            offset = item.end
    # A second header with the same frame includes nothing new.
    shape = " ".join(frame_code)
    first_uses = [(f"frame {digest(shape.encode()).hex()}", 0), *uses.items()]
    return Outline(frame, places, declarations, first_uses, bool(_INERT_FRAME.fullmatch(shape)), [])


def _blank(match: re.Match[str]) -> str:
    size = len(match[0])
    return " " * size if match[0][0] == "/" else f'"{" " * (size - 2)}"'


def _declarations(code: str) -> list[tuple[int, _Found]]:
    """Those that start a statement in a namespace or in Tensor, with their offsets."""
    found = []
    scopes: list[bool] = []
    statement, offset = "", 0
    while (offset := _skip_space(code, offset)) < len(code):
        if not statement and all(scopes) and (item := _declaration(code, offset)):
            found.append((offset, item))
            offset = item.end
            continue
        end = code.index("\n", offset)
        for piece in [] if code[offset] == "#" else re.split(r"([{};])", code[offset:end]):
            if piece == "{":
                scopes.append(bool(_NAMESPACE.fullmatch(statement) or _TENSOR.fullmatch(statement)))
            elif piece == "}":
                if not scopes:
                    return []
                scopes.pop()
            statement = "" if piece in ("{", "}", ";") else f"{statement} {piece}".strip()
            if statement in ("public:", "protected:", "private:"):
                statement = ""
        offset = end
    return [] if scopes else found


def _skip_space(code: str, offset: int) -> int:
    match = _SPACE.match(code, offset)
    assert match
    return match.end()


def _declaration(code: str, offset: int) -> _Found | None:
    if match := _INCLUDE.match(code, offset):
        return _Found(match.end(), {match[1]}, set(), set(), [])
    if match := _SYMINT.match(code, offset):
        return _symint_functions(code, match.end())
    if match := _STRUCT.match(code, offset):
        return _struct(match)
    if (match := _DEFINED.match(code, offset)) and _FORWARDS.search(match["body"]):
        return _function(match, "template" if match["template"] else "inline", match["body"])
    if match := _DECLARED.match(code, offset):
        return _function(match, "declared", "")
    return None


def _symint_functions(code: str, offset: int) -> _Found | None:
    total = _Found(0, set(), set(), set(), ["namespace symint"])
    while (match := _DEFINED.match(code, offset)) and (item := _function(match, "template", match["body"])):
        total.names.update(item.names)
        total.mentions.update(item.mentions)
        total.parameters.update(item.parameters)
        total.uses.extend(item.uses)
        offset = _skip_space(code, item.end)
    closing = _CLOSING.match(code, offset)
    return total._replace(end=closing.end()) if closing else None


def _function(match: re.Match[str], kind: str, body: str) -> _Found | None:
    name, result = match["name"], match["result"]
    parsed = [_PARAMETER.fullmatch(part) for part in _split_parameters(match["parameters"])]
    parameters = [parameter for parameter in parsed if parameter]
    text = match[0].removeprefix("inline ")
    # The constructor has no result, so a specifier or a macro before it would pass for one.
    if len(parameters) < len(parsed) or name == "Tensor" or result.isupper() or _ACTIVE.search(text):
        return None
    types = {parameter["name"]: parameter["type"] for parameter in parameters}
    uses = [
        f"default {parameter['type']}={_kind_of_value(parameter['default'])}"
        for parameter in parameters
        if parameter["default"] and not _SCALAR.fullmatch(parameter["type"])
    ]
    if kind != "declared":
        shape = re.sub(r"at::_ops::\w+::\w+|(?<![\w.:])_\w+(?=\.| = )", "", body)
        shape = re.sub(
            r"(?<![\w.:])\w+", lambda word: f"({types[word[0]]})" if word[0] in types else word[0], shape
        )
        steps = (step.strip() for step in re.split(r"[(),;\n]", re.sub(rf"\b{name}\b(?!::)", "?", shape)))
        every = (result, *types.values(), *steps)
        uses += [f"{kind} {use}" for use in every if not _SCALAR.fullmatch(use)]
    words = set(WORD.findall(text))
    qualified = re.findall(r"(?:::|\.|->)(\w+)", text)
    outside_body = WORD.findall(
        " ".join([result, *(f"{p['type']} {p['default'] or ''}" for p in parameters)])
    )
    mentions = words.difference(types).union(qualified, outside_body)
    return _Found(match.end(), {name}, mentions, set(types), uses)


def _kind_of_value(default: str) -> str:
    return re.sub(r"\b\d+", "0", re.sub(r'" *"', '""', default)).replace("-", "")


def _split_parameters(text: str) -> Iterator[str]:
    part = ""
    for piece in text.split(", ") if text else ():
        part = f"{part}, {piece}" if part else piece
        if sum(map(part.count, "<({")) == sum(map(part.count, ">)}")):
            yield part
            part = ""
    if part:
        yield ""


def _struct(match: re.Match[str]) -> _Found | None:
    name, body = match["name"], match["body"]
    if body.count("{") != body.count("}") or match["same"] not in (None, name):
        return None
    uses = []
    for line in map(str.strip, body.split("\n")):
        if _INERT_MEMBER.fullmatch(line) and not re.search(r"\bfriend\b", line):
            continue
        if _ACTIVE.search(line.removeprefix("virtual ")):
            return None
        member = _MEMBER.fullmatch(line)
        shape = f"{member['type']}{member['default'] or ''}" if member else line.replace(name, "?")
        if not _SCALAR.fullmatch(shape):
            uses.append(f"member {shape}")
    # Neither a member's name nor a parameter's is looked up.
    declared = re.sub(r"(?<=[\w>&*]) (\w+)(?=[,;()]| = )", "", match[0])
    words = set(WORD.findall(match[0]))
    mentions = words if "{" in body else set(WORD.findall(declared))
    return _Found(match.end(), {name}, mentions, words - mentions, uses)


def _symbol_lists(text: str) -> Outline:
    """A symbol's number is its place in the list, unless a second list gives it one."""
    entries = list(_SYMBOL.finditer(text))
    numbered = any(entry[3] for entry in entries)
    declarations = []
    for place, entry in enumerate(entries):
        kind, name = entry[1] or entry[3], entry[2] or entry[4]
        identity = digest(f"{numbered or place} {entry[0]}".rstrip(" \\\n").encode())
        declarations.append((identity, f"{name} {kind}_{name}", "", ""))
    frame = _SYMBOL.sub("", text)
    counts = [] if numbered else [sum(entry[1] == kind for entry in entries) for kind in ("aten", "attr")]
    macros = re.findall(r"#define (\w+)", frame)
    return Outline([f"{frame}// {counts}\n"], [(1, "")], declarations, [], False, macros)
