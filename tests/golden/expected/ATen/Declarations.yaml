- name: glaze
  operator_name: glaze
  overload_name: ''
  manual_kernel_registration: false
  category_override: ''
  schema_string: 'aten::glaze(Tensor self, int[2] window, Tensor? mask=None) -> Tensor'
  arguments:
  - annotation: null
    dynamic_type: at::Tensor
    is_nullable: false
    name: self
    type: const at::Tensor &
  - annotation: null
    dynamic_type: at::IntArrayRef
    is_nullable: false
    name: window
    size: 2
    type: at::IntArrayRef
  - annotation: null
    default: '{}'
    dynamic_type: at::Tensor
    is_nullable: true
    name: mask
    type: const ::std::optional<at::Tensor> &
  schema_order_cpp_signature: 'at::Tensor (const at::Tensor &, at::IntArrayRef, const ::std::optional<at::Tensor> &)'
  schema_order_arguments:
  - annotation: null
    dynamic_type: at::Tensor
    is_nullable: false
    name: self
    type: const at::Tensor &
  - annotation: null
    dynamic_type: at::IntArrayRef
    is_nullable: false
    name: window
    size: 2
    type: at::IntArrayRef
  - annotation: null
    default: '{}'
    dynamic_type: at::Tensor
    is_nullable: true
    name: mask
    type: const ::std::optional<at::Tensor> &
  method_of:
  - Type
  - Tensor
  - namespace
  mode: native
  python_module: ''
  returns:
  - dynamic_type: at::Tensor
    name: result
    type: at::Tensor
  inplace: false
  is_factory_method: false
  abstract: true
  device_guard: true
  with_gil: false
  deprecated: false
  has_math_kernel: false
- name: glaze_
  operator_name: glaze_
  overload_name: ''
  manual_kernel_registration: false
  category_override: ''
  schema_string: 'aten::glaze_(Tensor(a!) self, int[2] window, Tensor? mask=None) -> Tensor(a!)'
  arguments:
  - annotation: a!
    dynamic_type: at::Tensor
    is_nullable: false
    name: self
    type: at::Tensor &
  - annotation: null
    dynamic_type: at::IntArrayRef
    is_nullable: false
    name: window
    size: 2
    type: at::IntArrayRef
  - annotation: null
    default: '{}'
    dynamic_type: at::Tensor
    is_nullable: true
    name: mask
    type: const ::std::optional<at::Tensor> &
  schema_order_cpp_signature: 'at::Tensor & (at::Tensor &, at::IntArrayRef, const ::std::optional<at::Tensor> &)'
  schema_order_arguments:
  - annotation: a!
    dynamic_type: at::Tensor
    is_nullable: false
    name: self
    type: at::Tensor &
  - annotation: null
    dynamic_type: at::IntArrayRef
    is_nullable: false
    name: window
    size: 2
    type: at::IntArrayRef
  - annotation: null
    default: '{}'
    dynamic_type: at::Tensor
    is_nullable: true
    name: mask
    type: const ::std::optional<at::Tensor> &
  method_of:
  - Type
  - Tensor
  mode: native
  python_module: ''
  returns:
  - dynamic_type: at::Tensor
    name: self
    type: at::Tensor &
  inplace: true
  is_factory_method: false
  abstract: true
  device_guard: true
  with_gil: false
  deprecated: false
  has_math_kernel: false
- name: glaze_out
  operator_name: glaze
  overload_name: out
  manual_kernel_registration: false
  category_override: ''
  schema_string: 'aten::glaze.out(Tensor self, int[2] window, Tensor? mask=None, *, Tensor(a!) out) -> Tensor(a!)'
  arguments:
  - allocate: true
    annotation: a!
    dynamic_type: at::Tensor
    is_nullable: false
    name: out
    output: true
    type: at::Tensor &
  - annotation: null
    dynamic_type: at::Tensor
    is_nullable: false
    name: self
    type: const at::Tensor &
  - annotation: null
    dynamic_type: at::IntArrayRef
    is_nullable: false
    name: window
    size: 2
    type: at::IntArrayRef
  - annotation: null
    default: '{}'
    dynamic_type: at::Tensor
    is_nullable: true
    name: mask
    type: const ::std::optional<at::Tensor> &
  schema_order_cpp_signature: 'at::Tensor & (const at::Tensor &, at::IntArrayRef, const ::std::optional<at::Tensor> &, at::Tensor &)'
  schema_order_arguments:
  - annotation: null
    dynamic_type: at::Tensor
    is_nullable: false
    name: self
    type: const at::Tensor &
  - annotation: null
    dynamic_type: at::IntArrayRef
    is_nullable: false
    name: window
    size: 2
    type: at::IntArrayRef
  - annotation: null
    default: '{}'
    dynamic_type: at::Tensor
    is_nullable: true
    name: mask
    type: const ::std::optional<at::Tensor> &
  - allocate: true
    annotation: a!
    dynamic_type: at::Tensor
    is_nullable: false
    name: out
    output: true
    type: at::Tensor &
  method_of:
  - Type
  - namespace
  mode: native
  python_module: ''
  returns:
  - dynamic_type: at::Tensor
    name: out
    type: at::Tensor &
  inplace: false
  is_factory_method: false
  abstract: true
  device_guard: true
  with_gil: false
  deprecated: false
  has_math_kernel: false
