"""This module asks a compiler what it would run, which files configure it, and where it looks for headers."""

from __future__ import annotations

import os
import re
import shutil
from typing import NamedTuple

from opforge.launcher import Unsure, files, response_files
from opforge.launcher.programs import output_of

# These lines differ between runs, or between machines, that compile alike.
_INCIDENTAL = ("GGC heuristics", "LIBRARY_PATH=", "Found ")
_TEMPORARY_FILE = re.compile(r"\S*/cc\w{6}\.s\b")
_SEARCH_LIST = re.compile(r"search starts here:\n((?: .*\n)*)")
# A backslash continues a line of flags, but not a comment. Only a line feed ends either.
_CONFIGURATION_LINE = re.compile(r"[ \t\r\n]*(?:#.*|((?:\\\r?\n|\\.|.)*))")
_CONTINUATION = re.compile(r"\\\r?\n|(\\.)")


class Answer(NamedTuple):
    # The answer holds for as long as these files and folders keep their stamps. None is for a missing one.
    rests_on: dict[str, files.Stamp | None]
    # It differs if the compiler would compile differently.
    description: bytes
    folders: list[str]
    facts: tuple[object, ...]


def ask_compiler(program: str, arguments: list[str], environment: dict[str, str]) -> Answer:
    """The facts are whether it is clang, and the flags of its configuration files."""
    output = _ask([program, *arguments, "-v", "-x", "c++", "-c", os.devnull, "-o", os.devnull], environment)
    output = _TEMPORARY_FILE.sub("", output)
    lines = [line for line in output.splitlines() if not line.startswith(_INCIDENTAL)]

    def found(pattern: str) -> list[str]:
        return re.findall(pattern, output, re.MULTILINE)

    search_path = os.get_exec_path(environment)
    started = found(r'^ "?([^"\s(]+)"? -')
    helpers = [shutil.which(name, path=os.pathsep.join(search_path)) or name for name in started]
    configurations = found(r"^Configuration file: (.+)")
    words = []
    for path in tuple(configurations):
        words += _read_configuration(path, configurations)
    read = [*helpers, *configurations, *found(r"^Reading specs from (.+)")]

    # A new file in one of these folders may be another helper, configuration or standard library.
    watched = [*search_path, *found(r"configuration file directory: (.+)")]
    watched += [os.path.dirname(path) for path in (program, os.path.realpath(program), *read)]
    watched += [os.path.dirname(path) for path in found(r"^Selected GCC installation: (.+)")]
    watched += [folder for folders in found(r"^COMPILER_PATH=(.+)") for folder in folders.split(os.pathsep)]

    folders = [line.strip() for block in _SEARCH_LIST.findall(output) for line in block.splitlines()]
    folders += found(r'^ignoring nonexistent directory "(.+)"')
    is_clang = "clang version" in output
    return _answer(
        [*read, *watched], [lines, words, *map(files.size_and_time, read)], folders, is_clang, words
    )


def ask_nvcc(program: str, arguments: list[str], environment: dict[str, str]) -> Answer:
    """The facts are the host compiler's name, and the PATH on which nvcc looks for it."""
    output = _ask([program, *arguments, "--dryrun", "-E", "-x", "cu", os.devnull], environment)
    settings = dict(re.findall(r"^#\$ (\w+)=(.*)", output, re.MULTILINE))
    host = re.search(r"^#\$ (.+?) -D__CUDA_ARCH", output, re.MULTILINE)
    if not host:
        raise Unsure(f"{program} does not name its host compiler")
    homes = [
        settings[name].strip() for name in ("_HERE_", "CICC_PATH", "NVVMIR_LIBRARY_DIR") if name in settings
    ]
    tools = sorted(entry.path for home in homes for entry in os.scandir(home) if entry.is_file())
    includes = response_files.split(f"{settings.get('INCLUDES', '')} {settings.get('SYSTEM_INCLUDES', '')}")
    folders = [word.removeprefix("-I") for word in includes if word != "-isystem"]
    description = [files.size_and_time(path) for path in tools]
    return _answer([*homes, *tools], description, folders, response_files.split(host[1])[0], settings["PATH"])


def _ask(command: list[str], environment: dict[str, str]) -> str:
    quiet = {name: value for name, value in environment.items() if name != "COLUMNS"}
    status, output = output_of(command, {**quiet, "LC_ALL": "C"})
    if status:
        raise Unsure(f"{command[0]} fails when it is asked about itself")
    return output


def _answer(rests_on: list[str], description: object, folders: list[str], *facts: object) -> Answer:
    stamps = {path: files.settled_stamp(os.stat(path)) if os.path.exists(path) else None for path in rests_on}
    return Answer(stamps, files.digest(os.fsencode(repr(description))), folders, facts)


def _read_configuration(path: str, read: list[str]) -> list[str]:
    """Returns the flags of one of clang's `.cfg` files, and adds the files that it includes to `read`."""
    folder = os.path.dirname(path)
    lines = _CONFIGURATION_LINE.findall(os.fsdecode(files.read(path)[0]).removeprefix("\ufeff"))
    text = _CONTINUATION.sub(r"\1", " ".join(lines))
    words = []
    for word in response_files.split(text.replace("<CFGDIR>", folder)):
        if word.startswith("@"):
            read.append(os.path.join(folder, word[1:]))
            words += _read_configuration(read[-1], read)
        elif word.startswith("--config"):
            raise Unsure(
                f"{path} names another configuration", "Include that with @FILE to have objects spared."
            )
        elif not word.startswith("$"):  # Such a flag is for the linker alone.
            words.append(word)
    return words
