"""From paths to the model: the front half of the pipeline, which every command shares."""

from __future__ import annotations

from collections.abc import Collection

from opforge.analysis.pipeline import analyse
from opforge.diagnostics import Diagnostics
from opforge.model.model import Model
from opforge.releases.profiles import Release
from opforge.syntax.files import read_source
from opforge.syntax.operators import read_operators
from opforge.syntax.tags import read_tags


def load_model(
    operators_path: str,
    tags_path: str,
    release: Release,
    diagnostics: Diagnostics,
    ignored_keys: Collection[str] = (),
) -> Model:
    """Raises OpforgeError with every fault. Warnings stay in `diagnostics`."""
    tags = read_tags(read_source(tags_path), diagnostics)
    declarations = read_operators(read_source(operators_path), diagnostics)
    model = analyse(declarations, tags, release, diagnostics, ignored_keys)
    diagnostics.raise_on_errors()
    return model