- name: blend
  operator_name: blend
  overload_name: ''
  manual_kernel_registration: false
  category_override: ''
  schema_string: 'aten::blend(Tensor self, Tensor other, Scalar weight=1) -> Tensor'
  arguments:
  - annotation: null
    dynamic_type: at::Tensor
    is_nullable: false
    name: self
    type: const at::Tensor &
  - annotation: null
    dynamic_type: at::Tensor
    is_nullable: false
    name: other
    type: const at::Tensor &
  - annotation: null
    default: 1
    dynamic_type: const at::Scalar &
    is_nullable: false
    name: weight
    type: const at::Scalar &
  schema_order_cpp_signature: 'at::Tensor (const at::Tensor &, const at::Tensor &, const at::Scalar &)'
  schema_order_arguments:
  - annotation: null
    dynamic_type: at::Tensor
    is_nullable: false
    name: self
    type: const at::Tensor &
  - annotation: null
    dynamic_type: at::Tensor
    is_nullable: false
    name: other
    type: const at::Tensor &
  - annotation: null
    default: 1
    dynamic_type: const at::Scalar &
    is_nullable: false
    name: weight
    type: const at::Scalar &
  method_of:
  - Type
  - namespace
  mode: native
  python_module: ''
  returns:
  - dynamic_type: at::Tensor
    name: result
    type: at::Tensor
  inplace: false
  is_factory_method: false
  abstract: true
  device_guard: true
  with_gil: false
  deprecated: false
  has_math_kernel: false
- name: blend_out
  operator_name: blend
  overload_name: out
  manual_kernel_registration: false
  category_override: ''
  schema_string: 'aten::blend.out(Tensor self, Tensor other, Scalar weight=1, *, Tensor(a!) out) -> Tensor(a!)'
  arguments:
  - allocate: true
    annotation: a!
    dynamic_type: at::Tensor
    is_nullable: false
    name: out
    output: true
    type: at::Tensor &
  - annotation: null
    dynamic_type: at::Tensor
    is_nullable: false
    name: self
    type: const at::Tensor &
  - annotation: null
    dynamic_type: at::Tensor
    is_nullable: false
    name: other
    type: const at::Tensor &
  - annotation: null
    default: 1
    dynamic_type: const at::Scalar &
    is_nullable: false
    name: weight
    type: const at::Scalar &
  schema_order_cpp_signature: 'at::Tensor & (const at::Tensor &, const at::Tensor &, const at::Scalar &, at::Tensor &)'
  schema_order_arguments:
  - annotation: null
    dynamic_type: at::Tensor
    is_nullable: false
    name: self
    type: const at::Tensor &
  - annotation: null
    dynamic_type: at::Tensor
    is_nullable: false
    name: other
    type: const at::Tensor &
  - annotation: null
    default: 1
    dynamic_type: const at::Scalar &
    is_nullable: false
    name: weight
    type: const at::Scalar &
  - allocate: true
    annotation: a!
    dynamic_type: at::Tensor
    is_nullable: false
    name: out
    output: true
    type: at::Tensor &
  method_of:
  - Type
  - namespace
  mode: native
  python_module: ''
  returns:
  - dynamic_type: at::Tensor
    name: out
    type: at::Tensor &
  inplace: false
  is_factory_method: false
  abstract: true
  device_guard: true
  with_gil: false
  deprecated: false
  has_math_kernel: false
