// What nearly every source of the bindings includes, to be compiled once.
#include <Python.h>

#include <torch/csrc/autograd/python_cpp_function.h>
#include <torch/csrc/autograd/utils/wrap_outputs.h>
#include <torch/csrc/utils/python_arg_parser.h>
