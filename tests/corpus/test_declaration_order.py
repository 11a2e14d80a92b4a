from tests.gen.declaration_order import assert_same_order, headers_of_both
from tests.trees import make_checkout


def test_the_xpu_build_cuts_the_same_classes_out_of_our_headers(corpus, tmp_path):
    aten = make_checkout(tmp_path, (corpus / "xpu/native_functions.yaml").read_text())
    (aten / "native/tags.yaml").write_bytes((corpus / "xpu/tags.yaml").read_bytes())
    keys = "XPU", "SparseXPU", "SparseCsrXPU", "NestedTensorXPU"
    assert_same_order(headers_of_both(aten, tmp_path, "--backend-whitelist", *keys))
