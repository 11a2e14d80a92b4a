"""From an autograd folder and a derivatives file to what analysis makes of them. Needs no templates."""

from __future__ import annotations

import os

from opforge.diagnostics import Diagnostics
from opforge.model.operator_lists import OperatorLists
from opforge.syntax.files import read_source
from opforge.syntax.operator_lists import read_operator_lists


def load_lists(folder: str, diagnostics: Diagnostics) -> OperatorLists:
    return read_operator_lists(lambda name: read_source(os.path.join(folder, name)), diagnostics)
