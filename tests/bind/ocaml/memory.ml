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

let () =
  let x = Ops.ones [ million ] in
  match Sys.argv.(1) with
  | "results" -> repeat 2000 (fun () -> Ops.add_tensor x x)
  | "outs" -> repeat 300 (fun () -> Ops.add_out ~out:(Ops.zeros [ 0 ]) x x)
  | "copies" -> repeat 300 (fun () -> Ops.contiguous (Ops.t (Ops.view ~size:[ 2; -1 ] x)))
  | "sparse" ->
      let sparse = Ops.to_sparse (Ops.ones [ million / 3 ]) in
      repeat 300 (fun () -> Ops.clone sparse)
  | _ -> exit 2
