"""An object also depends on files that no dependency file lists, and on the compiler's own configuration."""

import os
import shutil
import subprocess
import time

import pytest

from tests.launcher.project import FLAGS, NEW_OPERATOR, SOURCE, START

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("#define OWN <sub/own.h>\n#include OWN", "first/sub/own.h"),
        ("#define STRING(x) #x\n#define IN(x) STRING(sub/x.h)\n#include IN(own)", "sub/own.h"),
        ("#define LIMITS <limits.h>\n#include LIMITS", "second/limits.h"),
        ("#if __has_include(<sub/extra.h>)\n#endif", "first/sub/extra.h"),
        (
            "#define MY_HAS_INCLUDE(x) __has_include(x)\n#if MY_HAS_INCLUDE(<extra.h>)\n#endif",
            "first/extra.h",
        ),
    ],
)
def test_a_header_comes_that_the_source_would_now_find(project, text, name):
    project.write("second/sub/own.h", "")
    project.write("use.cpp", f"{SOURCE}{text}\n")
    project.ask()
    project.write("first/sub/unrelated.h", "")
    assert project.ask() == "spared: no input changed"
    project.write(name, "")
    assert f"{name} has come or gone" in project.ask()


@pytest.mark.parametrize(
    "text",
    [
        "#define H <extra.h>\n#if __has_include(H)\n#endif",
        "#define HAS(x) __has_include(x)\n#if HAS(<extra.h>)\n#endif",
    ],
)
def test_a_header_whose_name_a_macro_makes_is_asked_about(project, text):
    project.write("use.cpp", f"{SOURCE}{text}\n")
    assert "no record was made, since it gives __has_include a name" in project.ask()


@pytest.mark.parametrize("name", ["alder_ops.h", "walnut_ops.h"])
def test_a_header_hides_an_operators(project, name):
    """The second is one that the object has been spared for."""
    project.write("before/ATen/ops/from_blob.h", "")
    compiler = ["g++", "-Ibefore"]
    project.ask(compiler=compiler)
    project.edit(more=NEW_OPERATOR)
    assert project.ask(compiler=compiler).startswith("spared")
    project.write(f"before/ATen/ops/{name}", "#error hidden\n")
    assert f"before/ATen/ops/{name} has come or gone" in project.ask(compiler=compiler, status=1)


def test_a_header_comes_in_one_of_the_compilers_own_folders(project):
    project.write("root/usr/include/system.h", "")
    project.write("use.cpp", SOURCE + "#include <system.h>\n")
    project.ask("--sysroot=root")
    project.write("root/usr/local/include/system.h", "")
    assert "root/usr/local/include/system.h has come or gone" in project.ask("--sysroot=root")


@pytest.mark.parametrize("link", ["a-long-name-for-the-sdk", "a-long-name-for-the-sdk/cfg.h"])
def test_a_link_moves(project, link):
    """g++ lists a system header by its real path, where that is shorter."""
    below = link.partition("sdk")[2]
    for version in "v1", "v2":
        project.write(f"{version}/cfg.h", f"int {version};\n")
    (project.folder / link).parent.mkdir(exist_ok=True)
    (project.folder / "current").symlink_to("v1")
    (project.folder / link).symlink_to(f"{project.folder}/current{below}")
    project.write("use.cpp", SOURCE + "#include <cfg.h>\n")
    flags = ["-isystem", str(project.folder / "a-long-name-for-the-sdk")]
    project.ask(*flags)
    assert project.ask(*flags) == "spared: no input changed"
    (project.folder / "current").unlink()
    (project.folder / "current").symlink_to("v2")
    assert project.ask(*flags).startswith("compiled")
    assert b"v2" in (project.folder / "use.o").read_bytes()


