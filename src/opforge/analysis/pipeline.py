"""The order of the passes."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from opforge.analysis.autogen import generate_variants
from opforge.analysis.entry_checks import check_entry
from opforge.analysis.families import form_groups, gather_families
from opforge.analysis.implied import add_implied_facts
from opforge.analysis.mutations import plan_mutations
from opforge.analysis.name_checks import check_cpp_names, drop_repeated
from opforge.analysis.registrations import resolve_registrations, selects_backend
from opforge.analysis.schema_checks import SchemaChecker
from opforge.analysis.structured_checks import check_structured
from opforge.analysis.views import form_view_groups
from opforge.diagnostics import Diagnostics
from opforge.model.model import Model
from opforge.model.operator import Declarations
from opforge.model.schema import Schema, make_signature
from opforge.releases.profiles import Release


def analyse(
    declarations: Declarations,
    tags: Sequence[str],
    release: Release,
    diagnostics: Diagnostics,
    ignored_keys: Collection[str] = (),
) -> Model:
    """The model of every sound entry. It is only fit for a target if `diagnostics` has no error.

    Kernels under `ignored_keys` are checked, then left out.
    """
    known_tags, ignored = frozenset(tags), frozenset(ignored_keys)
    schemas = SchemaChecker(release, diagnostics)
    # Operators of these roots are missing from the model, so their relatives' faults may be false.
    tainted = {_root_of(name) for name in declarations.unreadable}
    operators = []
    for operator in drop_repeated(declarations.operators, diagnostics):
        errors = diagnostics.error_count
        schemas.check(operator)
        if diagnostics.error_count == errors:
            check_entry(operator, known_tags, release, diagnostics)
        if diagnostics.error_count == errors:
            operators.append(add_implied_facts(operator, known_tags, ignored, release))
        else:
            tainted.add(operator.schema.root)

    families = gather_families(operators, tainted, diagnostics)
    operators += generate_variants(families, tainted, known_tags, release, diagnostics)
    operators = check_cpp_names(operators, tainted, diagnostics)
    by_name = {operator.schema.qualified: operator for operator in operators}
    groups = form_groups(families, tainted)
    group_of = {member.schema.qualified: group for group in groups for member in group.members}
    check_structured(operators, by_name, group_of, tainted, diagnostics)
    return Model(
        operators=operators,
        by_name=by_name,
        tags=tags,
        groups=groups,
        group_of=group_of,
        views=form_view_groups(operators, tainted, diagnostics),
        mutations=plan_mutations(operators, groups, group_of, tainted, diagnostics),
        registrations=resolve_registrations(operators, group_of, release),
        backend_selected=list(filter(selects_backend, operators)),
    )


def _root_of(name: str) -> str:
    stem = name.rpartition("::")[2].partition(".")[0]
    return Schema(stem, "", make_signature((), ())).root if stem else ""
