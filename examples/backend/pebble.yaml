backend: PrivateUse1
cpp_namespace: pebble
class_name: Kernels

supported:
  # What any device needs: allocating, viewing, copying and reading a number.
  - empty.memory_format
  - empty_strided
  - resize_
  - as_strided
  - view
  - _copy_from
  - _copy_from_and_resize
  - _local_scalar_dense
  # A functional kernel. relu_ and relu.out are generated from it.
  - relu

# Out kernels. ATen's meta functions check and allocate, which gives the other forms.
structured:
  - add.out
  - mul.out
  - mm.out
  - neg.out

# This one has a meta function of the device's own.
meta:
  - neg.out
