"""`opforge gen`: generates ATen."""

from __future__ import annotations

import os
import time
from argparse import Namespace
from collections.abc import Callable, Iterable, Mapping
from functools import partial

from opforge.cli.gen_options import add_arguments
from opforge.cli.gen_plan import Plan, Text
from opforge.diagnostics import Diagnostics
from opforge.output.cmake import list_variable
from opforge.output.workers import run_all
from opforge.output.writer import Writer
from opforge.releases.locate import Aten, find_aten

__all__ = ["add_arguments", "run"]


def run(options: Namespace, diagnostics: Diagnostics) -> int:
    started = time.perf_counter()
    has_sources = "sources" in options.generate and not options.dry_run
    aten = find_aten(options.source_path, options.release, diagnostics)
    plan = _plan(options, aten, has_sources, diagnostics)
    folders = {
        "install": options.install_dir or os.curdir,
        "aoti": options.aoti_install_dir or os.curdir,
        "headeronly": options.headeronly_install_dir or os.path.join(options.install_dir, "core"),
    }
    # A file's folder is only created if something may be written to it.
    used = {"aoti": has_sources, "headeronly": "headers" in options.generate and aten.release.headeronly_tags}
    roots = [] if options.dry_run else [folder for name, folder in folders.items() if used.get(name, True)]
    lists_folder = os.path.dirname(os.path.abspath(options.output_dependencies or "."))
    with Writer(
        dict.fromkeys(roots + [lists_folder] * bool(options.output_dependencies)), options.force
    ) as writer:
        if not options.dry_run:
            run_all([partial(_stage, job, folders, writer) for job in plan.jobs])
        if options.output_dependencies:
            for name, text in _dependency_lists(plan, options).items():
                writer.stage(lists_folder, name, text)
        changed = writer.commit()
    if not options.dry_run:
        print(
            f"PyTorch {aten.release.name}, {plan.overloads:,} overloads: "
            f"wrote {changed:,} changed files to {options.install_dir} in {time.perf_counter() - started:.2f} s"
        )
    return 0


def _plan(options: Namespace, aten: Aten, has_sources: bool, diagnostics: Diagnostics) -> Plan:
    """A run that finds its files in the cache imports none of the generator."""
    if options.cache:
        from opforge.cli.gen_cache import cached_plan

        if plan := cached_plan(options, aten, diagnostics):
            return plan
    from opforge.cli.gen_build import checked_build, plan_of

    # PyTorch's build makes six calls on one file, and should show each warning once.
    options.no_warnings |= not has_sources
    return plan_of(checked_build(options, aten, has_sources, diagnostics), options.generate, options)


def _stage(job: Callable[[], Iterable[Text]], folders: Mapping[str, str], writer: Writer) -> None:
    for folder, path, text in job():
        writer.stage(folders[folder], path, text)


def _dependency_lists(plan: Plan, options: Namespace) -> dict[str, str]:
    folder = os.path.normpath(options.install_dir).replace(os.sep, "/")
    name = os.path.basename(options.output_dependencies)
    variable = os.path.splitext(name)[0]
    return {
        prefix + name: list_variable(prefix + variable, [f"{folder}/{path}" for path in sorted(paths)])
        for prefix, paths in plan.lists().items()
    }
