(* Trains a small convolutional network on 8x8 handwritten digits, and saves its weights. *)
open Aten

let epochs = 20
let batch_size = 32

type layer = { weight : Tensor.t; bias : Tensor.t }

let layer outputs inputs =
  let bound = 1. /. sqrt (float (List.fold_left ( * ) 1 inputs)) in
  let parameter shape =
    let tensor = Ops.empty_memory_format shape |> Ops.uniform_ ~from:(-.bound) ~to_:bound in
    Autograd.set_requires_grad tensor true;
    tensor
  in
  { weight = parameter (outputs :: inputs); bias = parameter [ outputs ] }

let forward conv head images =
  let features =
    Ops.conv2d ~bias:conv.bias ~padding:[ 1; 1 ] images conv.weight
    |> Ops.relu
    |> Ops.max_pool2d ~kernel_size:[ 2; 2 ]
    |> Ops.flatten_using_ints ~start_dim:1
  in
  Ops.linear ~bias:head.bias features head.weight

let accuracy logits labels =
  Ops.eq_tensor (Ops.argmax ~dim:1 logits) labels |> Ops.mean ~dtype:Dtype.Float64 |> Tensor.to_float

let () =
  manual_seed 0;
  let data name = Safetensors.load_one ~name "digits.safetensors" in
  let images = data "train_images" and labels = data "train_labels" in
  let conv = layer 16 [ 1; 3; 3 ] and head = layer 10 [ 256 ] in
  let parameters =
    [ ("conv.weight", conv.weight); ("conv.bias", conv.bias);
      ("head.weight", head.weight); ("head.bias", head.bias) ]
  in
  let optimizer = Optimizer.adam ~learning_rate:0.01 (List.map snd parameters) in
  let train_on index =
    let logits = forward conv head (Ops.index_select ~dim:0 ~index images) in
    let loss = Ops.cross_entropy_loss logits (Ops.index_select ~dim:0 ~index labels) in
    Optimizer.zero_grad optimizer;
    Autograd.backward loss;
    Optimizer.step optimizer
  in
  for _ = 1 to epochs do
    Ops.randperm (Ops.size_int ~dim:0 labels) |> Ops.split_tensor ~split_size:batch_size |> List.iter train_on
  done;
  let logits = Autograd.no_grad (fun () -> forward conv head (data "test_images")) in
  Printf.printf "held-out accuracy in OCaml: %.4f\n" (accuracy logits (data "test_labels"));
  Safetensors.save "weights.safetensors" parameters
