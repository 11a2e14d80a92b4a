"""OCaml bindings over the C ABI, as a dune project. `project/` holds its hand-written files."""
