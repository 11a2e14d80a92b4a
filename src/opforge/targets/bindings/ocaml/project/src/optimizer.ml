type t

external add_parameters : t -> Tensor.t list -> unit = "ml_optimizer_add_parameters"
external set_learning_rate : t -> float -> unit = "ml_optimizer_set_learning_rate"
external set_momentum : t -> float -> unit = "ml_optimizer_set_momentum"
external zero_grad : t -> unit = "ml_optimizer_zero_grad"
external step : t -> unit = "ml_optimizer_step"
external sgd : float * float * float * float -> bool -> t = "ml_optimizer_sgd"
external adam : float * float * float * float * float -> bool -> t = "ml_optimizer_adam"
external rmsprop : float * float * float * float * float -> bool -> t = "ml_optimizer_rmsprop"

let over parameters optimizer =
  add_parameters optimizer parameters;
  optimizer

let sgd ?(momentum = 0.) ?(dampening = 0.) ?(weight_decay = 0.) ?(nesterov = false) ~learning_rate parameters =
  over parameters (sgd (learning_rate, momentum, dampening, weight_decay) nesterov)

let adam ?(beta1 = 0.9) ?(beta2 = 0.999) ?(eps = 1e-8) ?(weight_decay = 0.) ?(amsgrad = false) ~learning_rate
    parameters =
  over parameters (adam (learning_rate, beta1, beta2, eps, weight_decay) amsgrad)

let rmsprop ?(alpha = 0.99) ?(eps = 1e-8) ?(weight_decay = 0.) ?(momentum = 0.) ?(centered = false)
    ~learning_rate parameters =
  over parameters (rmsprop (learning_rate, alpha, eps, weight_decay, momentum) centered)
