import re
import resource
import sys

import pytest

from opforge import OpforgeError, parse_schema
from tests.front_end.helpers import check, errors_in, write

ENTRY = "- func: f(Tensor a) -> ()\n"
DOUBLING = "".join(f"  - &a{level + 1} [*a{level}, *a{level}]\n" for level in range(60))

PAST_A_LIMIT = {
    "size": (lambda: "# padding\n" * (7 << 19), "32 MB"),
    "flow_nesting": (lambda: "[" * 2_000_000, "64"),
    "block_nesting": (lambda: "- " * 2_000_000, "64"),
    "mapping_nesting": (lambda: ENTRY + "  tags: " + "{a: " * 500_000, "64"),
    "list_type": (lambda: f"- func: f(int{'[]' * 1_000_000} a) -> ()", "64"),
    "tuple_type": (lambda: f"- func: n::f({'(' * 1_000_000}int a) -> ()", "64"),
    "types_within_types": (lambda: f"- func: n::f({'(' * 60}int{(')' + '[]' * 4) * 60} a) -> ()", "64"),
    "default": (lambda: f"- func: f(int[] a={'[' * 1_000_000}) -> ()", "64"),
    "alias_doubling": (lambda: f"{ENTRY}  tags:\n  - &a0 core\n{DOUBLING}", "1,000,000"),
    "alias_to_long_text": (lambda: f"- func: &a {'a' * 1_000_000}\n" + "- func: *a\n" * 100_000, "1,000,000"),
    "schema_length": (lambda: f"- func: f({'int a, ' * 1_000_000}int b) -> ()", "16,384"),
    "repeated_default": (lambda: "- func: f(int[999999999] a=1) -> ()", "1,024"),
}


def cap_resources():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_past_a_limit_the_refusal_is_short_and_cheap(name, opforge, tmp_path):
    make, limit = PAST_A_LIMIT[name]
    messages = opforge("check", write(tmp_path, make()), status=1, preexec_fn=cap_resources).stderr
    assert re.match(rf".*:\d+:\d+: error: .*limit of {limit}", messages)
    assert len(messages) < 800


def test_the_nesting_limit_is_exact(tmp_path):
    assert parse_schema(f"f(int{'[]' * 64} a) -> ()").arguments[0].type.depth == 64
    with pytest.raises(OpforgeError, match="limit of 64"):
        parse_schema(f"f(int{'[]' * 65} a) -> ()")
    for depth in 64, 65:
        [message] = errors_in(write(tmp_path, "[" * depth + "]" * depth))
        assert ("limit" in message.message) == (depth == 65)


ENTRIES = {
    "sound": "- func: f{0}(Tensor a{0}) -> Tensor\n  dispatch:\n    CPU: k{0}\n  autogen: f{0}.out\n",
    "overloads": "- func: f.o{0}(Tensor a{0}) -> Tensor\n  dispatch:\n    CPU: k\n",
    "unknown_words": "- func: f{0}(Tens{0} a) -> Tensor\n  tags: t{0}\n  key{0}: 1\n",
    "not_yaml": "- func: f{0}(Tensor a) -> Tensor\n tags: core\n",
    "undashed": "  func: f{0}(Tensor a) -> Tensor\n",
    "delegates": "- func: f.o{0}(int a{0}) -> Tensor\n  structured_delegate: f.x{0}\n"
    "- func: f.out{0}(int b{0}, *, Tensor(a!) out) -> Tensor(a!)\n  structured: True\n",
}


@pytest.mark.parametrize("name", ENTRIES)
def test_ten_times_the_operators_take_ten_times_the_work(name, tmp_path):
    """Work is counted in calls, which unlike time is the same in every run."""

    def calls(numbers):
        path = write(tmp_path, ENTRY + "".join(map(ENTRIES[name].format, numbers)))
        count = 0

        def counter(*_):
            nonlocal count
            count += 1

        sys.setprofile(counter)
        try:
            _, messages = check(path)
        finally:
            sys.setprofile(None)
        assert name == "sound" or len(messages) >= len(numbers) - 1
        return count

    calls(range(2))
    assert calls(range(2000, 2300)) < 12 * calls(range(1000, 1030))
