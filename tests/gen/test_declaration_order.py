from tests.gen.declaration_order import assert_same_order, headers_of_both
from tests.trees import INVENTED, make_checkout

# Were a ufunc the first to use these keys, torchgen would order them at random for the whole file.
FIRST = """
- func: zq_first(Tensor self) -> Tensor
  dispatch:
    CPU, CUDA: zq_first
"""
# The keys stand in another order than that of their first use, and the variants than that of a group.
WITH_XPU = """
- func: zq_swell_(Tensor(a!) self) -> Tensor(a!)
  structured_delegate: zq_swell.out
  dispatch:
    SparseCPU: zq_swell_sparse_
- func: zq_swell.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
  structured: True
  dispatch:
    XPU: zq_swell_out_xpu
    SparseCPU: zq_swell_sparse_out
    CUDA: zq_swell_out_cuda
    CPU: zq_swell_out_cpu
- func: zq_swell.twice(Tensor self, int times) -> Tensor
- func: zq_swell(Tensor self) -> Tensor
  structured_delegate: zq_swell.out
  dispatch:
    SparseCPU: zq_swell_sparse
"""


def test_kernels_are_declared_in_torchgens_order(tmp_path):
    assert_same_order(headers_of_both(make_checkout(tmp_path, FIRST + INVENTED + WITH_XPU), tmp_path))
