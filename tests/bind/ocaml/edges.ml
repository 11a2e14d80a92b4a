(* Off the usual path: version counters, the ends of each integer dtype, and files that exist already. *)
open Aten
open Check

let optimizers =
  let learning_rate = 0.25 in
  [ (fun all -> Optimizer.sgd ~learning_rate all);
    (fun all -> Optimizer.sgd ~learning_rate ~momentum:0.5 all);
    (fun all -> Optimizer.adam ~learning_rate all);
    (fun all -> Optimizer.adamw ~learning_rate all);
    (fun all -> Optimizer.rmsprop ~learning_rate all);
    (fun all -> Optimizer.rmsprop ~learning_rate ~momentum:0.5 all) ]

(* [write] changes a parameter that a graph has saved. *)
let is_noticed write =
  let store = Store.create () in
  let x = Store.parameter store "x" (vector [| 3. |]) in
  let loss = Ops.mul_tensor x x in
  Autograd.backward ~retain_graph:true loss;
  write store x;
  raises "modified by an inplace operation" (fun () -> Autograd.backward loss)

let versions () =
  check "a step makes an old graph raise" (fun () ->
      List.iter (fun create -> is_noticed (fun _ x -> Optimizer.step (create [ x ]))) optimizers);
  check "so does every other write" (fun () ->
      let path = "written.safetensors" and one = vector [| 1. |] in
      let unrecorded write = is_noticed (fun _ x -> Autograd.no_grad (fun () -> write x)) in
      Safetensors.save path [ ("x", one) ];
      is_noticed (fun _ x -> Safetensors.load_into path [ ("x", x) ]);
      is_noticed (fun store _ -> Store.load store path);
      is_noticed (fun store x ->
          let optimizer = Optimizer.sgd ~learning_rate:1. [ x ] in
          Checkpoint.save path store optimizer;
          Checkpoint.resume path store optimizer);
      unrecorded (fun x -> Tensor.set x [ 0 ] (Int 1));
      unrecorded (fun x -> Tensor.fill x (Int 1));
      unrecorded (fun x -> Tensor.copy ~src:one ~dst:x);
      unrecorded (fun x -> Slice.set x [ All ] one))

let ranges =
  Dtype.
    [ (Uint8, 0, 255); (Int8, -128, 127); (Uint16, 0, 65535); (Int16, -32768, 32767); (Uint32, 0, (1 lsl 32) - 1);
      (Int32, -(1 lsl 31), (1 lsl 31) - 1) ]

let ways_in dtype =
  let written write number =
    let tensor = Ops.zeros ~dtype [ 1 ] in
    write tensor number;
    tensor
  in
  let loaded load tensor number =
    Safetensors.save "wide.safetensors" [ ("x", Tensor.of_int_array [| number |]) ];
    load "wide.safetensors" tensor
  in
  let into_store path tensor =
    let store = Store.create () in
    ignore (Store.buffer store "x" tensor);
    Store.load store path
  in
  [ (fun number -> Tensor.of_int_array ~dtype [| number |]);
    (fun number -> Tensor.of_float_array ~dtype [| float number |]);
    (fun number -> Tensor.of_int ~dtype number);
    (fun number -> Tensor.of_float ~dtype (float number));
    written (fun tensor number -> Tensor.set tensor [ 0 ] (Int number));
    written (fun tensor number -> Tensor.fill tensor (Int number));
    written (loaded (fun path tensor -> Safetensors.load_into path [ ("x", tensor) ]));
    written (loaded into_store) ]

