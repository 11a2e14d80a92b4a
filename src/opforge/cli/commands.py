"""Each command, with its summary."""

COMMANDS = {
    "gen": "generate ATen, in place of torchgen.gen",
    "autograd": "generate autograd, the tracer and the Python bindings, in place of generate_code.py",
    "backend": "generate an out-of-tree backend's stubs, in place of torchgen.gen_backend_stubs",
    "lazy": "generate a lazy tensor backend, in place of torchgen.gen_lazy_tensor",
    "adopt": "make a PyTorch checkout's build run opforge",
    "cc": "run a compiler, unless no changed operator is within the source's reach",
    "check": "report every mistake in an operator file",
    "explain": "show how an operator is declared, dispatched and generated",
    "dump": "print the model as JSON",
    "diff": "list the operators that differ between two files",
    "bind": "generate a C ABI or OCaml bindings",
    "build": "build an importable library of custom operators",
    "cmake-dir": "print the folder of opforge's CMake package",
    "new": "start a project of custom operators, or of a device",
    "import": "convert operators that are registered by hand, or a hardware vendor's file",
    "completion": "print a shell completion script",
}


def module_of(command: str) -> str:
    return f"opforge.cli.{'import_' if command == 'import' else command.replace('-', '_')}"
