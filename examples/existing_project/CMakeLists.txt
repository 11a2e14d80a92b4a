cmake_minimum_required(VERSION 3.19)
project(imaging LANGUAGES CXX)

find_package(Python REQUIRED COMPONENTS Interpreter)
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import torch; print(torch.utils.cmake_prefix_path, end='')"
  OUTPUT_VARIABLE torch_folder)
find_package(Torch REQUIRED HINTS "${torch_folder}")

add_library(_C MODULE csrc/ops.cpp)
set_target_properties(_C PROPERTIES PREFIX "" SUFFIX .so CXX_STANDARD 20)
target_link_libraries(_C PRIVATE torch)
install(TARGETS _C DESTINATION imaging)
