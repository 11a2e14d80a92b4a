"""A recursive-descent parser for the runtime's schema language.

schema    = [word "::"] word ["." word] "(" arguments ")" "->" (result | "(" results ")")
argument  = "*" | "..." | type word ["=" default]
result    = "..." | type [word]
type      = (word [alias] | word "(" types ")" | "(" types ")") {"?" | "[" [size] "]" [alias]}
alias     = "!" | "(" sets ["!"] ["->" sets] ")"
"""

from __future__ import annotations

import re
from typing import NamedTuple

from opforge.diagnostics import did_you_mean
from opforge.model.schema import Schema, Signature, make_signature
from opforge.model.types import (
    LIST,
    OPTIONAL,
    TUPLE,
    Alias,
    Argument,
    Type,
    intern_argument,
    make_type,
    spell_type,
)
from opforge.syntax import limits
from opforge.syntax.schema_lexer import Lexer, SchemaFault

_TYPE_NAMES = frozenset(
    {"Tensor", "Scalar", "SymInt", "SymFloat", "SymBool", "int", "float", "complex", "bool", "str"}
    | {"ScalarType", "Layout", "MemoryFormat", "QScheme", "Device", "DeviceIndex", "Dimname", "DimVector"}
    | {"Generator", "Storage", "Stream", "Quantizer", "Capsule", "None", "NoneType", "Any", "PyObject"}
    | {"AnyClassType", "AnyEnumType"}
)
_GENERIC_ARITIES = {"Dict": 2, "Future": 1, "Await": 1, "RRef": 1, "Union": None}

# How far an argument reaches if it is well formed. It only serves to find one that was parsed before.
_ARGUMENT_TEXT = re.compile(r"\s*((?:[^,()\[]+|\([^()]*\)|\[[^\]]*\])*)([,)]?)")
_PLAIN_NAME = re.compile(r"([A-Za-z_]\w*)(?:\.([A-Za-z_]\w*))?(?=\()", re.ASCII)

Extent = tuple[int, int]


class Layout(NamedTuple):
    """Where each part of a schema starts and ends in its text."""

    name: Extent
    arguments: list[Extent]
    results: list[Extent]


class _Annotated(NamedTuple):
    type: Type
    spelling: str
    alias: Alias | None


class SchemaParser:
    """Parses many schemas, and each distinct signature and argument among them only once."""

    def __init__(self) -> None:
        self._signatures: dict[str, Signature] = {}
        self._arguments: tuple[dict[str, Argument], dict[str, Argument]] = {}, {}
        self._results: dict[str, tuple[tuple[Argument, ...], bool]] = {}

    def parse(self, text: str) -> Schema:
        if plain := _PLAIN_NAME.match(text):
            name, overload, end = plain[1], plain[2] or "", plain.end()
        else:
            grammar = _Grammar(text, 0)
            name, overload = grammar.name()
            end = grammar.start
        rest = text[end:]
        signature = self._signatures.get(rest)
        if signature is None:
            signature = self._signatures[rest] = (
                self._from_known_parts(text, end) or _Grammar(text, end).signature()
            )
        return Schema(name, overload, signature)

    def _from_known_parts(self, text: str, offset: int) -> Signature | None:
        """None where the text is unusual or faulty, and the grammar must go through all of it."""
        if not text.startswith("(", offset):
            return None
        arguments, keyword_only, separator = [], False, ","
        offset += 1
        try:
            while separator == ",":
                match = _ARGUMENT_TEXT.match(text, offset)
                assert match
                (part, separator), offset = match.groups(), match.end()
                if part == "*" and separator == "," and not keyword_only:
                    keyword_only = True
                    continue
                known = self._arguments[keyword_only]
                if part not in known:
                    known[part] = parse_argument(part, keyword_only)
                arguments.append(known[part])
            tail = text[offset:]
            if tail not in self._results:
                self._results[tail] = _Grammar(tail, 0).results()
        except SchemaFault:
            return None
        returns, more = self._results[tail]
        return make_signature(tuple(arguments), returns, False, more) if separator else None


def parse_argument(text: str, keyword_only: bool = False) -> Argument:
    grammar = _Grammar(text, 0)
    argument = grammar.argument(keyword_only)
    grammar.expect("", "the end of the argument")
    return argument


def layout_of(text: str) -> Layout:
    """For a text that parses."""
    grammar = _Grammar(text, 0)
    start = grammar.start
    grammar.name()
    name = start, grammar.previous_end
    grammar.signature()
    return Layout(name, grammar.argument_extents, grammar.result_extents)


