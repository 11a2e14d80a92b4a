"""What Intel's XPU build relies on in the `*_native.h` headers."""

import re
import subprocess
import sys

# As that build cuts them out. The first `.*` is greedy, so all that follows a first match matters.
XPU_CLASSES = re.compile(r"struct TORCH_XPU_API.*xpu.*?{.*?};\s*\r?\n", re.DOTALL)


def headers_of_both(aten, folder, *flags):
    """By name, the text of torchgen's header and of ours."""
    for name, module in ("theirs", ["torchgen.gen"]), ("ours", ["opforge", "gen"]):
        options = "-s", aten, "-d", name, "--generate", "headers", "--per-operator-headers", "--xpu", *flags
        subprocess.run([sys.executable, "-m", *module, *options], cwd=folder, check=True, capture_output=True)
    theirs = sorted(folder.glob("theirs/ops/*_native.h"))
    return {path.name: (path.read_text(), (folder / "ours/ops" / path.name).read_text()) for path in theirs}


def declarations(text):
    """torchgen takes a ufunc's two keys from a set, so their order changes from run to run."""
    text = re.sub(r"(structured_ufunc_\w+)_C(PU|UDA)\b", r"\1", text)
    return re.findall(r"(?m)^(?:struct )?TORCH_\w*API .*", text)


def cut_out(text):
    return [" ".join(cut.split()) for cut in XPU_CLASSES.findall(text)]


def assert_same_order(headers):
    assert any(cut_out(theirs) for theirs, _ in headers.values())
    for name, (theirs, ours) in headers.items():
        assert declarations(ours) == declarations(theirs), name
        assert cut_out(ours) == cut_out(theirs), name
