(* Trains each layer and optimiser, for test_training.py to compare with its twin in Python. *)
open Aten

let steps = 20
let random shape () = Ops.randn shape
let flat tensors = Ops.cat (List.map (fun tensor -> Ops.flatten_using_ints tensor) tensors)
let hidden shape = Ops.gt_scalar (Ops.rand shape) (Float 0.7)

(* A wrong default shows only if each part of a result counts differently. *)
let loss output = Ops.mean (Ops.square (Ops.sub_tensor output (Ops.randn (Tensor.shape output))))

(* Each gives a function that draws an input and runs the layer. *)
let plain make draw store =
  let layer = make store in
  fun () -> layer (draw ())

let attention make (use : Nn.attention -> Tensor.t) store =
  let layer : Nn.attention = make store in
  fun () -> use layer

let recurrent make parts shape store =
  let layer : _ Nn.recurrent = make store in
  fun () ->
    let first, state = layer (Ops.randn shape) in
    let second, state = layer ~state (Ops.randn shape) in
    flat (first :: second :: parts state)

let lstm make = recurrent make (fun (h, c) -> [ h; c ])
let gru make = recurrent make (fun h -> [ h ])
let indices () = Ops.randint ~size:[ 4; 3 ] 7

let layers =
  [ ("linear", plain (Nn.linear ~inputs:5 ~outputs:3) (random [ 4; 5 ]));
    ("linear_bare", plain (Nn.linear ~bias:false ~inputs:5 ~outputs:3) (random [ 2; 4; 5 ]));
    ("conv1d", plain (Nn.conv ~inputs:2 ~outputs:3 ~kernel:[ 3 ]) (random [ 2; 2; 7 ]));
    ( "conv2d",
      plain
        (Nn.conv ~stride:[ 2; 1 ] ~padding:[ 1 ] ~dilation:[ 1; 2 ] ~groups:2 ~inputs:4 ~outputs:6 ~kernel:[ 3; 2 ])
        (random [ 2; 4; 6; 6 ]) );
    ("conv3d", plain (Nn.conv ~bias:false ~inputs:1 ~outputs:2 ~kernel:[ 2; 2; 2 ]) (random [ 2; 1; 3; 3; 3 ]));
    ("embedding", plain (Nn.embedding ~count:7 ~width:4) indices);
    ("embedding_padded", plain (Nn.embedding ~padding_index:(-2) ~count:7 ~width:4) indices);
    ("layer_norm", plain (Nn.layer_norm ~shape:[ 5 ]) (random [ 4; 5 ]));
    ("layer_norm_tuned", plain (Nn.layer_norm ~eps:0.1 ~bias:false ~shape:[ 2; 3 ]) (random [ 4; 2; 3 ]));
    ("batch_norm", plain (Nn.batch_norm ~features:3) (random [ 6; 3 ]));
    ("batch_norm_tuned", plain (Nn.batch_norm ~eps:0.1 ~momentum:0.3 ~features:3) (random [ 2; 3; 2; 2 ]));
    ( "sequential",
      plain
        Nn.(
          sequential
            [ linear ~inputs:5 ~outputs:8; stateless Ops.tanh; batch_norm ~affine:false ~features:8; dropout ~rate:0.3;
              layer_norm ~affine:false ~shape:[ 8 ]; sequential [ linear ~inputs:8 ~outputs:2 ] ])
        (random [ 6; 5 ]) );
    ("attention", attention (fun store -> Nn.attention ~width:8 ~heads:2 store) (fun attend -> attend (Ops.randn [ 5; 3; 8 ])));
    ( "attention_causal",
      attention (fun store -> Nn.attention ~dropout:0.2 ~batch_first:true ~width:8 ~heads:2 store) (fun attend ->
          attend ~causal:true (Ops.randn [ 3; 5; 8 ])) );
    ( "attention_padded",
      attention (fun store -> Nn.attention ~width:8 ~heads:2 store) (fun attend ->
          let padding = hidden [ 3; 5 ] in
          padding.%{All; At 0} <- Tensor.of_int 0;
          attend ~causal:true ~padding (Ops.randn [ 5; 3; 8 ])) );
    ( "attention_across",
      attention (fun store -> Nn.attention ~bias:false ~width:8 ~heads:4 store) (fun attend ->
          let key = Ops.randn [ 6; 3; 8 ] in
          let value = Ops.randn [ 6; 3; 8 ] in
          let mask = Ops.randn [ 12; 5; 6 ] in
          attend ~mask ~key ~value (Ops.randn [ 5; 3; 8 ])) );
    ( "attention_single",
      attention (fun store -> Nn.attention ~width:8 ~heads:2 store) (fun attend ->
          let key = Ops.randn [ 6; 8 ] in
          attend ~mask:(Ops.eye_m ~dtype:Bool ~m:6 5) ~key (Ops.randn [ 5; 8 ])) );
    ("lstm", lstm (fun store -> Nn.lstm ~inputs:3 ~hidden:4 store) [ 5; 2; 3 ]);
    ( "lstm_deep",
      lstm (fun store -> Nn.lstm ~layers:2 ~dropout:0.3 ~bidirectional:true ~batch_first:true ~inputs:3 ~hidden:4 store)
        [ 2; 5; 3 ] );
    ("lstm_single", lstm (fun store -> Nn.lstm ~bias:false ~inputs:3 ~hidden:4 store) [ 5; 3 ]);
    ("gru", gru (fun store -> Nn.gru ~inputs:3 ~hidden:4 store) [ 5; 2; 3 ]);
    ( "gru_deep",
      gru (fun store -> Nn.gru ~layers:2 ~dropout:0.3 ~bidirectional:true ~batch_first:true ~inputs:3 ~hidden:4 store)
        [ 2; 5; 3 ] );
    ("gru_single", gru (fun store -> Nn.gru ~bias:false ~inputs:3 ~hidden:4 store) [ 5; 3 ]) ]

