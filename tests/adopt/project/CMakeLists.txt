# A small build that runs its generators in the ways that PyTorch's does.
cmake_minimum_required(VERSION 3.18)
project(small NONE)
add_subdirectory(caffe2)
