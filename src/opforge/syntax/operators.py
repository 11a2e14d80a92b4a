"""Reads native_functions.yaml: the shape of each entry, not yet its meaning."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from opforge.diagnostics import Diagnostics, Source, did_you_mean
from opforge.model.dispatch import BACKEND_OF_KEY, COMPOSITE_KEYS, Kernel
from opforge.model.operator import Declarations, Operator, Precomputed, UfuncLoop
from opforge.model.schema import ATEN, Schema
from opforge.model.types import Argument
from opforge.syntax.origin import EntryOrigin, span_of_word, span_within
from opforge.syntax.schema_lexer import SchemaFault
from opforge.syntax.schema_parser import SchemaParser, parse_argument
from opforge.syntax.values import ValueReader, split_words
from opforge.syntax.yaml_nodes import Mapping, Node, Scalar, is_null, parse_yaml

_CPP_NAME = re.compile(r"[A-Za-z_]\w*(::[A-Za-z_]\w*)*", re.ASCII)

_Fields = dict[str, Any]


def read_operators(source: Source, diagnostics: Diagnostics) -> Declarations:
    reader = _EntryReader(source, diagnostics)
    operators, unreadable = [], set()
    for entry in reader.entries(parse_yaml(source, diagnostics), "func"):
        if operator := reader.operator(entry):
            operators.append(operator)
        elif isinstance(func := entry.items["func"][1], Scalar):
            name = "".join(func.text.partition("(")[0].split())
            unreadable.add(name if "::" in name else f"{ATEN}::{name}")
    return Declarations(tuple(operators), frozenset(unreadable))


class _EntryReader(ValueReader):
    def __init__(self, source: Source, diagnostics: Diagnostics) -> None:
        super().__init__(source, diagnostics)
        self._parser = SchemaParser()
        # Each gives the value of the Operator field that has the key's name.
        self._readers: dict[str, Callable[[str, Node], object]] = {
            "tags": self._word_set,
            "device_check": self._device_check,
            "device_guard": self.boolean,
            "structured": self.boolean,
            "structured_delegate": self.text,
            "structured_inherits": self._cpp_name,
            "precomputed": self._precomputed,
            "ufunc_inner_loop": self._ufunc_loops,
            "autogen": lambda key, node: tuple(self.words(key, node)),
            "cpp_no_default_args": self._word_set,
            "use_const_ref_for_mutable_tensors": self.boolean,
            "manual_cpp_binding": self.boolean,
            "manual_kernel_registration": self.boolean,
            "python_module": self._cpp_name,
            "category_override": self._cpp_name,
        }

    def operator(self, entry: Mapping) -> Operator | None:
        """None for an entry with any fault, so that analysis adds no messages that follow from it."""
        errors = self.diagnostics.error_count
        func = entry.items["func"][1]
        schema = self._schema(func)
        kernels: dict[str, Kernel] = {}
        fields: _Fields = {}
        for name, (key, node) in list(entry.items.items()):
            if name == "func":
                continue
            if name not in self._readers and name not in ("dispatch", "variants"):
                self._unknown_key(key)
            elif is_null(node):
                # A key with no value says nothing, as if it were not there.
                entry = Mapping(
                    {k: item for k, item in entry.items.items() if k != name}, entry.start, entry.end
                )
            elif name == "dispatch":
                kernels = self._kernels(node)
            elif name == "variants":
                fields["is_function"], fields["is_method"] = self._variants(node)
            else:
                fields[name] = self._readers[name](name, node)
        if schema is None or not isinstance(func, Scalar) or self.diagnostics.error_count > errors:
            return None
        return Operator(schema, EntryOrigin(self.source, entry, func), kernels, **fields)

    def _schema(self, node: Node) -> Schema | None:
        if not isinstance(node, Scalar):
            self.error(node, "'func' must be a schema, such as 'neg(Tensor self) -> Tensor'")
            return None
        try:
            return self._parser.parse(node.text)
        except SchemaFault as fault:
            span = span_within(self.source, node, (fault.offset, fault.offset + fault.length))
            self.diagnostics.error(span, fault.message, fault.help)
            return None

    def _unknown_key(self, key: Scalar) -> None:
        if any(word in BACKEND_OF_KEY or word in COMPOSITE_KEYS for word in split_words(key.text)):
            self.error(
                key, f"'{key.text}' is a dispatch key, not a key of the entry", "indent it under 'dispatch:'"
            )
        else:
            self.unknown_key(key, ["func", "dispatch", "variants", *self._readers])

    def _word_set(self, key: str, node: Node) -> frozenset[str]:
        return frozenset(self.words(key, node))

    def _cpp_name(self, key: str, node: Node) -> str:
        text = self.text(key, node)
        if isinstance(node, Scalar) and not _CPP_NAME.fullmatch(text):
            self.error(node, f"'{key}' must be an identifier, not '{text}'")
        return text

    def _variants(self, node: Node) -> tuple[bool, bool]:
        words = self.words("variants", node) or ["function"]
        for word in words:
            if word not in ("function", "method"):
                self.diagnostics.error(
                    span_of_word(self.source, node, word),
                    f"unknown variant '{word}'",
                    did_you_mean(word, ["function", "method"]) or "the variants are 'function' and 'method'",
                )
        return "function" in words, "method" in words

    def _device_check(self, key: str, node: Node) -> bool:
        text = self.text(key, node)
        if text and text not in ("NoCheck", "ExactSame"):
            message = f"'{key}' must be NoCheck or ExactSame, not '{text}'"
            self.error(node, message, did_you_mean(text, ["NoCheck", "ExactSame"]))
        return text != "NoCheck"

    def _kernels(self, node: Node) -> dict[str, Kernel]:
        kernels: dict[str, Kernel] = {}
        for keys, value in self.mapping("dispatch", node, "CPU: kernel").values():
            if not isinstance(value, Scalar) or is_null(value):
                self.error(keys, f"'{keys.text}' must name one kernel")
                continue
            if not _CPP_NAME.fullmatch(value.text):
                self.error(value, f"the kernel name '{value.text}' is not a C++ identifier")
            home, _, name = value.text.rpartition("::")
            kernel = Kernel(name, f"{home}::native") if home else Kernel(name)
            for key in split_words(keys.text):
                if key in kernels:
                    first = span_of_word(self.source, node, key), "its first kernel is here"
                    span = span_of_word(self.source, keys, key)
                    self.diagnostics.error(span, f"the dispatch key '{key}' is repeated", related=first)
                kernels[key] = kernel
        return kernels

    def _precomputed(self, key: str, node: Node) -> Precomputed | None:
        replacements: dict[str, tuple[Argument, ...]] = {}
        additions: list[Argument] = []
        for line in self.scalars(key, node):
            replaced, arrow, declared = line.text.rpartition("->")
            try:
                values = tuple(map(parse_argument, declared.split(",")))
            except SchemaFault as fault:
                self.error(
                    line, f"in '{key}': {fault.message}", fault.help or "write 'dim -> int dim, int size'"
                )
                continue
            if arrow:
                replacements[replaced.strip()] = values
            else:
                additions += values
        return Precomputed(replacements, tuple(additions)) if replacements or additions else None

    def _ufunc_loops(self, key: str, node: Node) -> dict[str, UfuncLoop] | None:
        if isinstance(node, Scalar):
            texts: dict[str, Node] = {"Generic": node}
        else:
            texts = {
                name: value for name, (_, value) in self.mapping(key, node, "Generic: add (All)").items()
            }
        loops = {}
        for name, value in texts.items():
            if match := re.fullmatch(r"([A-Za-z_]\w*)\s*\(([^()]*)\)", self.text(name, value), re.ASCII):
                loops[name] = UfuncLoop(match[1], tuple(split_words(match[2])))
            elif isinstance(value, Scalar):
                self.error(
                    value, f"'{name}' must name a function and its dtypes, such as 'add (Floating, Half)'"
                )
        return loops or None
