(* Prints each call's results as a line of JSON. Tensors go to a file. *)
open Aten

external be_deterministic : unit -> unit = "be_deterministic"

let () = be_deterministic ()
let inputs = Hashtbl.of_seq (List.to_seq (Safetensors.load "inputs.safetensors"))
let input index = Hashtbl.find inputs (string_of_int index)
let outputs = Queue.create ()
let array items = "[" ^ String.concat "," items ^ "]"

let tensor_ tensor =
  if not (Tensor.defined tensor) then "null"
  else
    let name = string_of_int (Queue.length outputs) in
    Queue.add (name, tensor) outputs;
    Printf.sprintf {|{"tensor":"%s"}|} name

let tensor_list_ tensors = array (List.map tensor_ tensors)
let int_ = string_of_int
let bool_ = string_of_bool
let float_ = Printf.sprintf {|{"float":"%h"}|}

let scalar_ : Scalar.t -> string = function
  | Bool flag -> bool_ flag
  | Int number -> int_ number
  | Float number -> float_ number
  | Complex { re; im } -> Printf.sprintf {|{"complex":["%h","%h"]}|} re im

(* torch.ops gives these as PyTorch's numbers. *)
let dtype_ (dtype : Dtype.t) = int_ (Obj.magic dtype)
let qscheme_ (scheme : Qscheme.t) = int_ (Obj.magic scheme)

let case body =
  manual_seed 0;
  match body () with
  | results -> print_endline (array results)
  | exception Error message ->
      let digits = Seq.map (fun letter -> Printf.sprintf "%02x" (Char.code letter)) (String.to_seq message) in
      Printf.printf "{\"error\":\"%s\"}\n" (String.concat "" (List.of_seq digits))

let finish () = Safetensors.save "outputs.safetensors" (List.of_seq (Queue.to_seq outputs))