- name: nudge_
  operator_name: nudge_
  overload_name: ''
  manual_kernel_registration: false
  category_override: ''
  schema_string: 'aten::nudge_(Tensor(a!) self, Tensor[] others) -> Tensor(a!)'
  arguments:
  - annotation: a!
    dynamic_type: at::Tensor
    is_nullable: false
    name: self
    type: at::Tensor &
  - annotation: null
    dynamic_type: at::TensorList
    is_nullable: false
    name: others
    type: at::TensorList
  schema_order_cpp_signature: 'at::Tensor & (at::Tensor &, at::TensorList)'
  schema_order_arguments:
  - annotation: a!
    dynamic_type: at::Tensor
    is_nullable: false
    name: self
    type: at::Tensor &
  - annotation: null
    dynamic_type: at::TensorList
    is_nullable: false
    name: others
    type: at::TensorList
  method_of:
  - Type
  - namespace
  mode: native
  python_module: ''
  returns:
  - dynamic_type: at::Tensor
    name: self
    type: at::Tensor &
  inplace: true
  is_factory_method: false
  abstract: true
  device_guard: true
  with_gil: false
  deprecated: false
  has_math_kernel: false
- name: ramp
  operator_name: ramp
  overload_name: ''
  manual_kernel_registration: false
  category_override: ''
  schema_string: 'aten::ramp(SymInt steps, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor'
  arguments:
  - annotation: null
    dynamic_type: int64_t
    is_nullable: false
    name: steps
    type: int64_t
  - annotation: null
    default: '{}'
    dynamic_type: at::TensorOptions
    is_nullable: false
    kwarg_only: true
    name: options
    type: at::TensorOptions
  schema_order_cpp_signature: 'at::Tensor (int64_t, ::std::optional<at::ScalarType>, ::std::optional<at::Layout>, ::std::optional<at::Device>, ::std::optional<bool>)'
  schema_order_arguments:
  - annotation: null
    dynamic_type: int64_t
    is_nullable: false
    name: steps
    type: int64_t
  - annotation: null
    default: ::std::nullopt
    dynamic_type: at::ScalarType
    is_nullable: true
    kwarg_only: true
    name: dtype
    type: ::std::optional<at::ScalarType>
  - annotation: null
    default: ::std::nullopt
    dynamic_type: at::Layout
    is_nullable: true
    kwarg_only: true
    name: layout
    type: ::std::optional<at::Layout>
  - annotation: null
    default: ::std::nullopt
    dynamic_type: at::Device
    is_nullable: true
    kwarg_only: true
    name: device
    type: ::std::optional<at::Device>
  - annotation: null
    default: ::std::nullopt
    dynamic_type: bool
    is_nullable: true
    kwarg_only: true
    name: pin_memory
    type: ::std::optional<bool>
  method_of:
  - Type
  - namespace
  mode: native
  python_module: ''
  returns:
  - dynamic_type: at::Tensor
    name: result
    type: at::Tensor
  inplace: false
  is_factory_method: true
  abstract: true
  device_guard: true
  with_gil: false
  deprecated: false
  has_math_kernel: false
- name: peel
  operator_name: peel
  overload_name: ''
  manual_kernel_registration: false
  category_override: ''
  schema_string: 'aten::peel(Tensor(a) self, int dim=0) -> Tensor(a)'
  arguments:
  - annotation: a
    dynamic_type: at::Tensor
    is_nullable: false
    name: self
    type: const at::Tensor &
  - annotation: null
    default: 0
    dynamic_type: int64_t
    is_nullable: false
    name: dim
    type: int64_t
  schema_order_cpp_signature: 'at::Tensor (const at::Tensor &, int64_t)'
  schema_order_arguments:
  - annotation: a
    dynamic_type: at::Tensor
    is_nullable: false
    name: self
    type: const at::Tensor &
  - annotation: null
    default: 0
    dynamic_type: int64_t
    is_nullable: false
    name: dim
    type: int64_t
  method_of:
  - Type
  - namespace
  mode: native
  python_module: ''
  returns:
  - dynamic_type: at::Tensor
    name: result
    type: at::Tensor
  inplace: false
  is_factory_method: false
  abstract: true
  device_guard: false
  with_gil: false
  deprecated: false
  has_math_kernel: false
- name: peel_copy
  operator_name: peel_copy
  overload_name: ''
  manual_kernel_registration: false
  category_override: ''
  schema_string: 'aten::peel_copy(Tensor self, int dim=0) -> Tensor'
  arguments:
  - annotation: null
    dynamic_type: at::Tensor
    is_nullable: false
    name: self
    type: const at::Tensor &
  - annotation: null
    default: 0
    dynamic_type: int64_t
    is_nullable: false
    name: dim
    type: int64_t
  schema_order_cpp_signature: 'at::Tensor (const at::Tensor &, int64_t)'
  schema_order_arguments:
  - annotation: null
    dynamic_type: at::Tensor
    is_nullable: false
    name: self
    type: const at::Tensor &
  - annotation: null
    default: 0
    dynamic_type: int64_t
    is_nullable: false
    name: dim
    type: int64_t
  method_of:
  - Type
  - namespace
  mode: native
  python_module: ''
  returns:
  - dynamic_type: at::Tensor
    name: result
    type: at::Tensor
  inplace: false
  is_factory_method: false
  abstract: true
  device_guard: true
  with_gil: false
  deprecated: false
  has_math_kernel: false
