type layer = Tensor.t -> Tensor.t

type attention =
  ?causal:bool -> ?mask:Tensor.t -> ?padding:Tensor.t -> ?key:Tensor.t -> ?value:Tensor.t -> Tensor.t -> Tensor.t

type 'state recurrent = ?state:'state -> Tensor.t -> Tensor.t * 'state

(* ---- Initial values. The order of the draws is PyTorch's. ---- *)

let filled store number shape =
  Prim.full ~dtype:(Store.dtype store) ~device:(Store.device store) shape (Float number)

let zeros store = filled store 0.
let uniform store bound shape = Prim.uniform_ ~from:(-.bound) ~to_:bound (zeros store shape)
let uniform_by_fan_in store fan = uniform store (if fan > 0 then 1. /. sqrt (float fan) else 0.)
let optional wanted make = if wanted then Some (make ()) else None
let product = List.fold_left ( * ) 1
let show shape = "[" ^ String.concat ", " (List.map string_of_int shape) ^ "]"
let check_rate rate = if not (0. <= rate && rate <= 1.) then Errors.fail "a dropout rate of %g is not from 0 to 1" rate

let check_shape what tensor expected =
  if Tensor.shape tensor <> expected then
    Errors.fail "%s has the shape %s, but must have %s" what (show (Tensor.shape tensor)) (show expected)

(* [inputs] is the shape of the weights of one output. *)
let weight_and_bias store bias outputs inputs =
  let drawn = uniform_by_fan_in store (product inputs) in
  let weight = Store.parameter store "weight" (drawn (outputs :: inputs)) in
  (weight, optional bias (fun () -> Store.parameter store "bias" (drawn [ outputs ])))

let scale_and_shift store ~affine ~bias shape =
  let weight = optional affine (fun () -> Store.parameter store "weight" (filled store 1. shape)) in
  (weight, optional (affine && bias) (fun () -> Store.parameter store "bias" (zeros store shape)))

(* ---- Simple layers ---- *)

let sequential makers store =
  let add made make =
    let own = Store.sub store (string_of_int (List.length made)) in
    Store.add_layer own;
    make own :: made
  in
  let layers = List.rev (List.fold_left add [] makers) in
  fun input -> List.fold_left ( |> ) input layers

let stateless layer store =
  Store.add_layer store;
  layer

let linear ?(bias = true) ~inputs ~outputs store =
  let weight, bias = weight_and_bias store bias outputs [ inputs ] in
  fun input -> Prim.linear ?bias input weight

let conv ?(stride = [ 1 ]) ?(padding = [ 0 ]) ?(dilation = [ 1 ]) ?(groups = 1) ?(bias = true) ~inputs ~outputs ~kernel
    store =
  let convolve =
    match List.length kernel with
    | 1 -> Prim.conv1d
    | 2 -> Prim.conv2d
    | 3 -> Prim.conv3d
    | count -> Errors.fail "a kernel has 1, 2 or 3 dimensions, not %d" count
  in
  Errors.check_positive "groups" groups;
  if inputs mod groups <> 0 || outputs mod groups <> 0 then
    Errors.fail "%d inputs and %d outputs do not split into %d groups" inputs outputs groups;
  let weight, bias = weight_and_bias store bias outputs ((inputs / groups) :: kernel) in
  fun input -> convolve ?bias ~stride ~padding ~dilation ~groups input weight

let embedding ?padding_index ~count ~width store =
  let table = Prim.normal_ (zeros store [ count; width ]) in
  Option.iter (fun row -> Tensor.fill (Slice.get table [ At row ]) (Int 0)) padding_index;
  let padding_idx = Option.map (fun row -> (row + count) mod count) padding_index in
  let weight = Store.parameter store "weight" table in
  fun indices -> Prim.embedding ?padding_idx weight indices

let layer_norm ?(eps = 1e-5) ?(affine = true) ?(bias = true) ~shape store =
  let weight, bias = scale_and_shift store ~affine ~bias shape in
  fun input -> Prim.layer_norm ?weight ?bias ~eps ~normalized_shape:shape input

let batch_norm ?(eps = 1e-5) ?(momentum = 0.1) ?(affine = true) ~features store =
  let weight, bias = scale_and_shift store ~affine ~bias:true [ features ] in
  let running_mean = Store.buffer store "running_mean" (zeros store [ features ]) in
  let running_var = Store.buffer store "running_var" (filled store 1. [ features ]) in
  let batches = Store.buffer store "num_batches_tracked" (Tensor.of_int 0) in
  fun input ->
    let training = Store.is_training store in
    (* The variance of one value would leave NaN in the running statistics. *)
    if training && product (Tensor.shape input) = features then
      Errors.fail "batch norm needs more than one value of each feature to train, but got %s" (show (Tensor.shape input));
    let output =
      Prim.batch_norm ?weight ?bias ~running_mean ~running_var ~training ~momentum ~eps ~cudnn_enabled:true input
    in
    if training then ignore (Prim.add__scalar batches (Int 1));
    output

let dropout ~rate store =
  check_rate rate;
  Store.add_layer store;
  fun input -> Prim.dropout ~p:rate ~train:(Store.is_training store) input

(* ---- Sequences ---- *)

let swap = Prim.transpose_int ~dim0:0 ~dim1:1

(* Gives the functions from the caller's layout to [time; batch; features], and back. *)
let time_first ~batch_first input =
  match Tensor.dim input with
  | 2 -> (Prim.unsqueeze ~dim:1, Prim.squeeze_dim ~dim:1)
  | 3 -> if batch_first then (swap, swap) else (Fun.id, Fun.id)
  | _ -> Errors.fail "a sequence has 2 dimensions, or 3 with a batch, but this is %s" (show (Tensor.shape input))

(* Gives the sum of the masks, to be added to the scores [batch; head; query; key]. *)
let additive_mask ~causal ~mask ~padding ~heads ~batch ~keys query =
  let dtype = Tensor.dtype query and device = Tensor.device query and queries = Prim.size_int ~dim:0 query in
  let term hidden =
    match Tensor.dtype hidden with
    | Bool -> Prim.masked_fill_scalar (Prim.zeros_like ~dtype hidden) hidden (Float neg_infinity)
    | Float16 | Bfloat16 | Float32 | Float64 -> Tensor.convert ~dtype hidden
    | _ -> Errors.fail "a mask holds booleans or floats"
  in
  let of_mask mask =
    let is_shared = Tensor.dim mask <= 2 in
    check_shape "the mask" mask (if is_shared then [ queries; keys ] else [ batch * heads; queries; keys ]);
    term (if is_shared then mask else Prim.reshape ~shape:[ batch; heads; queries; keys ] mask)
  in
  let of_padding padding =
    check_shape "the padding" padding (if Tensor.dim padding = 1 && batch = 1 then [ keys ] else [ batch; keys ]);
    term (Prim.reshape ~shape:[ batch; 1; 1; keys ] padding)
  in
  let causal_mask () = Prim.triu ~diagonal:1 (Prim.full ~dtype ~device [ queries; keys ] (Float neg_infinity)) in
  match List.filter_map Fun.id [ Option.map of_mask mask; Option.map of_padding padding ] with
  | [] -> None
  | first :: others ->
      let others = if causal then causal_mask () :: others else others in
      Some (List.fold_left (fun sum other -> Prim.add_tensor sum other) first others)

let attention ?(dropout = 0.) ?(bias = true) ?(batch_first = false) ~width ~heads store =
  check_rate dropout;
  Errors.check_positive "width" width;
  Errors.check_positive "heads" heads;
  if width mod heads <> 0 then Errors.fail "a width of %d does not split into %d heads" width heads;
  let out_weight, out_bias = weight_and_bias (Store.sub store "out_proj") bias width [ width ] in
  Option.iter (fun drawn -> Autograd.no_grad (fun () -> Tensor.fill drawn (Int 0))) out_bias;
  (* Glorot's bound, for [width] inputs and three times as many outputs. *)
  let weight = Store.parameter store "in_proj_weight" (uniform store (sqrt (1.5 /. float width)) [ 3 * width; width ]) in
  let bias = optional bias (fun () -> Store.parameter store "in_proj_bias" (zeros store [ 3 * width ])) in
  let project part input =
    let rows tensor = Slice.get tensor [ Range (part * width, (part + 1) * width) ] in
    Prim.linear ?bias:(Option.map rows bias) input (rows weight)
  in
  let by_head projected =
    Prim.unflatten_int ~dim:2 ~sizes:[ heads; width / heads ] projected |> Prim.permute ~dims:[ 1; 2; 0; 3 ]
  in
  fun ?(causal = false) ?mask ?padding ?key ?value query ->
    let inward, outward = time_first ~batch_first query in
    let query = inward query in
    let key = Option.fold key ~none:query ~some:inward in
    let value = Option.fold value ~none:key ~some:inward in
    let batch = Prim.size_int ~dim:1 query and keys = Prim.size_int ~dim:0 key in
    List.iter (fun each -> check_shape "with time first, a key or a value" each [ keys; batch; width ]) [ key; value ];
    let attn_mask = additive_mask ~causal ~mask ~padding ~heads ~batch ~keys query in
    let projected =
      if key == query && value == query then Prim.chunk ~dim:2 ~chunks:3 (Prim.linear ?bias query weight)
      else List.mapi project [ query; key; value ]
    in
    let part index = by_head (List.nth projected index) in
    Prim.scaled_dot_product_attention ?attn_mask ~is_causal:(causal && Option.is_none attn_mask)
      ~dropout_p:(if Store.is_training store then dropout else 0.)
      (part 0) (part 1) (part 2)
    |> Prim.permute ~dims:[ 2; 0; 1; 3 ]
    |> Prim.flatten_using_ints ~start_dim:2
    |> (fun joined -> Prim.linear ?bias:out_bias joined out_weight)
    |> outward

(* What LSTM and GRU share. [run] takes a sequence with time first, and a list of states. *)
let recurrent ~gates ~states ~run ?(layers = 1) ?(bias = true) ?(batch_first = false) ?(dropout = 0.)
    ?(bidirectional = false) ~inputs ~hidden store =
  check_rate dropout;
  List.iter2 Errors.check_positive [ "inputs"; "hidden"; "layers" ] [ inputs; hidden; layers ];
  let directions = if bidirectional then 2 else 1 and rows = gates * hidden in
  let cell index =
    let layer = index / directions in
    let suffix = Printf.sprintf "_l%d%s" layer (if index mod directions = 1 then "_reverse" else "") in
    let width = if layer = 0 then inputs else directions * hidden in
    [ ("weight_ih" ^ suffix, [ rows; width ]); ("weight_hh" ^ suffix, [ rows; hidden ]) ]
    @ if bias then [ ("bias_ih" ^ suffix, [ rows ]); ("bias_hh" ^ suffix, [ rows ]) ] else []
  in
  let add made (name, shape) = Store.parameter store name (uniform_by_fan_in store hidden shape) :: made in
  let params = List.rev (List.fold_left add [] (List.concat (List.init (layers * directions) cell))) in
  fun given input ->
    let inward, outward = time_first ~batch_first input and has_batch = Tensor.dim input = 3 in
    let input = inward input in
    let batch = Prim.size_int ~dim:1 input in
    (* The kernels trust these shapes. *)
    check_shape "with time first, the input" input [ Prim.size_int ~dim:0 input; batch; inputs ];
    let shape = (layers * directions) :: (if has_batch then [ batch; hidden ] else [ hidden ]) in
    let first = match given with Some first -> first | None -> List.init states (fun _ -> zeros store shape) in
    List.iter (fun state -> check_shape "the state" state shape) first;
    let output, last =
      run ~params ~has_biases:bias ~num_layers:layers ~dropout ~train:(Store.is_training store) ~bidirectional input
        (if has_batch then first else List.map inward first)
    in
    (outward output, if has_batch then last else List.map outward last)

let lstm ?layers ?bias ?batch_first ?dropout ?bidirectional ~inputs ~hidden store =
  let run ~params ~has_biases ~num_layers ~dropout ~train ~bidirectional input hx =
    let output, h, c =
      Prim.lstm_input ~has_biases ~num_layers ~dropout ~train ~bidirectional ~batch_first:false input hx params
    in
    (output, [ h; c ])
  in
  let forward = recurrent ~gates:4 ~states:2 ~run ?layers ?bias ?batch_first ?dropout ?bidirectional ~inputs ~hidden store in
  fun ?state input ->
    let output, last = forward (Option.map (fun (h, c) -> [ h; c ]) state) input in
    (output, (List.hd last, List.nth last 1))

let gru ?layers ?bias ?batch_first ?dropout ?bidirectional ~inputs ~hidden store =
  let run ~params ~has_biases ~num_layers ~dropout ~train ~bidirectional input hx =
    let output, h =
      Prim.gru_input ~has_biases ~num_layers ~dropout ~train ~bidirectional ~batch_first:false input (List.hd hx) params
    in
    (output, [ h ])
  in
  let forward = recurrent ~gates:3 ~states:1 ~run ?layers ?bias ?batch_first ?dropout ?bidirectional ~inputs ~hidden store in
  fun ?state input ->
    let output, last = forward (Option.map (fun h -> [ h ]) state) input in
    (output, List.hd last)