let train_layer (name, make) =
  manual_seed 1;
  let store = Store.create () in
  let run = make store in
  Store.save store (name ^ ".first");
  let optimizer = Optimizer.sgd ~momentum:0.5 ~learning_rate:0.1 (Store.parameters store) in
  for _ = 1 to steps do
    Optimizer.minimize optimizer (loss (run ()))
  done;
  let order = String.concat " " (List.map fst (Store.state store)) in
  Safetensors.save_with ~metadata:[ ("order", order) ] (name ^ ".last") (Store.state store);
  (* Python has trained from another seed. *)
  Store.load store (name ^ ".python");
  Safetensors.save_one (name ^ ".output") (Store.evaluate store run)

let learning_rate = 0.05

let optimizers =
  [ ("sgd", fun all -> Optimizer.sgd ~learning_rate all);
    ("sgd_dampened", fun all -> Optimizer.sgd ~learning_rate ~momentum:0.8 ~dampening:0.3 ~weight_decay:0.2 all);
    ("sgd_nesterov", fun all -> Optimizer.sgd ~learning_rate ~momentum:0.8 ~nesterov:true all);
    ("adam", fun all -> Optimizer.adam ~learning_rate all);
    ("adam_tuned", fun all -> Optimizer.adam ~learning_rate ~beta1:0.7 ~beta2:0.1 ~eps:0.01 ~weight_decay:0.2 ~amsgrad:true all);
    ("adamw", fun all -> Optimizer.adamw ~learning_rate all);
    ("adamw_tuned", fun all -> Optimizer.adamw ~learning_rate ~beta1:0.7 ~beta2:0.1 ~eps:0.01 ~weight_decay:0.2 ~amsgrad:true all);
    ("rmsprop", fun all -> Optimizer.rmsprop ~learning_rate all);
    ("rmsprop_tuned",
     fun all -> Optimizer.rmsprop ~learning_rate ~alpha:0.7 ~eps:0.01 ~weight_decay:0.2 ~momentum:0.3 ~centered:true all) ]

