(** PyTorch's tensors and operators. *)

exception Error = Errors.Error
(** What every function here raises when it fails, with PyTorch's message. *)

(** Seeds the default generator of every device. *)
external manual_seed : int -> unit = "ml_manual_seed"

module Tensor = Tensor
module Ops = Ops
module Autograd = Autograd
module Optimizer = Optimizer
module Safetensors = Safetensors
module Script = Script
module Cuda = Cuda

(** {1 The types of arguments} *)

module Scalar = Scalar
module Dtype = Dtype
module Device = Device
module Layout = Layout
module Memory_format = Memory_format
module Qscheme = Qscheme
module Reduction = Reduction
module Generator = Generator
module Storage = Storage
module Stream = Stream