- name: crest
  operator_name: crest
  overload_name: ''
  manual_kernel_registration: false
  category_override: ''
  schema_string: 'aten::crest(Tensor self, str edge="wrap") -> (Tensor values, Tensor indices)'
  arguments:
  - annotation: null
    dynamic_type: at::Tensor
    is_nullable: false
    name: self
    type: const at::Tensor &
  - annotation: null
    default: '"wrap"'
    dynamic_type: c10::string_view
    is_nullable: false
    name: edge
    type: c10::string_view
  schema_order_cpp_signature: '::std::tuple<at::Tensor,at::Tensor> (const at::Tensor &, c10::string_view)'
  schema_order_arguments:
  - annotation: null
    dynamic_type: at::Tensor
    is_nullable: false
    name: self
    type: const at::Tensor &
  - annotation: null
    default: '"wrap"'
    dynamic_type: c10::string_view
    is_nullable: false
    name: edge
    type: c10::string_view
  method_of:
  - Type
  - namespace
  mode: native
  python_module: ''
  returns:
  - dynamic_type: at::Tensor
    field_name: values
    name: values
    type: at::Tensor
  - dynamic_type: at::Tensor
    field_name: indices
    name: indices
    type: at::Tensor
  inplace: false
  is_factory_method: false
  abstract: false
  device_guard: true
  with_gil: false
  deprecated: false
  has_math_kernel: true
- name: nudge_out
  operator_name: nudge
  overload_name: out
  manual_kernel_registration: false
  category_override: ''
  schema_string: 'aten::nudge.out(Tensor self, Tensor[] others, *, Tensor(a!) out) -> Tensor(a!)'
  arguments:
  - allocate: true
    annotation: a!
    dynamic_type: at::Tensor
    is_nullable: false
    name: out
    output: true
    type: at::Tensor &
  - annotation: null
    dynamic_type: at::Tensor
    is_nullable: false
    name: self
    type: const at::Tensor &
  - annotation: null
    dynamic_type: at::TensorList
    is_nullable: false
    name: others
    type: at::TensorList
  schema_order_cpp_signature: 'at::Tensor & (const at::Tensor &, at::TensorList, at::Tensor &)'
  schema_order_arguments:
  - annotation: null
    dynamic_type: at::Tensor
    is_nullable: false
    name: self
    type: const at::Tensor &
  - annotation: null
    dynamic_type: at::TensorList
    is_nullable: false
    name: others
    type: at::TensorList
  - allocate: true
    annotation: a!
    dynamic_type: at::Tensor
    is_nullable: false
    name: out
    output: true
    type: at::Tensor &
  method_of:
  - Type
  - namespace
  mode: native
  python_module: ''
  returns:
  - dynamic_type: at::Tensor
    name: out
    type: at::Tensor &
  inplace: false
  is_factory_method: false
  abstract: true
  device_guard: false
  with_gil: false
  deprecated: false
  has_math_kernel: false
- name: nudge
  operator_name: nudge
  overload_name: ''
  manual_kernel_registration: false
  category_override: ''
  schema_string: 'aten::nudge(Tensor self, Tensor[] others) -> Tensor'
  arguments:
  - annotation: null
    dynamic_type: at::Tensor
    is_nullable: false
    name: self
    type: const at::Tensor &
  - annotation: null
    dynamic_type: at::TensorList
    is_nullable: false
    name: others
    type: at::TensorList
  schema_order_cpp_signature: 'at::Tensor (const at::Tensor &, at::TensorList)'
  schema_order_arguments:
  - annotation: null
    dynamic_type: at::Tensor
    is_nullable: false
    name: self
    type: const at::Tensor &
  - annotation: null
    dynamic_type: at::TensorList
    is_nullable: false
    name: others
    type: at::TensorList
  method_of:
  - Type
  - namespace
  mode: native
  python_module: ''
  returns:
  - dynamic_type: at::Tensor
    name: result
    type: at::Tensor
  inplace: false
  is_factory_method: false
  abstract: true
  device_guard: false
  with_gil: false
  deprecated: false
  has_math_kernel: false