class _Grammar(Lexer):
    def __init__(self, text: str, offset: int) -> None:
        super().__init__(text)
        self.argument_extents: list[Extent] = []
        self.result_extents: list[Extent] = []
        self.seek(offset)

    def name(self) -> tuple[str, str]:
        name = self.word("the operator's name")
        if self.accept("::"):
            name += "::" + self.word("the operator's name")
        return name, self.word("the overload's name") if self.accept(".") else ""

    def signature(self) -> Signature:
        self.expect("(")
        arguments, keyword_only, more = [], False, False
        while self.token != ")" or self.text[self.previous_end - 1] == ",":
            if self.token == "*":
                if keyword_only:
                    self.fault("a second '*': the arguments after the first are keyword-only already")
                self.take()
                keyword_only = True
            elif self.accept("..."):
                more = True
                break
            else:
                arguments.append(self.argument(keyword_only))
            if not self.accept(","):
                break
        self.expect(")", "')'" if more else "',' or ')'")
        returns, more_returns = self.results()
        return make_signature(tuple(arguments), returns, more, more_returns)

    def argument(self, keyword_only: bool) -> Argument:
        start = self.start
        type, spelling, alias = self._type(0)
        name = self.word(f"a name for the '{spelling}' argument")
        default = self._default(0) if self.accept("=") else None
        self.argument_extents.append((start, self.previous_end))
        return intern_argument(name, type, spelling, alias, default, keyword_only)

    def results(self) -> tuple[tuple[Argument, ...], bool]:
        self.expect("->", "'->' and the results")
        results, more = [], False
        if self.accept("..."):
            more = True
        elif not self.accept("("):
            results.append(self._result())
        elif not self.accept(")"):
            while not (more := self.accept("...")):
                results.append(self._result())
                if not self.accept(","):
                    break
            self.expect(")", "')'" if more else "',' or ')'")
        self.expect("", "the end of the schema")
        return tuple(results), more

    def _result(self) -> Argument:
        start = self.start
        type, spelling, alias = self._type(0)
        name = self.take() if self.kind == "word" else ""
        self.result_extents.append((start, self.previous_end))
        return intern_argument(name, type, spelling, alias, None, False)

    def _type(self, depth: int) -> _Annotated:
        self._limit(depth, "type")
        type, spelling, alias = self._bare_type(depth)
        while self.token in ("?", "["):
            depth += 1
            self._limit(depth, "type")
            if self.take() == "?":
                type, spelling = make_type(OPTIONAL, type), f"{spelling}?"
                continue
            size = (
                int(self.take()) if self.kind == "number" and re.fullmatch(r"\d{1,9}", self.token) else None
            )
            self.expect("]")
            outer, annotation = self._alias()
            type, spelling = make_type(LIST, type, size=size), spell_type(LIST, [spelling], size) + annotation
            alias = _stronger(alias, outer)
        return _Annotated(type, spelling, alias)

    def _bare_type(self, depth: int) -> _Annotated:
        if self.token == "(":
            return self._compound(TUPLE, depth)
        if self.token in _GENERIC_ARITIES:
            return self._compound(self.take(), depth)
        # The runtime reads any lower-case word as a type variable.
        if self.kind == "word" and not (
            self.token in _TYPE_NAMES or self.token == "__torch__" or self.token[0].islower()
        ):
            self.fault(f"unknown type '{self.token}'", did_you_mean(self.token, _TYPE_NAMES))
        name = self.word("a type")
        while name.startswith("__torch__") and self.accept("."):
            name += "." + self.word("a class name")
        alias, annotation = self._alias()
        return _Annotated(make_type(name), name + annotation, alias)

    def _compound(self, name: str, depth: int) -> _Annotated:
        start = self.start
        self.expect("(")
        parts = [] if self.token == ")" else [self._type(depth + 1)]
        while self.accept(","):
            parts.append(self._type(depth + 1))
        self.expect(")", "',' or ')'")
        if (arity := _GENERIC_ARITIES.get(name)) and arity != len(parts):
            raise SchemaFault(
                start, self.previous_end - start, f"'{name}' takes {arity} types, not {len(parts)}"
            )
        alias, annotation = self._alias()
        for part in parts:
            alias = _stronger(alias, part.alias)
        spelling = spell_type(name, [part.spelling for part in parts], None) + annotation
        return _Annotated(make_type(name, *(part.type for part in parts)), spelling, alias)

    def _alias(self) -> tuple[Alias | None, str]:
        if self.accept("!"):
            return Alias((), True), "!"
        if not self.accept("("):
            return None, ""
        alias = Alias(self._alias_sets(), self.accept("!"), self._alias_sets() if self.accept("->") else ())
        self.expect(")", "')' to end the alias annotation")
        return alias, f"({alias})"

    def _alias_sets(self) -> tuple[str, ...]:
        sets: list[str] = []
        while not sets or self.accept("|"):
            sets.append(self.take() if self.token == "*" else self.word("the name of an alias set"))
        return tuple(sets)

    def _default(self, depth: int) -> str:
        self._limit(depth, "default")
        if self.accept("["):
            items = [] if self.token == "]" else [self._default(depth + 1)]
            while self.accept(","):
                items.append(self._default(depth + 1))
            self.expect("]", "',' or ']'")
            return f"[{','.join(items)}]"
        sign = "-" if self.accept("-") else ""
        if self.kind == "number" or (not sign and self.kind in ("word", "string")):
            return sign + self.take()
        self.expected("a number" if sign else "a default value")

    def _limit(self, depth: int, what: str) -> None:
        if depth > limits.NESTING:
            self.fault(f"the {what} is nested deeper than the limit of {limits.NESTING}")


def _stronger(first: Alias | None, second: Alias | None) -> Alias | None:
    """Of two annotations in one type, the one that stands for the argument: a write, if either is."""
    return second if first is None or (second and second.writes and not first.writes) else first
