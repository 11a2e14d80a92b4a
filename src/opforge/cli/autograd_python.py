"""The Python family of `opforge autograd`."""

from __future__ import annotations

import os
from collections.abc import Iterator

from opforge.analysis.python.api import python_api
from opforge.analysis.python.checks import check_factories
from opforge.diagnostics import Diagnostics
from opforge.emit.autograd_build import GENERATED, AutogradBuild
from opforge.emit.files import File
from opforge.model.model import Model
from opforge.model.operator_lists import OperatorLists
from opforge.model.python import (
    PythonApi,
)
from opforge.syntax.deprecated import read_deprecated
from opforge.syntax.files import read_source
from opforge.targets.python import annotated, bindings, factories, nodes, support_headers, types


def load_python_api(model: Model, lists: OperatorLists, folder: str, diagnostics: Diagnostics) -> PythonApi:
    """`folder` is the autograd folder."""
    deprecated = read_deprecated(read_source(os.path.join(folder, "deprecated.yaml")), diagnostics)
    return python_api(model, lists, deprecated, diagnostics)


def files(build: AutogradBuild, folder: str, subset: str | None, diagnostics: Diagnostics) -> Iterator[File]:
    if subset in (None, "libtorch"):
        check_factories(build.model.operators, diagnostics)
        yield factories.file(build)
    if build.release.view_meta_classes:
        yield types.view_metas(build)
        yield from support_headers.copies(types.VIEW_METAS, support_headers.OF_THE_VIEW_METAS)
    if subset == "libtorch":
        return
    api = load_python_api(build.model, build.lists, folder, diagnostics)
    if subset != "pybindings":
        yield annotated.file(build, api)
    if subset != "python":
        yield from support_headers.copies(GENERATED, support_headers.OF_THE_BINDINGS)
        yield from types.files(build, api)
        yield from nodes.files(build)
        yield from bindings.others(build, api)
        yield from bindings.torch_functions(build, api)
