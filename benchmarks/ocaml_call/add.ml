(* Prints the CPU nanoseconds of one small add, collection included, for each batch. *)
open Aten

let () =
  let calls = int_of_string Sys.argv.(1) and batches = int_of_string Sys.argv.(2) in
  let a = Tensor.of_float_array [| 1.; 2.; 3.; 4. |] and b = Tensor.of_float_array [| 4.; 3.; 2.; 1. |] in
  for _ = 1 to batches do
    let start = Sys.time () in
    for _ = 1 to calls do
      ignore (Sys.opaque_identity (Ops.add_tensor a b))
    done;
    Printf.printf "%f\n" ((Sys.time () -. start) *. 1e9 /. float calls)
  done
