"""The tokens of the schema language."""

from __future__ import annotations

import re
from typing import NoReturn

_TOKEN = re.compile(
    r"""\s*(?:
        (?P<word>[A-Za-z_][A-Za-z0-9_]*)
      | (?P<number>0[xX][0-9A-Fa-f]+|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?j?)
      | (?P<string>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')
      | (?P<symbol>->|::|\.\.\.|\S)
      | (?P<end>\Z)
    )""",
    re.VERBOSE,
)


class SchemaFault(Exception):
    """A syntax error, placed within the schema's own text."""

    def __init__(self, offset: int, length: int, message: str, help: str | None = None) -> None:
        super().__init__(message)
        self.offset = offset
        self.length = length
        self.message = message
        self.help = help


class Lexer:
    """Holds one token of look-ahead: `kind`, `token`, and where it `start`s."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.kind = self.token = ""
        self.start = self.end = self.previous_end = 0

    def seek(self, offset: int) -> None:
        match = _TOKEN.match(self.text, offset)
        assert match and match.lastgroup
        self.previous_end = offset
        self.kind = kind = match.lastgroup
        self.token = match[kind]
        self.start, self.end = match.span(kind)

    def take(self) -> str:
        token = self.token
        self.seek(self.end)
        return token

    def accept(self, token: str) -> bool:
        if self.token != token:
            return False
        self.seek(self.end)
        return True

    def expect(self, token: str, description: str | None = None) -> None:
        if not self.accept(token):
            self.expected(description or f"'{token}'")

    def word(self, description: str) -> str:
        if self.kind != "word":
            self.expected(description)
        return self.take()

    def expected(self, description: str) -> NoReturn:
        self.fault(
            f"expected {description}, but {f'found {self.token!r}' if self.token else 'the schema ends'}"
        )

    def fault(self, message: str, help: str | None = None) -> NoReturn:
        raise SchemaFault(self.start, len(self.token), message, help)
