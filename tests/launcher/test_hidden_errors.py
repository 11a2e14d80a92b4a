"""A declaration that does not compile stops a source that includes it, even if that does not name it."""

import subprocess

import pytest

from tests.launcher.project import FLAGS, NEW_OPERATOR, SOURCE, START

pytestmark = pytest.mark.slow

NOT_ALONE = "failed: a source that includes only "


def test_a_type_in_a_template_that_only_another_source_has(project):
    project.write("other.cpp", "struct Missing {};\n" + SOURCE)
    project.ask()
    project.edit(("templates/TensorBody.h", "unknown type"))
    assert project.ask(source="other.cpp").startswith("compiled")
    assert project.ask(status=1) == NOT_ALONE + "generated/ATen/core/TensorBody.h does not compile"


def test_default_arguments_that_two_operators_headers_declare(project):
    """Each header compiles by itself. `gen` refuses such a file, but torchgen does not."""
    project.write("use.cpp", "#include <ATen/NativeFunctions.h>\n")
    project.ask()
    borrowed = "TORCH_API at::Tensor elm_cpu(const at::Tensor & self, double gain=1.5);\n"
    project.replace("generated/ATen/ops/fir_native.h", "TORCH_API", borrowed + "TORCH_API")
    outcome = project.ask(status=1)
    assert outcome.startswith(NOT_ALONE) and "elm_native.h and generated/ATen/ops/fir_native.h" in outcome


def test_a_function_in_a_header_that_did_not_change(project):
    forwarder = "inline at::Tensor by_hand(const at::Tensor & self) {\n  return at::_ops::rowan::call(self, 1.0);\n}\n"
    project.replace("generated/ATen/Functions.h", "namespace at {\n", "namespace at {\n" + forwarder)
    project.ask()
    for name in "rowan_ops.h", "rowan.h", "../core/TensorBody.h":
        path = project.folder / "generated/ATen/ops" / name
        text = path.read_text().replace("rowan::call(self, gain)", "rowan::call(self)")
        text = text.replace("rowan::call(const_cast<Tensor&>(*this), gain)", "rowan::call(*this)")
        if name == "rowan_ops.h":
            text = text.replace(
                " call(const at::Tensor & self, double gain)", " call(const at::Tensor & self)"
            )
        project.write(path, text)
    assert project.ask(status=1) == NOT_ALONE + "generated/ATen/Functions.h does not compile"


@pytest.mark.parametrize(
    ("flags", "pragma"),
    [(["-Wall", "-Wextra", "-Werror"], ""), ([], '#pragma GCC diagnostic error "-Wignored-qualifiers"\n')],
)
def test_a_warning_that_is_an_error(project, flags, pragma):
    """Another source has been spared before, with flags under which it is none."""
    project.write("other.cpp", SOURCE)
    project.write("use.cpp", pragma + SOURCE)
    project.ask(source="other.cpp")
    project.ask(*flags)
    project.replace(
        "generated/ATen/core/TensorBody.h", " public:\n", " public:\n  const int by_hand() const;\n"
    )
    assert project.ask(source="other.cpp").startswith("spared")
    assert project.ask(*flags, status=1).startswith(NOT_ALONE)


@pytest.mark.parametrize(
    ("flags", "start"),
    [
        (["-Wshadow", "-Werror"], "namespace at { extern int salinity; }"),
        (["-Werror=shadow"], "namespace at { extern int salinity; }"),
        ([], '#pragma clang diagnostic error "-Wshadow"\nnamespace at { extern int salinity; }'),
        ([], "#pragma GCC poison salinity"),
    ],
)
def test_a_parameter_that_the_source_forbids(project, flags, start):
    project.write("use.cpp", f"{start}\n{SOURCE}")
    project.ask(*flags, compiler=["clang++"])
    project.edit(more="- func: walnut(Tensor self, float salinity=1.5) -> Tensor\n")
    assert project.ask(*flags, compiler=["clang++"], status=1).startswith("failed")


def test_a_symbol_that_does_not_compile(project):
    project.write("use.cpp", "#include <ATen/core/interned_strings.h>\n")
    project.ask()
    project.edit(more=NEW_OPERATOR)
    project.replace("generated/ATen/core/aten_interned_strings.h", "_(aten, walnut)", "_(aten, goto)")
    assert project.ask(status=1).startswith(NOT_ALONE)


def test_one_probe_serves_every_source_with_the_same_warnings(project):
    def build():
        commands = [[*START, "g++", *FLAGS, f"-DN={n}", "-c", "use.cpp", "-o", f"{n}.o"] for n in range(4)]
        processes = [subprocess.Popen(command, cwd=project.folder) for command in commands]
        assert [process.wait() for process in processes] == [0] * 4

    build()
    project.edit(more=NEW_OPERATOR)
    build()
    rows = [line.split("\t") for line in (project.folder / ".opforge-cc/log").read_text().splitlines()[4:]]
    assert [row[1] for row in rows] == ["spared"] * 4
    # They are of TensorBody.h, walnut.h and walnut_ops.h.
    assert len(list((project.folder / ".opforge-cc/probes").iterdir())) == 3
    assert not list(project.folder.rglob("*.tmp*"))


def test_a_probe_is_made_again_once_a_file_that_it_read_has_changed(project):
    method = ("generated/ATen/core/TensorBody.h", " public:\n", " public:\n  int by_hand(Own own) const;\n")
    project.replace("include/small.h", "int failed", "struct Own;\nint failed")
    project.ask()
    project.replace(*method)
    assert project.ask().startswith("spared")
    project.edit()
    assert project.ask() == "compiled: include/small.h changed"
    project.replace(*method)
    assert project.ask(status=1).startswith(NOT_ALONE)


BASIC = "#include <c10/core/TensorOptions.h>\n"


def declare_with_a_basic_type(project, header):
    """Builds use.cpp and late.cpp, then makes the header name a type that only BASIC declares."""
    project.write("second/c10/core/TensorOptions.h", "#pragma once\nstruct Options;\n")
    project.ask()
    project.ask(source="late.cpp")
    project.replace(header, "  static at::Tensor call", "  void f(Options o);\n  static at::Tensor call")


def test_a_header_may_rest_on_basic_types_that_the_source_has_read_before(project):
    """PyTorch's headers of operators name DispatchKeySet, and include nothing that declares it."""
    project.write("use.cpp", BASIC + SOURCE)
    project.write("late.cpp", SOURCE + BASIC)
    declare_with_a_basic_type(project, "generated/ATen/ops/rowan_ops.h")
    assert project.ask().startswith("spared")
    assert project.ask(source="late.cpp", status=1).startswith(NOT_ALONE)


def test_the_basic_types_may_come_through_the_header_of_another_operator(project):
    """A source that starts with `ops/view.h` reads them through that, before any `_ops.h`."""
    project.replace("generated/ATen/ops/elm.h", "#pragma once\n", "#pragma once\n" + BASIC)
    project.write("use.cpp", "#include <ATen/ops/elm.h>\n#include <ATen/Operators.h>\n")
    project.write("late.cpp", "#include <ATen/Operators.h>\n#include <ATen/ops/elm.h>\n")
    declare_with_a_basic_type(project, "generated/ATen/ops/oak_ops.h")
    assert project.ask().startswith("spared")
    assert project.ask(source="late.cpp", status=1).startswith(NOT_ALONE)
