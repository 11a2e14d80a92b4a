import re
import shutil

from tests.trees import ROOT, contents, make_checkout

GOLDEN = ROOT / "tests/golden"
SHIM_LISTS = """
inductor_fallback_ops = {
    "aten.glaze.out": {},
    "aten.crest.default": {"v2": {"new_args": ["edge"], "since": "TORCH_VERSION_2_13_0"}},
}
aten_shimified_ops = {"aten.ramp.default": {}}
"""
BACKEND = """
backend: PrivateUse1
cpp_namespace: pebble
device_guard: True
supported: [nudge, ramp]
symint: [ramp]
structured: [glaze.out]
autograd: [crest]
"""


def keep_only_placeholders(template):
    names = dict.fromkeys(re.findall(r"\$\{?(\w+)", template.read_text()))
    template.write_text("".join(f"// [{name}]\n${name}\n" for name in names if name != "generated_comment"))


def test_each_target_writes_its_golden_files(tmp_path, opforge, request):
    aten = make_checkout(tmp_path, (GOLDEN / "operators.yaml").read_text())
    (aten / "native/tags.yaml").write_text(
        "".join(f"- {{tag: {tag}, desc: x}}\n" for tag in ("view_copy", "out", "generated"))
    )
    (tmp_path / "torchgen/aoti/fallback_ops.py").write_text(SHIM_LISTS)
    (tmp_path / "backend.yaml").write_text(BACKEND)
    for template in (aten / "templates").iterdir():
        keep_only_placeholders(template)
    out = tmp_path / "out"
    flags = ["--backend-whitelist", "CPU", "CUDA", "Meta", "--update-aoti-c-shim"]
    opforge("gen", "-d", out / "ATen", "--aoti-install-dir", out / "aoti", *flags, cwd=tmp_path)
    opforge("backend", "-s", "backend.yaml", "-o", out / "backend", cwd=tmp_path)
    # These are copies of hand-written headers, or repeat the CPU's shim.
    for folder in out.glob("*/opforge"):
        shutil.rmtree(folder)
    for shim in [*out.glob("aoti/*_mps.*"), *out.glob("aoti/*_xpu.*")]:
        shim.unlink()

    if request.config.getoption("--update-golden"):
        shutil.rmtree(GOLDEN / "expected", ignore_errors=True)
        shutil.copytree(out, GOLDEN / "expected")
    written, expected = contents(out), contents(GOLDEN / "expected")
    assert sorted(written) == sorted(expected)
    for name, data in expected.items():
        assert written[name].decode() == data.decode(), f"{name}: review, then run with --update-golden"
