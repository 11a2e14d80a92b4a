"""Whether `opforge import` gives back a namespace's schemas: `python -m tests.importing.compare NAMESPACE [MODULE]`."""

import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
import yaml


def compare(namespace, modules=()):
    """Returns how many schemas are entries, and how many a comment leaves out."""
    command = [sys.executable, "-m", "opforge"]
    flags = [f"--module={module}" for module in modules]
    text = subprocess.check_output([*command, "import", namespace, *flags], text=True)
    with TemporaryDirectory() as folder:
        Path(folder, "ops.yaml").write_text(text)
        subprocess.run([*command, "check", "--no-warnings", f"{folder}/ops.yaml"], check=True)
    for module in modules:
        import_module(module)
    entries = yaml.safe_load(text)
    explained = yaml.safe_load(
        "\n".join(re.findall(r"^# TODO: it is left out.*\n(?:#   .*\n)*# (- func: .*)", text, re.M)) or "[]"
    )
    ours = sorted((torch._C.parse_schema(entry["func"]) for entry in entries + explained), key=str)
    theirs = [
        schema for schema in torch._C._jit_get_all_schemas() if schema.name.startswith(f"{namespace}::")
    ]
    assert ours == sorted(theirs, key=str)
    return len(entries), len(explained)


if __name__ == "__main__":
    print(
        "{} schemas are the runtime's, and {} more are left out with a reason".format(
            *compare(sys.argv[1], sys.argv[2:])
        )
    )
