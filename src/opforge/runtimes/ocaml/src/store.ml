(* The original is held weakly, as only a program that still has it can add it again. *)
type conversion = { original : Tensor.t Weak.t; converted : Tensor.t }

(* Each list has its newest item first. *)
type t = {
  path : string;
  (* The whole tree shares these. *)
  conversions : conversion list ref;
  device : Device.t;
  dtype : Dtype.t;
  mutable training : bool;
  (* This tells a layer with no variables, such as dropout, from a misspelt name. *)
  mutable has_layer : bool;
  mutable parameters : (string * Tensor.t) list;
  mutable buffers : (string * Tensor.t) list;
  mutable children : (string * t) list;
}

external load_state : string -> string list -> Tensor.t list -> string list -> unit = "ml_load_state"

let create ?(device = Device.Cpu) ?(dtype = Dtype.Float32) () =
  {
    path = "";
    conversions = ref [];
    device;
    dtype;
    training = true;
    has_layer = false;
    parameters = [];
    buffers = [];
    children = [];
  }

let device store = store.device
let dtype store = store.dtype

let claim store name =
  if name = "" || String.contains name '.' then Errors.fail "'%s' cannot name a part of a store" name;
  if List.mem_assoc name store.parameters || List.mem_assoc name store.buffers || List.mem_assoc name store.children
  then Errors.fail "the store has '%s%s' already: make each layer once, in a store of its own" store.path name

let child store name =
  match List.assoc_opt name store.children with
  | Some found -> found
  | None ->
      claim store name;
      let path = store.path ^ name ^ "." in
      let made = { store with path; has_layer = false; parameters = []; buffers = []; children = [] } in
      store.children <- (name, made) :: store.children;
      made

let sub store path = List.fold_left child store (String.split_on_char '.' path)

let convert store tensor =
  let own = Tensor.dtype tensor in
  let dtype = if List.mem own Dtype.[ Float16; Bfloat16; Float32; Float64 ] then store.dtype else own in
  let converted = Autograd.no_grad (fun () -> Tensor.convert ~dtype ~device:store.device tensor) in
  if dtype = own && Tensor.device converted = Tensor.device tensor then tensor
  else
    let original = Weak.create 1 in
    Weak.set original 0 (Some tensor);
    store.conversions := { original; converted } :: !(store.conversions);
    converted

(* A tensor that is added twice is one variable, whether or not it had to be converted. *)
let placed store tensor =
  let is_same { original; _ } = match Weak.get original 0 with Some other -> other == tensor | None -> false in
  match List.find_opt is_same !(store.conversions) with
  | Some { converted; _ } -> converted
  | None -> convert store tensor

let parameter store name tensor =
  claim store name;
  let tensor = placed store tensor in
  Autograd.set_requires_grad tensor true;
  store.parameters <- (name, tensor) :: store.parameters;
  tensor

let buffer store name tensor =
  claim store name;
  let tensor = placed store tensor in
  store.buffers <- (name, tensor) :: store.buffers;
  tensor

(* Lists the stores, parents first, each with the prefix of its names. *)
let rec tree prefix store =
  (prefix, store) :: List.concat_map (fun (name, below) -> tree (prefix ^ name ^ ".") below) (List.rev store.children)

let gather own store =
  List.concat_map
    (fun (prefix, each) -> List.rev_map (fun (name, tensor) -> (prefix ^ name, tensor)) (own each))
    (tree "" store)

let state = gather (fun store -> store.buffers @ store.parameters)

let named_parameters store =
  let keep kept (name, tensor) = if List.exists (fun (_, other) -> other == tensor) kept then kept else (name, tensor) :: kept in
  List.rev (List.fold_left keep [] (gather (fun each -> each.parameters) store))

let parameters store = List.map snd (named_parameters store)

(* [sub] makes any store that it is asked for, so a misspelt name shows only here. *)
let refuse_empty action store =
  if store.path = "" then Errors.fail "the store holds nothing to %s: make the layers first" action
  else
    let name = String.sub store.path 0 (String.length store.path - 1) in
    Errors.fail "the store '%s' holds nothing to %s: check its name, and make the layers first" name action

let state_to action store = match state store with [] -> refuse_empty action store | named -> named

let find store name =
  match List.assoc_opt name (state store) with
  | Some tensor -> tensor
  | None -> Errors.fail "the store has no tensor named '%s%s'" store.path name

let add_layer store = store.has_layer <- true

(* Whatever reads the mode is a layer. *)
let is_training store =
  add_layer store;
  store.training

(* The root has no name to misspell, so its mode can be set before the layers are made. *)
let set_training store training =
  let stores = List.map snd (tree "" store) in
  let is_used each = each.has_layer || each.parameters <> [] || each.buffers <> [] in
  if store.path <> "" && not (List.exists is_used stores) then refuse_empty "train or evaluate" store;
  List.iter (fun each -> each.training <- training) stores

let evaluate store body =
  let modes = List.map (fun (_, each) -> (each, each.training)) (tree "" store) in
  set_training store false;
  Fun.protect
    (fun () -> Autograd.no_grad body)
    ~finally:(fun () -> List.iter (fun (each, training) -> each.training <- training) modes)

let set_trained action is_trained store =
  ignore (state_to action store);
  List.iter (fun tensor -> Autograd.set_requires_grad tensor is_trained) (parameters store)

let freeze = set_trained "freeze" false
let unfreeze = set_trained "unfreeze" true
let save store path = Safetensors.save path (state_to "save" store)

let load ?(rename = Fun.id) ?(skip = fun _ -> false) store path =
  let wanted = List.map (fun (name, tensor) -> (rename name, tensor)) (state_to "load" store) in
  let kept, tensors = List.split (List.filter (fun (name, _) -> not (skip name)) wanted) in
  if kept = [] then Errors.fail "%s: nothing was loaded, as every name of the store is skipped" path;
  load_state path kept tensors (List.filter skip Archive.(names (safetensors lor torch) path))