(* Two groups, and a parameter that has a gradient only in every third step. *)
let optimize ?(clip = ignore) ?(schedule = Schedule.constant) dtype create =
  manual_seed 1;
  let draw _ = Ops.requires_grad_ (Ops.randn ~dtype [ 4 ]) in
  let all = List.init 3 draw in
  let optimizer = create [ List.hd all ] in
  Optimizer.add_group ~learning_rate:0.02 ~weight_decay:0.1 optimizer (List.tl all);
  Optimizer.set_schedule optimizer schedule;
  for step = 1 to steps do
    Optimizer.zero_grad optimizer;
    let used = flat (List.filteri (fun index _ -> index < 2 || step mod 3 = 0) all) in
    Autograd.backward (Ops.sum (Ops.square (Ops.abs Infix.(used - Ops.randn_like used))));
    clip all;
    Optimizer.step optimizer
  done;
  flat all

let trajectories () =
  let sgd = List.assoc "sgd" optimizers in
  let scheduled schedule = optimize ~schedule Float32 sgd and clipped clip = optimize ~clip Float32 sgd in
  List.map (fun (name, create) -> (name, optimize Float32 create)) optimizers
  @ List.map (fun (name, create) -> (name ^ ".complex", optimize Complex64 create)) optimizers
  @ [ ("step", scheduled (Schedule.step ~every:6 ~gamma:0.5));
      ("exponential", scheduled (Schedule.exponential ~gamma:0.9));
      ("linear", scheduled (Schedule.linear ~from:0.2 ~until:0.9 ~steps:12));
      ("cosine", scheduled (Schedule.cosine ~steps ()));
      ("warmup", scheduled (Schedule.warmup ~steps:5 (Schedule.cosine ~steps:15 ())));
      ("norm", clipped (fun all -> ignore (Optimizer.clip_grad_norm ~max_norm:8. all)));
      ("norm_1", clipped (fun all -> ignore (Optimizer.clip_grad_norm ~order:1. ~max_norm:8. all)));
      ("value", clipped (Optimizer.clip_grad_value ~limit:1.5)) ]

let shuffled () =
  let batches = Batches.create ~seed:3 ~size:4 ~count:10 Fun.id in
  ("batches", Ops.cat (List.init 9 (Batches.get batches)))

(* It has all that a resume could lose: noise, running statistics, a schedule, groups, and a place in an epoch. *)
let run_until last seed (name, create) =
  manual_seed 0;
  let inputs = Ops.randn [ 22; 5 ] in
  let batches = Batches.of_tensors ~size:4 inputs (Ops.randn [ 22; 2 ]) in
  manual_seed seed;
  let store = Store.create () in
  let model =
    Nn.(sequential [ linear ~inputs:5 ~outputs:8; batch_norm ~features:8; dropout ~rate:0.3; linear ~inputs:8 ~outputs:2 ])
      store
  in
  let weights, others = List.partition (fun tensor -> Tensor.dim tensor > 1) (Store.parameters store) in
  let optimizer = create weights in
  Optimizer.add_group ~weight_decay:0. optimizer others;
  Optimizer.set_schedule optimizer (Schedule.warmup ~steps:3 (Schedule.cosine ~steps ()));
  if Sys.file_exists name then Checkpoint.resume name store optimizer;
  for step = Optimizer.steps optimizer to last - 1 do
    if step = 4 then Optimizer.set_group_learning_rate optimizer ~group:1 (0.1 /. 3.);
    let x, y = Batches.get batches step in
    Optimizer.minimize optimizer (Ops.mse_loss (model x) y)
  done;
  Checkpoint.save name store optimizer

let () =
  match List.tl (Array.to_list Sys.argv) with
  | [ "layers" ] -> List.iter train_layer layers
  | [ "optimizers"; path ] -> Safetensors.save path (shuffled () :: trajectories ())
  | [ "until"; last; seed ] -> List.iter (run_until (int_of_string last) (int_of_string seed)) optimizers
  | _ -> exit 2
