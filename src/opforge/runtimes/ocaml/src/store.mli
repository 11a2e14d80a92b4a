(** A model's parameters and buffers, in a tree with PyTorch's names. Every function works on a store and
    all the stores below it. *)

type t

val create : ?device:Device.t -> ?dtype:Dtype.t -> unit -> t
(** A new store is for [Float32] on the CPU by default. It starts in training mode. *)

val sub : t -> string -> t
(** The store of that name below this one, which is made if need be. A dot steps down: ["layers.0"].
    A misspelt name gives an empty store, so freezing, saving, loading or setting the mode of one raises. *)

val device : t -> Device.t
val dtype : t -> Dtype.t

(** {1 Variables}

    A name can be taken once. The tensor is moved to the store's device, and a real floating one gets the
    store's dtype. To tie two weights, add one tensor under both names. *)

val parameter : t -> string -> Tensor.t -> Tensor.t
(** Gives the parameter, which requires a gradient. *)

val buffer : t -> string -> Tensor.t -> Tensor.t
(** Adds a tensor that is saved, but not trained. *)

val find : t -> string -> Tensor.t
(** A parameter or a buffer, by a name such as ["head.weight"]. *)

val named_parameters : t -> (string * Tensor.t) list
(** The parameters in PyTorch's order. A tied weight is listed once. *)

val parameters : t -> Tensor.t list

val state : t -> (string * Tensor.t) list
(** Parameters and buffers under all their names, as Python's [state_dict]. *)

(** {1 Modes} *)

val set_training : t -> bool -> unit
(** Dropout and batch norm follow the mode of their own store. *)

val is_training : t -> bool

val add_layer : t -> unit
(** For a layer of your own that follows the mode but has no variables. Its store is then not empty. *)

val evaluate : t -> (unit -> 'a) -> 'a
(** Runs the function in evaluation mode and with no gradients, then puts each mode back. *)

val freeze : t -> unit
(** The parameters get no gradient, so an optimiser leaves them alone. *)

val unfreeze : t -> unit

(** {1 Files} *)

val save : t -> string -> unit
(** Writes {!state} as a safetensors file. *)

val load : ?rename:(string -> string) -> ?skip:(string -> bool) -> t -> string -> unit
(** Reads a safetensors file or a {!Torch_file}. It reports each missing, unexpected or misshapen tensor, and
    changes nothing if it fails. [rename] gives the file's name for each of the store's. A name of the file's
    kind for which [skip] holds is left out on both sides. A tied weight needs just one of its names. *)

(**/**)

val state_to : string -> t -> (string * Tensor.t) list
