(* Prints how often each call releases the runtime lock. *)
open Aten

external releases : unit -> int = "count_releases"

let count name call =
  let before = releases () in
  ignore (call ());
  Printf.printf "%s %d\n" name (releases () - before)

let () =
  let small = Ops.ones [ 1 ] and large = Ops.ones [ 1_000_000 ] in
  Autograd.set_requires_grad small true;
  count "small" (fun () -> Ops.exp small);
  count "large" (fun () -> Ops.exp large);
  count "backward" (fun () -> Autograd.backward (Ops.exp small));
  count "gradients" (fun () -> Autograd.gradients ~inputs:[ small ] [ Ops.exp small ]);
  count "step" (fun () -> Optimizer.step (Optimizer.sgd ~learning_rate:1. [ small ]));
  count "save" (fun () -> Safetensors.save "small" [ ("x", small) ]);
  count "load" (fun () -> Safetensors.load "small");
  count "load_into" (fun () -> Safetensors.load_into "small" [ ("x", small) ]);
  count "script" (fun () -> Script.load "values.pt")