@pytest.mark.parametrize(
    "mishap",
    [
        lambda project: project.write("first/own.h", ""),
        lambda project: project.write("first/sub/own.h", ""),
        lambda project: (project.folder / "second/sub/asked.h").unlink(),
        lambda project: (project.folder / "ready").rename(project.folder / "third"),
        lambda project: (project.folder / "ready/sub").rename(project.folder / "generated/sub"),
    ],
)
def test_a_header_comes_or_goes_while_the_compiler_runs(project, mishap):
    for name in "first/sub/other.h", "second/sub/own.h", "second/sub/asked.h", "ready/sub/own.h":
        project.write(name, "")
    text = "#include <sub/own.h>\n#if __has_include(<sub/asked.h>)\n#endif\n"
    project.write("use.cpp", SOURCE + text)
    # This stands in for a wrapper, so that the test can act between the compile and the record.
    project.write("distcc", '#!/bin/sh\n"$@" && read line <wait\n')
    (project.folder / "distcc").chmod(0o755)
    os.mkfifo(project.folder / "wait")
    time.sleep(0.02)
    command = [*START, "./distcc", "g++", "-Ithird", *FLAGS, "-c", "use.cpp"]
    process = subprocess.Popen(command, cwd=project.folder)
    with open(project.folder / "wait", "w") as wait:
        mishap(project)
        wait.write("\n")
    assert process.wait() == 0
    assert "changed while the compiler ran" in (project.folder / ".opforge-cc/log").read_text()


@pytest.fixture
def through_ccache(project):
    def ask(**environment):
        return project.ask(
            compiler=["ccache", "g++"], CCACHE_DIR=str(project.folder / "ccache"), **environment
        )

    return ask


def test_ccache_is_given_another_compiler(project, through_ccache):
    through_ccache()
    assert through_ccache(CCACHE_MAXSIZE="1G", CCACHE_NOSTATS="1") == "spared: no input changed"
    assert through_ccache(CCACHE_COMPILER="clang++") == "compiled: the compiler changed"
    through_ccache()
    project.write("ccache/ccache.conf", "compiler = clang++\n")
    assert through_ccache() == "compiled: the compiler changed"


def test_ccaches_other_settings_count(project, through_ccache):
    project.write("extra", "one")
    through_ccache(CCACHE_EXTRAFILES="extra")
    project.write("extra", "two")
    assert through_ccache(CCACHE_EXTRAFILES="extra") == "compiled: the compiler's configuration changed"
    assert "ccache runs the compiler through nice" in through_ccache(CCACHE_PREFIX="nice")


def test_a_variable_that_cmake_sets_counts(project):
    def ask(*settings):
        compiler = ["cmake", "-E", "env", f"CCACHE_DIR={project.folder}/ccache", *settings, "ccache", "g++"]
        return project.ask(compiler=compiler, CPATH="first")

    ask()
    assert ask() == "spared: no input changed"
    assert ask("--unset=CPATH") == "compiled: the environment changed"


def test_clangs_configuration_files_count(project):
    project.write("first.cfg", "# A comment.\n@second.cfg\n")
    project.write("second.cfg", "-DONE\n")
    flags, compiler = ["--config", "./first.cfg"], ["clang++"]
    project.ask(*flags, compiler=compiler)
    assert project.ask(*flags, compiler=compiler) == "spared: no input changed"
    project.write("second.cfg", "-DTWO=walnut\n")
    assert project.ask(*flags, compiler=compiler) == "compiled: the compiler's configuration changed"
    project.edit(more=NEW_OPERATOR)
    assert "it reaches walnut" in project.ask(*flags, compiler=compiler)
    project.write("second.cfg", "-fsanitize=undefined\n")
    assert "the effect of -fsanitize=undefined" in project.ask(*flags, compiler=compiler)


@pytest.mark.parametrize(
    "text",
    [
        "# A comment ends with its line. \\\n-fsanitize=undefined\n",
        "\ufeff  # A comment.\r\n-fsani\\\r\ntize=undefined\r\n",
        "-DSLASH=\\\\\n-fsanitize=undefined",
    ],
)
def test_a_configuration_file_is_read_as_clang_reads_it(project, text):
    (project.folder / "flags.cfg").write_bytes(text.encode())
    flags = "--config", "./flags.cfg"
    command = ["clang++", *flags, "-###", "-c", "-xc++", os.devnull]
    assert "-fsanitize=" in subprocess.run(command, cwd=project.folder, capture_output=True, text=True).stderr
    assert "the effect of -fsanitize=undefined" in project.ask(*flags, compiler=["clang++"])


def test_another_assembler_counts(project):
    path = f"{project.folder}/tools:{os.environ['PATH']}"
    project.ask()
    assert project.ask(PATH=path) == "spared: no input changed"
    project.write("tools/as", f'#!/bin/sh\nexec {shutil.which("as")} "$@"\n')
    (project.folder / "tools/as").chmod(0o755)
    assert project.ask(PATH=path) == "compiled: the compiler's configuration changed"