let integers () =
  check "each dtype takes its ends and no more" (fun () ->
      List.iter
        (fun (dtype, least, most) ->
          List.iter
            (fun make ->
              List.iter (fun number -> assert (Tensor.to_int (make number) = number)) [ least; most ];
              List.iter (fun number -> raises "out of range" (fun () -> make number)) [ least - 1; most + 1 ])
            (ways_in dtype))
        ranges;
      List.iter (fun make -> raises "out of range" (fun () -> make (-1))) (ways_in Uint64);
      raises "300 is out of range for uint8" (fun () -> Tensor.of_int_array ~dtype:Uint8 [| 1; 300; 2 |]);
      List.iter
        (fun number -> raises "out of range" (fun () -> Tensor.of_float_array ~dtype:Int64 [| 0.; number |]))
        [ nan; infinity; 0x1p63 ]);
  check "no integer wraps on its way out" (fun () ->
      let huge = Ops.view_dtype ~dtype:Uint64 (Tensor.of_int_array [| -1 |]) in
      raises "18446744073709551615 is out of range" (fun () -> Tensor.to_int_array huge);
      raises "out of range" (fun () -> Tensor.to_bigarray Bigarray.int64 huge);
      raises "overflow" (fun () -> Tensor.to_int huge);
      raises "overflow" (fun () -> Tensor.get huge [ 0 ]);
      assert (Tensor.to_string huge = "uint64[1] [18446744073709551615]" && floats huge = [| 0x1p64 |]);
      assert (Tensor.to_int_array (Tensor.of_int_array ~dtype:Uint64 [| max_int |]) = [| max_int |]);
      raises "out of range" (fun () -> Tensor.to_bigarray Bigarray.int8_unsigned (Tensor.of_int (-1)));
      raises "out of range" (fun () -> Tensor.to_bigarray Bigarray.int32 (Tensor.of_int (1 lsl 31)));
      raises "63 bits" (fun () -> Tensor.to_bigarray Bigarray.int (Ops.add_scalar (Tensor.of_int max_int) (Int 1))));
  check "a wrong count names the shape" (fun () ->
      raises "3 elements do not fit the shape [2, 2]" (fun () -> vector ~shape:[ 2; 2 ] [| 1.; 2.; 3. |]))

let in_new_folder body =
  let home = Sys.getcwd () and folder = Filename.temp_file "saving" "" in
  Sys.remove folder;
  Sys.mkdir folder 0o700;
  Sys.chdir folder;
  Fun.protect body ~finally:(fun () ->
      Array.iter Sys.remove (Sys.readdir ".");
      Sys.chdir home;
      Sys.rmdir folder)

let savers =
  let with_store save path =
    let store = Store.create () in
    save path store (Optimizer.sgd ~learning_rate:1. [ Store.parameter store "x" (matrix ()) ])
  in
  [ (fun path -> Safetensors.save_one path (matrix ()));
    with_store (fun path store _ -> Store.save store path);
    with_store Checkpoint.save ]

let saving () =
  let for_each_saver body = List.iter (fun save -> in_new_folder (fun () -> body save)) savers in
  check "a file keeps its mode" (fun () ->
      for_each_saver (fun save ->
          let mask = Unix.umask 0o027 in
          save "file";
          ignore (Unix.umask mask);
          assert ((Unix.stat "file").st_perm = 0o640);
          List.iter
            (fun mode ->
              Unix.chmod "file" mode;
              save "file";
              assert ((Unix.stat "file").st_perm = mode))
            [ 0o600; 0o666 ]));
  check "links stay" (fun () ->
      for_each_saver (fun save ->
          Unix.symlink "file" "near";
          Unix.symlink (Filename.concat (Sys.getcwd ()) "near") "far";
          save "far";
          Safetensors.save "file" [];
          save "far";
          assert (Safetensors.names "file" <> [] && Unix.readlink "near" = "file" && (Unix.lstat "far").st_kind = S_LNK);
          Unix.symlink "loop" "loop";
          raises "symbolic links" (fun () -> save "loop");
          assert (Array.length (Sys.readdir ".") = 4)));
  check "a pipe stays" (fun () ->
      in_new_folder (fun () ->
          Unix.mkfifo "pipe" 0o600;
          let reader = Unix.openfile "pipe" [ O_RDONLY; O_NONBLOCK ] 0 in
          Safetensors.save_one "pipe" (matrix ());
          assert (Unix.read reader (Bytes.create 1000) 0 1000 > 24 && (Unix.stat "pipe").st_kind = S_FIFO);
          Unix.close reader));
  check "the longest name" (fun () -> for_each_saver (fun save -> save (String.make 255 'x')));
  check "metadata" (fun () ->
      let path = "noted.safetensors" in
      Safetensors.save_with ~metadata:[ ("b", "\"é\"\n"); ("a", "") ] path [];
      assert (Safetensors.metadata path = [ ("a", ""); ("b", "\"é\"\n"); ("format", "pt") ]);
      raises "twice" (fun () -> Safetensors.save_with ~metadata:[ ("a", "1"); ("a", "2") ] path []);
      raises "UTF-8" (fun () -> Safetensors.save_with ~metadata:[ ("a", "\xff") ] path []))

let run () =
  versions ();
  integers ();
  saving ()
