(* Runs a TorchScript model that Python saved, and saves its output. *)
open Aten

let () =
  let model = Script.load "model.pt" in
  let images = Safetensors.load_one ~name:"test_images" "digits.safetensors" in
  let logits = Autograd.no_grad (fun () -> Script.forward model [ images ]) in
  Tensor.print logits;
  Safetensors.save_one "logits.safetensors" logits
