"""Words that cannot name anything in the languages that we write."""

from keyword import kwlist
from typing import Final

CPP_KEYWORDS: Final = frozenset(
    """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq
    nullptr operator or or_eq private protected public register reinterpret_cast requires return
    short signed sizeof static static_assert static_cast struct switch template this thread_local
    throw true try typedef typeid typename union unsigned using virtual void volatile wchar_t while
    xor xor_eq
    """.split()  # noqa: SIM905
)

# ATen has long had arguments named `from`; Python callers pass them by position.
PYTHON_KEYWORDS: Final = frozenset(kwlist) - {"from"}

# The runtime reads schemas with TorchScript's lexer, which has most of Python's keywords and two more.
SCHEMA_KEYWORDS: Final = (frozenset(kwlist) | {"NoneType", "Ellipsis"}) - {
    *("async", "await", "except", "finally", "from", "lambda", "nonlocal", "try", "yield")
}
