"""The change to a checkout's CMake files. It keeps what it replaces in a comment, so undoing needs no record."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from opforge.diagnostics import Source, Span, fail
from opforge.syntax.cmake import Command, read_commands

MARK = "opforge adopt"


class Generator(NamedTuple):
    """One of PyTorch's generators, and the file that runs it."""

    file: str
    name: str
    # Matches the arguments after the interpreter, joined by spaces, that select it.
    program: str
    # build.cmake sets it to the command that takes its place.
    variable: str


GENERATORS = (
    Generator("cmake/Codegen.cmake", "torchgen.gen", r"-m ?(torchgen\.gen|opforge gen)", "OPFORGE_GEN"),
    Generator(
        "caffe2/CMakeLists.txt",
        "generate_code.py",
        r"(\S*/)?generate_code\.py|-m ?tools\.setup_helpers\.generate_code",
        "OPFORGE_AUTOGRAD",
    ),
)

_INTERPRETER = re.compile(
    r"\$\{python\d?_executable\}|(\$<target_file:)?python\d?::interpreter>?|(.*/)?python[\d.]*(\.exe)?",
    re.IGNORECASE,
)
# After these, a command line begins.
_BEFORE_A_PROGRAM = re.compile(r"COMMAND|\w*_COMMAND\w*")
_ADDED_LINE = re.compile(rf"(?:^|(?<=\ufeff))[ \t]*\w+\(.*\) # {MARK}[ \t]*\r?\n", re.MULTILINE)
_REPLACEMENT = re.compile(rf"\$\{{OPFORGE_\w+\}} #\[=\[{MARK} replaced: (.*?) \]=\]", re.DOTALL)


def restored(source: Source) -> str:
    """The text without our change, whatever else has been edited since."""
    text = _REPLACEMENT.sub(lambda match: match[1], _ADDED_LINE.sub("", source.text))
    if remains := re.search(rf"\$\{{OPFORGE_(GEN|AUTOGRAD)\}}|#\[=\[{MARK}|\) # {MARK}", text):
        fail(
            Span(source, source.text.rfind(remains[0]), len(remains[0])),
            f"a part that `{MARK}` wrote has been edited, so it cannot be taken out",
            "put back the command as PyTorch has it, and delete the lines that name opforge",
        )
    return text


def adopted(source: Source, generator: Generator, setup: Sequence[str]) -> str:
    """`setup` holds the commands that define the generator's variable."""
    if MARK in source.text:
        source = Source(source.path, restored(source))
    text = source.text
    calls = [
        (command, *call) for command in read_commands(source) for call in _calls(command, generator, source)
    ]
    if not calls:
        fail(source.path, f"found no command here that runs {generator.name}", "nothing has been changed")
    for index, (command, start, end) in reversed(list(enumerate(calls))):
        text = (
            f"{text[:start]}${{{generator.variable}}} #[=[{MARK} replaced: {text[start:end]} ]=]{text[end:]}"
        )
        if index == 0 or calls[index - 1][0] is not command:
            text = _with_lines_before(text, command.name.start, setup)
    if _REPLACEMENT.sub(lambda match: match[1], _ADDED_LINE.sub("", text)) != source.text:
        fail(Span(source, calls[0][1]), "this command is written so that a change to it could not be undone")
    return text


def _calls(command: Command, generator: Generator, source: Source) -> Iterator[tuple[int, int]]:
    """Where each call begins with its interpreter, and where the generator's own flags begin."""
    words = command.arguments
    for index in range(1, len(words)):
        runs = (words[index : index + count] for count in (1, 2, 3))
        program = next(
            (run for run in runs if re.fullmatch(generator.program, " ".join(w.text for w in run))), None
        )
        if program is None:
            continue
        first = index - 1
        while first and re.fullmatch(r"-[BEsu]+", words[first].text):
            first -= 1
        interpreter = words[first]
        if _INTERPRETER.fullmatch(interpreter.text):
            yield interpreter.start, program[-1].end
        elif program[0].text.startswith("-") or any(
            _BEFORE_A_PROGRAM.fullmatch(word.text) for word in words[max(0, first - 1) : first + 1]
        ):
            # Anywhere else the script is only named, as a dependency is.
            fail(
                Span(source, interpreter.start, interpreter.end - interpreter.start),
                f"expected Python before {generator.name}, as in ${{Python_EXECUTABLE}}",
                "nothing has been changed",
            )


def _with_lines_before(text: str, offset: int, lines: Sequence[str]) -> str:
    start = text.rfind("\n", 0, offset) + 1 or int(text.startswith("\ufeff"))
    indent = re.sub(r"[^ \t].*", "", text[start:offset])
    newline = "\r\n" if "\r\n" in text else "\n"
    return text[:start] + "".join(f"{indent}{line} # {MARK}{newline}" for line in lines) + text[start:]
