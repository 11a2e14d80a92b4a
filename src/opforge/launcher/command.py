"""A compiler's command line. Only flags that are known to be harmless allow an object to be kept."""

from __future__ import annotations

import os

from opforge.launcher import Unsure

_CACHES = ("ccache", "sccache")
_COMPILERS = ("g++", "gcc", "c++", "cc", "clang", "clang++")
_SOURCES = (".cpp", ".cc", ".cxx", ".C")
_SEARCHED = ("-I", "-isystem", "-iquote", "-idirafter")
_WITH_VALUE = (
    *_SEARCHED,
    *("-o", "-MF", "-MT", "-MQ", "-D", "-U", "-include", "-imacros", "-x"),
    *("-isysroot", "--sysroot", "-target", "-arch", "--param"),
)
_PLAIN = frozenset(
    """-c -MD -MMD -MP -w -g0 -pipe -pthread -pedantic -pedantic-errors -nostdinc -nostdinc++
    -Qunused-arguments -fno-ident -fopenmp -fopenmp-simd -ffast-math -ffreestanding""".split()  # noqa: SIM905
)
_PREFIXES = ("-O", "-W", "-m", "-std=gnu++", "-std=c++17", "-std=c++2", "-stdlib=", "--target=")
# These pass flags on unread.
_REFUSED_PREFIXES = ("-Wp,", "-Wa,", "-mllvm")
# With or without `no-` and a value. None writes another file, or emits a line number or unused code.
_FEATURES = frozenset(
    """PIC pic PIE pie plt semantic-interposition visibility visibility-inlines-hidden exceptions rtti
    aligned-new sized-deallocation strict-aliasing strict-overflow wrapv signed-char unsigned-char permissive
    math-errno trapping-math fp-contract finite-math-only unsafe-math-optimizations lax-vector-conversions
    omit-frame-pointer function-sections data-sections unwind-tables asynchronous-unwind-tables common
    stack-protector stack-protector-strong stack-protector-all stack-clash-protection cf-protection
    color-diagnostics diagnostics-color diagnostics-show-option message-length max-errors error-limit
    template-depth template-backtrace-limit abi-version clang-abi-compat file-prefix-map macro-prefix-map
    debug-prefix-map standalone-debug limit-debug-info tree-vectorize vectorize unroll-loops openmp""".split()  # noqa: SIM905
)
_ENVIRONMENT = (
    *("GCC_EXEC_PREFIX", "COMPILER_PATH", "SDKROOT", "MACOSX_DEPLOYMENT_TARGET"),
    *("SOURCE_DATE_EPOCH", "CCACHE_BASEDIR"),
)
_REFUSED_ENVIRONMENT = ("CCC_OVERRIDE_OPTIONS", "DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES")


