(* Loops that never call the collector. *)
open Aten

let million = 1_000_000

let peak_megabytes () =
  let status = open_in "/proc/self/status" in
  let rec find () = try Scanf.sscanf (input_line status) "VmHWM: %d" Fun.id with Scanf.Scan_failure _ -> find () in
  find () / 1000

let repeat count body =
  for _ = 1 to count do
    ignore (body ())
  done;
  print_int (peak_megabytes ())

let infer () =
  let network = Script.load "network.pt" and image = Ops.ones [ 1; 3; 224; 224 ] in
  repeat 40 (fun () -> Script.forward network [ image ] |> Ops.argmax |> Tensor.to_int)

(* How often the collector runs in 50 calls. *)
let collections way =
  let x = Ops.requires_grad_ (Ops.ones [ million ]) in
  Autograd.backward (Ops.sum x);
  let call =
    match way with
    | "grad" -> fun x -> Option.get (Autograd.grad x)
    | "detach" -> Ops.detach
    | "slice" -> fun x -> x.%{From 1}
    | "convert" -> fun x -> Tensor.convert ~dtype:Float32 x
    | "dropout" -> Ops.dropout ~p:0.5 ~train:false
    | "contiguous" -> fun x -> Ops.contiguous x
    | _ -> fun x -> Ops.clone x
  in
  let count () =
    Gc.full_major ();
    let before = (Gc.quick_stat ()).minor_collections in
    for _ = 1 to 50 do
      ignore (call x)
    done;
    (Gc.quick_stat ()).minor_collections - before
  in
  (* The least, as a call that the system interrupts counts as slow. *)
  print_int (List.fold_left min max_int (List.init 5 (fun _ -> count ())))

let () =
  let x = Ops.ones [ million ] in
  match Sys.argv.(1) with
  | "results" -> repeat 2000 (fun () -> Ops.add_tensor x x)
  | "outs" -> repeat 300 (fun () -> Ops.add_out ~out:(Ops.zeros [ 0 ]) x x)
  | "copies" -> repeat 300 (fun () -> Ops.contiguous (Ops.t (Ops.view ~size:[ 2; -1 ] x)))
  | "sparse" ->
      let sparse = Ops.to_sparse (Ops.ones [ million / 3 ]) in
      repeat 300 (fun () -> Ops.clone sparse)
  (* The temporary is inside the operator. *)
  | "reductions" -> repeat 150 (fun () -> Ops.logsumexp ~dim:[ 0 ] x)
  | "graphs" ->
      let x = Ops.requires_grad_ x in
      repeat 150 (fun () -> Ops.logsumexp ~dim:[ 0 ] (Ops.neg x))
  (* Each result outlives a minor collection, and only its graph is large. *)
  | "held" ->
      let x = Ops.requires_grad_ x and last = ref x in
      repeat 150 (fun () -> last := Ops.sum (Ops.relu x))
  | "inference" -> infer ()
  | "inference_no_grad" -> Autograd.no_grad infer
  | "collections" -> collections Sys.argv.(2)
  | _ -> exit 2
