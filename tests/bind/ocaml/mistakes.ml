(* Mistakes that would otherwise train the wrong thing, or nothing, with no sign of it. *)
open Aten
open Check

let encoder () =
  let store = Store.create () in
  (store, Nn.linear ~inputs:2 ~outputs:1 (Store.sub store "encoder"))

let stores () =
  check "a misspelt store raises" (fun () ->
      let store, _ = encoder () and path = "encoder.safetensors" in
      let optimizer = Optimizer.sgd ~learning_rate:1. (Store.parameters store) in
      let refuses action use = raises ("'encodr' holds nothing to " ^ action) (fun () -> use (Store.sub store "encodr")) in
      Store.save (Store.sub store "encoder") path;
      refuses "freeze" Store.freeze;
      refuses "unfreeze" Store.unfreeze;
      refuses "train or evaluate" (fun empty -> Store.set_training empty false);
      refuses "train or evaluate" (fun empty -> Store.evaluate empty ignore);
      refuses "save" (fun empty -> Store.save empty path);
      refuses "load" (fun empty -> Store.load ~skip:(fun _ -> true) empty path);
      refuses "save" (fun empty -> Checkpoint.save path empty optimizer);
      refuses "resume" (fun empty -> Checkpoint.resume path empty optimizer);
      raises "make the layers first" (fun () -> Store.save (Store.create ()) path);
      raises "every name of the store is skipped" (fun () -> Store.load ~skip:(fun _ -> true) store path);
      assert (Safetensors.names path = [ "weight"; "bias" ]));
  check "a layer with no variables has a mode" (fun () ->
      let store = Store.create () and x = Ops.ones [ 64 ] in
      Store.set_training store true;
      let drop = Nn.dropout ~rate:1. (Store.sub store "block.drop") in
      let (_ : Nn.layer) = Nn.sequential [ (fun _ -> Fun.id) ] (Store.sub store "steps") in
      Store.add_layer (Store.sub store "own");
      List.iter (fun name -> Store.set_training (Store.sub store name) false) [ "block"; "steps.0"; "own" ];
      assert (floats (drop x) = floats x && not (Store.is_training (Store.sub store "own")));
      raises "'steps.1' holds nothing" (fun () -> Store.set_training (Store.sub store "steps.1") false));
  check "a store of buffers can be frozen" (fun () ->
      let store = Store.create () in
      let count = Store.buffer store "count" (vector [| 0. |]) in
      Store.freeze store;
      Store.unfreeze store;
      assert (not (Autograd.requires_grad count)));
  check "a tie does not depend on the store" (fun () ->
      List.iter
        (fun store ->
          let shared = Ops.zeros [ 2 ] in
          let first = Store.parameter store "a" shared in
          Gc.full_major ();
          assert (Store.parameter (Store.sub store "below") "b" shared == first);
          assert (Store.parameter store "c" first == first);
          assert (Store.parameter store "d" (Ops.zeros [ 2 ]) != first);
          assert (List.map fst (Store.named_parameters store) = [ "a"; "d" ]))
        [ Store.create (); Store.create ~dtype:Float64 (); Store.create ~dtype:Bfloat16 (); Store.create ~device:Meta () ])

let optimizers () =
  check "an optimiser with no parameters cannot step" (fun () ->
      let optimizer = Optimizer.adam ~learning_rate:1. [] and store, model = encoder () in
      let loss () = Ops.sum (model (Ops.ones [ 2 ])) in
      Optimizer.add_group optimizer [];
      raises "no parameters" (fun () -> Optimizer.minimize optimizer (loss ()));
      Optimizer.add_group optimizer (Store.parameters store);
      Optimizer.minimize optimizer (loss ());
      assert (Optimizer.steps optimizer = 1))

let fractions () =
  let written write number =
    let tensor = Ops.zeros ~dtype:Int32 [ 3 ] in
    write tensor number;
    tensor.%{At 1}
  in
  (* The fraction is neither the least nor the greatest. *)
  let among ?dtype number = vector ?dtype [| -9.; number; 9. |] in
  let ways_in =
    [ (fun number -> (among ~dtype:Int64 number).%{At 1});
      (fun number -> Tensor.of_float ~dtype:Int8 number);
      written (fun tensor number -> Tensor.set tensor [ 1 ] (Float number));
      written (fun tensor number -> Tensor.fill tensor (Float number));
      written (fun tensor number -> Tensor.copy ~src:(among number) ~dst:tensor);
      written (fun tensor number -> tensor.%{All} <- among ~dtype:Float16 number) ]
  in
  check "a fraction does not enter an integer tensor" (fun () ->
      List.iter
        (fun make ->
          assert (Tensor.to_int (make (-2.)) = -2);
          raises "1.5 is not a whole number" (fun () -> make 1.5);
          raises "-0.25 is not a whole number" (fun () -> make (-0.25)))
        ways_in;
      raises "3.0000001 is not" (fun () -> among ~dtype:Int64 3.0000001);
      assert (Tensor.to_int (Tensor.convert ~dtype:Int64 (vector [| 1.5 |])) = 1))

let run () =
  stores ();
  optimizers ();
  fractions ()