class Compile:
    """One C++ source, compiled to one object by g++ or clang."""

    def __init__(self, arguments: list[str], compiler: int, words: list[str]) -> None:
        """`words` are the arguments after the compiler, with response files read."""
        self.arguments = arguments
        self._compiler = arguments[compiler]
        self._words = words
        self._values: dict[str, list[str]] = {flag: [] for flag in _WITH_VALUE}
        self.flags: list[str] = []
        self.sources: list[str] = []
        rest = iter(words)
        for word in rest:
            if word in self._values:
                self._values[word].append(next(rest, ""))
            elif word.startswith(_WITH_VALUE) and not word.startswith(("-include-", "-isystem-", "-I-")):
                flag = next(flag for flag in _WITH_VALUE if word.startswith(flag))
                self._values[flag].append(word[len(flag) :])
            else:
                (self.flags if word.startswith("-") else self.sources).append(word)

    @property
    def source(self) -> str:
        return next((path for path in self.sources if path.endswith(_SOURCES)), "")

    @property
    def object_path(self) -> str:
        return (self._values["-o"] or [os.path.splitext(os.path.basename(self.source))[0] + ".o"])[-1]

    @property
    def dependency_file(self) -> str | None:
        if "-MD" not in self.flags and "-MMD" not in self.flags:
            return None
        return (self._values["-MF"] or [os.path.splitext(self.object_path)[0] + ".d"])[-1]

    @property
    def search_path(self) -> list[str]:
        """Less the compiler's own folders."""
        named = [folder for flag in _SEARCHED for folder in self._values[flag]]
        for name in "CPATH", "CPLUS_INCLUDE_PATH":
            if value := os.environ.get(name):
                named += [folder or os.curdir for folder in value.split(os.pathsep)]
        return named

    @property
    def forced_includes(self) -> list[str]:
        return self._values["-include"] + self._values["-imacros"]

    @property
    def definitions(self) -> str:
        """The macros of the command line, as C++."""
        pairs = (value.partition("=") for value in self._values["-D"])
        return "".join(f"#define {name} {body}\n" for name, _, body in pairs)

    @property
    def emits_unused_constants(self) -> bool:
        levels = [flag for flag in self.flags if flag.startswith("-O")]
        is_clang = "clang" in os.path.basename(os.path.realpath(self._programs()[-1]))
        return not is_clang and not (levels and levels[-1] in ("-O", "-O1", "-O2", "-O3", "-Os", "-Ofast"))

    def check(self) -> None:
        """Raises Unsure unless the object depends on nothing but `identity` and the included files."""
        for flag in self.flags:
            feature = flag.removeprefix("-f").removeprefix("no-").partition("=")[0]
            if flag.startswith("-g") and flag != "-g0":
                raise Unsure(f"{flag} writes debug information, which holds the lines of generated headers")
            known = (
                flag in _PLAIN or flag.startswith(_PREFIXES) or (flag[:2] == "-f" and feature in _FEATURES)
            )
            if not known or flag.startswith(_REFUSED_PREFIXES) or flag.endswith("=native"):
                raise Unsure(f"the effect of {flag} is not known")
        if len(self.sources) > 1 or set(self._values["-x"]) - {"c++"}:
            raise Unsure("the command does not compile one C++ source")
        if self.object_path == "-" or self.dependency_file == "-" or self.object_path.startswith("/dev/"):
            raise Unsure("the output is not a file")
        if "-MMD" in self.flags and "-MMD" not in self.arguments:
            raise Unsure("-MMD stands in a response file")
        if not self.dependency_file and any(self._values[flag] for flag in ("-MF", "-MT", "-MQ")):
            raise Unsure("-MF, -MT or -MQ stands without -MD")
        for name in _REFUSED_ENVIRONMENT:
            if os.environ.get(name):
                raise Unsure(f"{name} is set")

    def identity(self) -> dict[str, object]:
        """By what a message calls each part."""
        programs = []
        for path in self._programs():
            with open(path, "rb") as file:
                if file.read(2) == b"#!":
                    raise Unsure(f"{path} is a script, which may add flags")
                status = os.fstat(file.fileno())
            programs.append((os.path.realpath(path), status.st_size, int(status.st_mtime)))
        return {
            "the command": (os.getcwd(), self._compiler, self._words),
            "the compiler": programs,
            "the environment": (self.search_path, [os.environ.get(name) for name in _ENVIRONMENT]),
        }

    def listing_all_inputs(self, dependency_file: str) -> list[str]:
        """The arguments, made to list system headers too: generated ones may count as such."""
        if self.dependency_file:
            return ["-MD" if word == "-MMD" else word for word in self.arguments]
        return [*self.arguments, "-MD", "-MF", dependency_file]

    def _programs(self) -> list[str]:
        """The compiler comes last, after any cache that stands in for it under its name."""
        name = os.path.basename(self._compiler)
        candidates = [os.path.join(folder, name) for folder in os.get_exec_path()]
        found = []
        for path in ([self._compiler] if name != self._compiler else []) + candidates:
            if os.path.isfile(path) and os.access(path, os.X_OK):
                found.append(path)
                if os.path.basename(os.path.realpath(path)) not in _CACHES:
                    return found
        raise Unsure(f"{self._compiler} was not found")


def read_command(arguments: list[str]) -> Compile | None:
    """None for any other command."""
    compiler = int(os.path.basename(arguments[0]) in _CACHES)
    if len(arguments) <= compiler:
        return None
    if os.path.basename(arguments[compiler]).rstrip("-.0123456789").rpartition("-")[2] not in _COMPILERS:
        return None
    try:
        command = Compile(arguments, compiler, _expanded(arguments[compiler + 1 :], 0))
    except (OSError, ValueError):
        return None
    return command if "-c" in command.flags and command.source else None


def _expanded(arguments: list[str], depth: int) -> list[str]:
    words = []
    for argument in arguments:
        if not argument.startswith("@"):
            words.append(argument)
            continue
        if depth > 8 or not os.path.isfile(argument[1:]):
            raise ValueError(argument)
        with open(argument[1:], "rb") as file:
            words += _expanded(_split(os.fsdecode(file.read())), depth + 1)
    return words


def _split(text: str) -> list[str]:
    """As GCC reads a response file: unlike a shell's, a backslash escapes anything, anywhere."""
    words, word, quote = [], "", ""
    characters = iter(text + " ")
    for character in characters:
        if character == "\\":
            word += next(characters, "")
        elif character == quote or (not quote and character in "'\""):
            quote = "" if quote else character
        elif quote or character not in " \t\r\n":
            word += character
        elif word:
            words.append(word)
            word = ""
    if word or text.startswith("\ufeff"):
        raise ValueError(text)
    return words
