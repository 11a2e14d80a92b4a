"""`opforge gen`: generates ATen."""

from __future__ import annotations

import os
import time
from argparse import Namespace
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from opforge.analysis.configure import Flags, configure, ignored_keys
from opforge.cli.aten_options import open_templates
from opforge.cli.gen_options import add_arguments
from opforge.diagnostics import Diagnostics, Span, fail
from opforge.emit.files import File
from opforge.loading import load_model
from opforge.model.configuration import Selection, ShimLists
from opforge.model.model import Model
from opforge.output.cmake import list_variable
from opforge.output.workers import run_all
from opforge.output.writer import Writer
from opforge.releases.locate import Aten, find_aten, find_shim_list
from opforge.syntax.files import read_source
from opforge.targets.aten.build import Build
from opforge.targets.aten.families import Family, families

__all__ = ["add_arguments", "run"]

# Outlives `run`, so that the process exits without freeing the model object by object.
_last_build: list[Build] = []


def run(options: Namespace, diagnostics: Diagnostics) -> int:
    started = time.perf_counter()
    has_sources = "sources" in options.generate and not options.dry_run
    # PyTorch's build makes six calls on one file, and should show each warning once.
    options.no_warnings |= options.dry_run or ("sources" not in options.generate)
    build = _prepare(options, has_sources, diagnostics)
    _last_build[:] = [build]
    folders = {
        "install": options.install_dir or os.curdir,
        "aoti": options.aoti_install_dir or os.curdir,
        "headeronly": options.headeronly_install_dir or os.path.join(options.install_dir, "core"),
    }
    chosen = list(families(options.generate))
    if has_sources:
        from opforge.targets.aten import shim

        if options.update_aoti_c_shim:
            chosen.append(shim.headers)
        else:
            _check_shim_headers(build, folders["aoti"], diagnostics)
    diagnostics.raise_on_errors()

    # A file's folder is only created if something may be written to it.
    used = {
        "aoti": has_sources,
        "headeronly": "headers" in options.generate and build.release.headeronly_tags,
    }
    roots = [] if options.dry_run else [folder for name, folder in folders.items() if used.get(name, True)]
    lists_folder = os.path.dirname(os.path.abspath(options.output_dependencies or "."))
    with Writer(
        dict.fromkeys(roots + [lists_folder] * bool(options.output_dependencies)), options.force
    ) as writer:
        if not options.dry_run:
            run_all([partial(_stage, family, build, folders, writer) for family in chosen])
        if options.output_dependencies:
            files = (file for family in chosen for file in family(build))
            for name, text in _dependency_lists(files, build, options).items():
                writer.stage(lists_folder, name, text)
        changed = writer.commit()
    if not options.dry_run:
        print(
            f"PyTorch {build.release.name}, {len(build.model.operators):,} overloads: "
            f"wrote {changed:,} changed files to {options.install_dir} in {time.perf_counter() - started:.2f} s"
        )
    return 0


def _prepare(options: Namespace, has_sources: bool, diagnostics: Diagnostics) -> Build:
    aten = find_aten(options.source_path, options.release, diagnostics)
    flags = Flags(
        backends=frozenset(name.upper() for name in ("mps", "xpu", "mtia") if getattr(options, name)),
        whitelist=options.backend_whitelist or (),
        static_backends=tuple(dict.fromkeys(options.static_dispatch_backend or ())),
        selection=_selection(options, diagnostics),
        per_operator_headers=options.per_operator_headers,
        rocm=options.rocm,
        skip_registration=options.skip_dispatcher_op_registration,
        force_schemas=options.force_schema_registration,
        update_shim=options.update_aoti_c_shim,
        extend_shim=options.extend_aoti_c_shim,
    )
    model = load_model(
        aten.operators, aten.tags, aten.release, diagnostics, ignored_keys(flags, aten.release)
    )
    if not flags.selection.everything:
        from opforge.queries.names import resolve_selection

        path = options.op_selection_yaml_path
        flags = flags._replace(
            selection=resolve_selection(flags.selection, model.operators, path, diagnostics)
        )
    if aten.release.native_aot:
        model = _with_native_aot(model, aten, options.native_aot_ops_dir, diagnostics)
    config = configure(
        model, aten.release, flags, _shim_lists(aten, diagnostics) if has_sources else None, diagnostics
    )
    return Build(model, aten.release, config, open_templates(aten).render)


def _selection(options: Namespace, diagnostics: Diagnostics) -> Selection:
    names, path = options.op_registration_whitelist, options.op_selection_yaml_path
    if names is not None and path is not None:
        fail(None, "--op-registration-whitelist and --op-selection-yaml-path exclude each other")
    if path is not None:
        from opforge.syntax.selection import read_selection

        return read_selection(read_source(path), diagnostics)
    return Selection() if names is None else Selection(False, frozenset(names), frozenset(names))


def _with_native_aot(model: Model, aten: Aten, folder: str | None, diagnostics: Diagnostics) -> Model:
    from opforge.analysis.facts.native_aot import attach_native_aot
    from opforge.syntax.native_aot import read_native_aot

    if folder is None:
        folder = os.path.join(aten.folder, "..", "..", "..", "torch", "_native", "ops")
    return attach_native_aot(model, read_native_aot(folder, diagnostics), aten.release, diagnostics)


def _shim_lists(aten: Aten, diagnostics: Diagnostics) -> ShimLists | None:
    from opforge.syntax.shim_list import read_shim_lists

    path = find_shim_list(aten.folder)
    if path is None:
        message = (
            "no AOTInductor shim is generated: found no torchgen/aoti/fallback_ops.py to list its operators"
        )
        diagnostics.warning(aten.folder, message)
    return read_shim_lists(read_source(path)) if path else None


def _check_shim_headers(build: Build, folder: str, diagnostics: Diagnostics) -> None:
    from opforge.targets.aten.shim import headers, interface

    for header in headers(build):
        path = os.path.join(folder, header.path)
        if not os.path.exists(path):
            continue
        source = read_source(path)
        checked_in, generated = interface(source.text), interface(header.text())
        if checked_in != generated:
            from difflib import unified_diff

            changes = list(unified_diff(checked_in, generated, lineterm="", n=0))[2:]
            lines = [line for line in changes if not line.startswith("@@")]
            removed = next((line[1:] for line in lines if line.startswith("-")), "")
            diagnostics.error(
                Span(source, max(0, source.text.find(removed))),
                "this header is the ABI of compiled models, and it would change",
                "list any new argument under a new version in fallback_ops.py, then pass --update-aoti-c-shim. "
                "The difference is:\n" + "\n".join(lines),
            )


def _stage(family: Family, build: Build, folders: Mapping[str, str], writer: Writer) -> None:
    for path, text, _, folder in family(build):
        writer.stage(folders[folder], path, text())


def _dependency_lists(files: Iterable[File], build: Build, options: Namespace) -> dict[str, str]:
    prefixes: Sequence[str] = [
        "",
        "core_",
        "cpu_vec_",
        "ops_",
        *(f"{name.lower()}_" for name in build.config.separate_backends),
    ]
    paths: dict[str, list[str]] = {prefix: [] for prefix in prefixes}
    folder = os.path.normpath(options.install_dir).replace(os.sep, "/")
    for file in files:
        if file.listed_in is not None:
            paths[file.listed_in].append(f"{folder}/{file.path}")
    name = os.path.basename(options.output_dependencies)
    variable = os.path.splitext(name)[0]
    return {
        prefix + name: list_variable(prefix + variable, sorted(listed)) for prefix, listed in paths.items()
    }
