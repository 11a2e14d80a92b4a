"""Functions.h and Functions.cpp: the nodes of the backward pass."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from opforge.emit.autograd.lines import with_own_lines
from opforge.emit.autograd.nodes import node_declaration, node_definition
from opforge.emit.autograd_build import GENERATED, AutogradBuild
from opforge.emit.files import File
from opforge.emit.support_headers import with_support


def files(build: AutogradBuild) -> Iterator[File]:
    yield File(f"{GENERATED}Functions.h", partial(_header, build))
    yield File(f"{GENERATED}Functions.cpp", partial(_source, build))


def _header(build: AutogradBuild) -> str:
    declarations = [node_declaration(node, build.home, build.facts) for node in build.derivatives.nodes]
    return build.render("Functions.h", autograd_function_declarations="\n".join(declarations))


def _source(build: AutogradBuild) -> str:
    definitions = "\n".join([node_definition(node, build.facts) for node in build.derivatives.nodes])
    text = with_support(
        build.render("Functions.cpp", autograd_function_definitions=definitions), "Backward.h"
    )
    return with_own_lines(text, f"torch/csrc/{GENERATED}Functions.cpp")
