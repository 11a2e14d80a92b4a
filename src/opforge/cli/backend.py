"""`opforge backend`: generates an out-of-tree backend's stubs."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from opforge.analysis.backend import missing_kernels, resolve_backend
from opforge.cli.aten_options import add_release, add_source_path, open_templates
from opforge.cli.output_options import add_force
from opforge.diagnostics import Diagnostics
from opforge.emit.backend_stubs import backend_files, kernel_head
from opforge.loading import load_model
from opforge.lowering.cpp.conventions import Lowering
from opforge.model.backend import Backend
from opforge.output.writer import write_tree
from opforge.releases.locate import find_aten
from opforge.syntax.backend import count_definitions, read_backend
from opforge.syntax.files import read_source


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-s",
        "--source-yaml",
        "--source_yaml",
        metavar="FILE",
        required=True,
        help="the backend's operator list",
    )
    parser.add_argument("-o", "--output-dir", "--output_dir", metavar="DIR", required=True)
    parser.add_argument(
        "--dry-run",
        "--dry_run",
        nargs="?",
        const=True,
        default=False,
        type=lambda word: word.lower() not in ("", "0", "false", "no", "off"),
        metavar="BOOL",
        help="check the list, and write nothing",
    )
    parser.add_argument(
        "--impl-path", "--impl_path", metavar="CPP", help="check that this file defines every kernel"
    )
    add_source_path(parser, "--aten")
    add_release(parser)
    add_force(parser)


def run(options: Namespace, diagnostics: Diagnostics) -> int:
    file = read_backend(read_source(options.source_yaml), diagnostics)
    aten = find_aten(options.source_path, options.release, diagnostics, "--aten")
    # Its warnings would be about PyTorch's own file, which a backend's author does not edit.
    model = load_model(aten.operators, aten.tags, aten.release, Diagnostics())
    backend = resolve_backend(file, model, diagnostics)
    if options.impl_path:
        check_definitions(backend, options.impl_path, Lowering(aten.release), diagnostics)
    diagnostics.raise_on_errors()
    files = {
        file.path: file.text() for file in backend_files(backend, aten.release, open_templates(aten).render)
    }
    if not options.dry_run:
        write_tree(options.output_dir, files, options.force)
    return 0


def check_definitions(backend: Backend, path: str, lowering: Lowering, diagnostics: Diagnostics) -> None:
    defined = count_definitions(read_source(path), backend.class_name)
    for overloads in missing_kernels(backend, defined):
        kernel = overloads[0].registration.kernel
        assert kernel
        heads = [
            kernel_head(overload.registration, lowering, f"{backend.class_name}::") for overload in overloads
        ]
        diagnostics.error(
            overloads[0].span,
            f"{path} defines {defined[kernel.name]} of the {len(heads)} overloads of '{kernel.name}'",
            "define " + "\n    and ".join(heads),
        )
