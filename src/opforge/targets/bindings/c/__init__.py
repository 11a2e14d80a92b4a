"""The C ABI as a CMake project. `project/` holds its hand-written files."""
