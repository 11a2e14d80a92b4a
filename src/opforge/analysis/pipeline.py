"""The order of the passes."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from opforge.analysis.checks.delegates import check_delegates
from opforge.analysis.checks.entries import EntryChecker
from opforge.analysis.checks.names import check_cpp_names, check_shared_kernels, report_repeated
from opforge.analysis.checks.schemas import SchemaChecker
from opforge.analysis.checks.variants import check_variants
from opforge.analysis.facts.autogen import generate_variants
from opforge.analysis.facts.families import form_groups, gather_families
from opforge.analysis.facts.implied import add_implied_facts
from opforge.analysis.facts.mutations import plan_mutations
from opforge.analysis.facts.registrations import resolve_registrations, selects_backend
from opforge.analysis.facts.views import form_view_groups
from opforge.diagnostics import Diagnostics
from opforge.model.declarations import Declarations
from opforge.model.model import Model
from opforge.model.operator import IMPLIED_TAGS, Operator
from opforge.model.schema import split_stem
from opforge.releases.profiles import Release

_ALL_READ: frozenset[str] = frozenset()


def analyse(
    declarations: Declarations,
    tags: Sequence[str] | None,
    release: Release,
    diagnostics: Diagnostics,
    ignored_keys: Collection[str] = (),
) -> Model:
    """The model of every sound entry. It is only fit for a target if `diagnostics` has no error.

    With no `tags`, any tag passes. Kernels under `ignored_keys` are checked, then left out.
    """
    schemas = SchemaChecker(release, diagnostics)
    entries = EntryChecker(None if tags is None else frozenset(tags), release, diagnostics)
    if tags is None:
        tags = sorted(IMPLIED_TAGS.union(*(operator.tags for operator in declarations.operators)))
    known_tags, ignored = frozenset(tags), frozenset(ignored_keys)

    declared: dict[str, Operator] = {}
    # The entries that are not as their authors meant, so that what their relatives lack may be in them.
    doubtful = set(declarations.lost_names)
    operators, unsure = [], []
    for operator in declarations.operators:
        name, unread = operator.schema.qualified, declarations.unread_keys.get(operator.origin, _ALL_READ)
        verdict = None if "func" in unread else schemas.check(operator)
        if (
            not entries.check(operator, unread | {"func"} if verdict == "unclear" else unread)
            or verdict != "sound"
        ):
            doubtful.add(name)
        if verdict is None:
            # Its name may be garbled too, and then only its delegate says whose variant it is.
            unsure.append(operator.structured_delegate or "")
            continue
        if name in declared:
            report_repeated(operator, declared[name], diagnostics)
            doubtful.add(name)
        elif verdict == "sound":
            operators.append(
                declared.setdefault(name, add_implied_facts(operator, known_tags, ignored, release))
            )
        else:
            declared[name] = operator
    tainted = set(map(_root_of, [*doubtful, *unsure]))

    families, operators = gather_families(operators, doubtful, tainted, diagnostics)
    check_delegates(declared, families, doubtful, tainted, diagnostics)
    check_variants(declared, families, tainted, diagnostics)
    operators += generate_variants(families, tainted, known_tags, release, diagnostics)
    operators = check_cpp_names(operators, tainted, diagnostics)
    check_shared_kernels(operators, release, diagnostics)
    groups = form_groups(families, tainted)
    group_of = {member.schema.qualified: group for group in groups for member in group if member}
    return Model(
        operators=operators,
        by_name={operator.schema.qualified: operator for operator in operators},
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
    return split_stem(stem)[0] if stem else ""
