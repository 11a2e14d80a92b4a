"""Checks of one schema: its names, types and defaults."""

from __future__ import annotations

from opforge.analysis.aliasing_checks import check_aliasing
from opforge.analysis.defaults import default_fault
from opforge.analysis.keywords import CPP_KEYWORDS, PYTHON_KEYWORDS
from opforge.diagnostics import Diagnostics, did_you_mean
from opforge.model.operator import Operator
from opforge.model.schema import ATEN, Signature
from opforge.model.types import ATEN_TYPES, LIST, OPTIONAL, Argument, Type
from opforge.releases.profiles import Release

_LIBRARY_TYPES = ATEN_TYPES | {"SymFloat", "complex", "Any", "Dict", "()"}
_CLASS_PREFIX = "__torch__.torch.classes."

_Fault = tuple[str, str | None]


class SchemaChecker:
    """Remembers what was sound, so that each distinct argument and signature is checked once."""

    def __init__(self, release: Release, diagnostics: Diagnostics) -> None:
        self._release = release
        self._diagnostics = diagnostics
        self._sound_signatures: set[tuple[Signature, str, str]] = set()
        self._sound_arguments: dict[bool, set[Argument]] = {True: set(), False: set()}

    def check(self, operator: Operator) -> None:
        schema, diagnostics = operator.schema, self._diagnostics
        if schema.stem in CPP_KEYWORDS or schema.namespace in CPP_KEYWORDS:
            word = schema.stem if schema.stem in CPP_KEYWORDS else schema.namespace
            diagnostics.error(operator.origin.name(), f"'{word}' is a C++ keyword, so it cannot be a name")
        elif schema.overload_name == "default" or schema.overload_name.startswith("__"):
            message = f"the overload name '{schema.overload_name}' is reserved by torch.ops"
            diagnostics.error(operator.origin.name(), message)
        elif schema.namespace == ATEN and schema.stem.endswith("_out"):
            message = f"'{schema.stem}' ends in '_out', which C++ reserves for out variants"
            diagnostics.error(operator.origin.name(), message, f"name it '{schema.stem[:-4]}.out'")
        identity = schema.signature, schema.kind, schema.namespace
        if identity not in self._sound_signatures:
            errors = diagnostics.error_count
            self._check_signature(operator)
            if diagnostics.error_count == errors:
                check_aliasing(operator, diagnostics)
            if diagnostics.error_count == errors:
                self._sound_signatures.add(identity)

    def _check_signature(self, operator: Operator) -> None:
        signature, origin = operator.schema.signature, operator.origin
        in_aten = operator.schema.namespace == ATEN
        sound = self._sound_arguments[in_aten]
        if signature.more_arguments or signature.more_returns:
            self._diagnostics.error(origin.value("func", "..."), "'...' has no C++ signature")
        first_use: dict[str, int] = {}
        defaulted = None
        for index, argument in enumerate(signature.arguments):
            if argument not in sound:
                if fault := self._argument_fault(argument, in_aten):
                    self._diagnostics.error(origin.argument(index), *fault)
                else:
                    sound.add(argument)
            if first_use.setdefault(argument.name, index) != index:
                first = origin.argument(first_use[argument.name]), "it is first declared here"
                message = f"the argument '{argument.name}' is repeated"
                self._diagnostics.error(origin.argument(index), message, related=first)
            if argument.default is not None:
                defaulted = argument
            elif defaulted and not argument.keyword_only and argument.type.required.name != LIST:
                message = f"'{argument.name}' has no default, but follows '{defaulted.name}', which has one"
                self._diagnostics.error(origin.argument(index), message, "give it a default, or move it up")
                defaulted = None
        names = set()
        for index, result in enumerate(signature.returns):
            if result.name and result.name in names:
                self._diagnostics.error(origin.result(index), f"the result '{result.name}' is repeated")
            elif result.type.text != "Tensor" and (fault := self._type_fault(result.type, in_aten)):
                self._diagnostics.error(origin.result(index), *fault)
            names.add(result.name)

    def _argument_fault(self, argument: Argument, in_aten: bool) -> _Fault | None:
        name = argument.name
        if name in CPP_KEYWORDS or name in PYTHON_KEYWORDS:
            language = "C++" if name in CPP_KEYWORDS else "Python"
            return f"the argument name '{name}' is a {language} keyword", f"rename it, perhaps to '{name}_'"
        if in_aten and argument.type.required.text == "bool[]":
            return f"ATen passes '{name}' as a std::array, so it needs a size", "write it like 'bool[3]'"
        return self._type_fault(argument.type, in_aten) or default_fault(argument)

    def _type_fault(self, type: Type, in_aten: bool) -> _Fault | None:
        known = ATEN_TYPES if in_aten else _LIBRARY_TYPES
        if type.name == "Dimname" and not self._release.named_tensors:
            message = f"PyTorch {self._release.name} has no named tensors, so no type 'Dimname'"
            return message, "if this file is from an older release, name that with --release"
        if type.name in (OPTIONAL, LIST) or type.name in known:
            return next(filter(None, (self._type_fault(part, in_aten) for part in type.elements)), None)
        if type.name in _LIBRARY_TYPES or type.name.startswith(_CLASS_PREFIX):
            return (f"ATen's operators cannot use the type '{type}'", None) if in_aten else None
        renamed = {"double": "float", "int64_t": "int", "long": "int", "string": "str"}.get(type.name)
        fix = f"write '{renamed}'" if renamed else did_you_mean(type.name, known)
        return f"the type '{type}' has no C++ form" if type.name[
            0
        ].isupper() else f"unknown type '{type}'", fix
