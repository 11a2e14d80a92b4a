(** Optimisers, with the defaults of Python's [torch.optim]. Each takes its first parameters, which
    may be none. *)

type t

val sgd :
  ?momentum:float -> ?dampening:float -> ?weight_decay:float -> ?nesterov:bool ->
  learning_rate:float -> Tensor.t list -> t

val adam :
  ?beta1:float -> ?beta2:float -> ?eps:float -> ?weight_decay:float -> ?amsgrad:bool ->
  learning_rate:float -> Tensor.t list -> t

val rmsprop :
  ?alpha:float -> ?eps:float -> ?weight_decay:float -> ?momentum:float -> ?centered:bool ->
  learning_rate:float -> Tensor.t list -> t

val add_parameters : t -> Tensor.t list -> unit
(** Each must be a leaf, and new to this optimiser. *)

val set_learning_rate : t -> float -> unit

val set_momentum : t -> float -> unit
(** Adam's momentum is [beta1]. *)

val zero_grad : t -> unit
(** Drops the gradients, so that {!Autograd.grad} gives [None]. *)

val step : t -> unit
