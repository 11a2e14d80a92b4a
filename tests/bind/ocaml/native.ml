(* Runs native code that Python built, for Python to check the results. *)
open Aten

let attempt body = print_endline (match body () with () -> "done" | exception Error message -> String.escaped message)
let numbered = List.mapi (fun index tensor -> (string_of_int index, tensor))

let custom library =
  let x = Ops.reshape ~shape:[ 3; 2 ] (Tensor.of_float_array [| 1.; -2.; 3.; 0.5; -1.; 4. |]) in
  attempt (fun () -> ignore (Ops.custom_ops'swish x));
  attempt (fun () -> load_library "missing.so");
  load_library library;
  load_library library;
  attempt (fun () -> ignore (Ops.custom_ops'axpy x (Ops.t x)));
  let y = Ops.exp x and average = Ops.zeros_like x and steps = Tensor.of_int 0 and out = Ops.zeros [ 0 ] in
  let low, high = Ops.custom_ops'row_range x and changed = Ops.clone x and leaf = Ops.requires_grad_ (Ops.clone x) in
  Ops.custom_ops'update_average ~steps ~decay:0.9 average x;
  assert (Ops.custom_ops'axpy_out ~out x y == out);
  Tensor.fill (Ops.custom_ops'even_rows (Ops.custom_ops'axpy_ changed y)) (Int 0);
  Autograd.backward (Ops.custom_ops'distance (Ops.custom_ops'axpy ~alpha:(Int 3) y leaf) x);
  [ Ops.custom_ops'axpy ~alpha:(Float 0.5) x y; Ops.custom_ops'swish ~beta:2. x; low; high; average; steps; out; changed;
    Option.get (Autograd.grad leaf) ]

let () =
  match List.tl (Array.to_list Sys.argv) with
  | [ "custom"; library; results ] -> Safetensors.save results (numbered (custom library))
  | "load" :: packages -> List.iter (fun path -> attempt (fun () -> ignore (Package.load path))) packages
  | "run" :: package :: files ->
      let model = Package.load package in
      let run path () = Safetensors.save path (numbered (Package.run model (List.map snd (Safetensors.load path)))) in
      List.iter (fun path -> attempt (run path)) files
  | _ -> exit 2
