import json
import random
import re

import opforge as package
from opforge.queries.compatibility import why_incompatible
from tests.front_end.helpers import CASES, OPERATORS, write
from tests.front_end.runtime import runtime_schema
from tests.trees import release_aten

CLEAN = CASES / "ok/_clean.yaml"


def is_compatible(old, new):
    try:
        return runtime_schema(new).is_backward_compatible_with(runtime_schema(old))
    except IndexError:
        # It looks for an out argument that the new schema lacks.
        return False


def test_from_2_12_to_2_13(opforge):
    old = release_aten("2.12.1") / "native/native_functions.yaml"
    changes = json.loads(opforge("diff", old, OPERATORS, "--format", "json", status=1).stdout)["changes"]
    before, after = (
        {name: operator.schema.text for name, operator in package.load(path).by_name.items()}
        for path in (old, OPERATORS)
    )
    expected = dict.fromkeys(before.keys() - after.keys(), ("removed", True))
    expected |= dict.fromkeys(after.keys() - before.keys(), ("added", False))
    for name in before.keys() & after.keys():
        if before[name] != after[name]:
            expected[name] = "changed", not is_compatible(before[name], after[name])
    found = {change["name"]: (change["kind"], bool(change["breaks"])) for change in changes}
    assert len(expected) > 100
    assert found == {**dict.fromkeys(found, ("changed", False)), **expected}


def test_random_changes_are_judged_as_the_runtime_judges_them():
    generator = random.Random(0)
    types = [
        *(
            "Tensor",
            "Tensor?",
            "Tensor(a)",
            "Tensor(a!)",
            "Tensor(b!)",
            "Tensor!",
            "Tensor(a -> a)",
            "Tensor(a -> *)",
        ),
        *(
            "Tensor[]",
            "Tensor?[]",
            "Tensor(a!)[]",
            "Tensor[](a!)",
            "Tensor(a!)?",
            "int",
            "SymInt",
            "int?",
            "int[]",
        ),
        *(
            "SymInt[]",
            "int[2]",
            "int[2]?",
            "float",
            "float?",
            "Scalar",
            "Scalar?",
            "bool",
            "ScalarType",
            "Any",
        ),
        *("(int, int)", "(Scalar, int?)", "str"),
    ]
    defaults = ["", "", "", "=None", "=1", "=1.0", "=True", "=[1,1]", "=Mean", "='a'", '="a"']
    verdicts = []

    def random_part(is_result):
        default = "" if is_result else generator.choice(defaults)
        return [generator.choice(types), generator.choice("abc"), default]

    def spell(arguments, star, results):
        words = [f"{type} {name}{default}" for type, name, default in arguments]
        words.insert(min(star, len(words)), "*")
        return f"f({', '.join(words)}) -> ({', '.join(f'{type} {name}' for type, name, _ in results)})"

    for _ in range(12000):
        arguments = [random_part(False) for _ in range(generator.randrange(1, 4))]
        results = [random_part(True) for _ in range(generator.randrange(2))]
        star = generator.randrange(4)
        old = spell(arguments, star, results)
        parts = results if results and generator.random() < 0.2 else arguments
        at, fresh, change = (
            generator.randrange(len(parts)),
            random_part(parts is results),
            generator.randrange(9),
        )
        if change < 6:
            field = (0, 0, 0, 1, 2, 2)[change]
            parts[at][field] = fresh[field]
        elif change == 6:
            parts.insert(generator.randrange(len(parts) + 1), fresh)
        elif change == 7:
            del parts[at]
        else:
            star = generator.randrange(4)
        new = spell(arguments, star, results)
        if old != new and runtime_schema(old) and runtime_schema(new):
            reason = why_incompatible(
                package.parse_schema(old).signature, package.parse_schema(new).signature
            )
            assert (reason is None) == is_compatible(old, new), (old, new, reason)
            verdicts.append(reason is None)
    assert min(verdicts.count(True), verdicts.count(False)) > 300


def test_another_spelling_is_no_change(opforge):
    assert opforge("diff", CLEAN, CASES / "ok/defaults_respelled.yaml").stdout == ""


def test_a_compatible_change_is_listed_and_passes(opforge, tmp_path):
    text = CLEAN.read_text().replace("int dim=0", "int dim=0, bool keep=False").replace("_mps", "_metal")
    new = write(tmp_path, text + "\n- func: fresh(Tensor self) -> Tensor\n")
    assert opforge("diff", CLEAN, new).stdout == (
        "changed aten::blend.out\n"
        "  dispatch MPS: blend_out_mps -> blend_out_metal\n"
        "added   aten::fresh\n"
        "  + aten::fresh(Tensor self) -> Tensor\n"
        "changed aten::peel\n"
        "  - aten::peel(Tensor(a) self, int dim=0) -> Tensor(a)\n"
        "  + aten::peel(Tensor(a) self, int dim=0, bool keep=False) -> Tensor(a)\n"
        "1 added, 0 removed, 2 changed; callers break at 0\n"
    )
    assert re.findall(r"breaks callers: (.*)\)", opforge("diff", new, CLEAN, status=1).stdout) == [
        "it is gone",
        "'keep' is gone",
    ]


def test_the_faults_of_both_files_are_reported(opforge):
    result = opforge("diff", CASES / "bad/misspelt_key.yaml", CASES / "bad/misspelt_tag.yaml", status=1)
    assert (result.stdout, result.stderr.count(": error: ")) == ("", 2)
