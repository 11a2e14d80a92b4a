(* Named checks. Each prints "ok NAME" or "FAILED NAME: why". *)
open Aten

let check name body =
  match body () with
  | () -> Printf.printf "ok %s\n%!" name
  | exception error -> Printf.printf "FAILED %s: %s\n%!" name (Printexc.to_string error)

let holds text part =
  let size = String.length part in
  let rec from start = start + size <= String.length text && (String.sub text start size = part || from (start + 1)) in
  from 0

let raises part body =
  match body () with
  | _ -> failwith ("no error, but expected: " ^ part)
  | exception Error message -> if not (holds message part) then failwith ("another error: " ^ message)

let floats = Tensor.to_float_array
let vector = Tensor.of_float_array
let matrix () = Tensor.of_float_array ~shape:[ 2; 3 ] [| 0.; 1.; 2.; 3.; 4.; 5. |]

let parameter values =
  let tensor = vector values in
  Autograd.set_requires_grad tensor true;
  tensor
