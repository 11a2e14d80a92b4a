cmake_minimum_required(VERSION 3.18)
project(contract CXX)
set(CMAKE_CXX_STANDARD 20)

set(out "${CMAKE_BINARY_DIR}/ATen")
set(generate "${Python_EXECUTABLE}" -m opforge gen --source-path "${ATEN}" --install_dir "${out}"
    --aoti-install-dir "${CMAKE_BINARY_DIR}/aoti" --headeronly-install-dir "${CMAKE_BINARY_DIR}/headeronly"
    --per-operator-headers --xpu)
file(GLOB inputs "${ATEN}/native/*.yaml" "${ATEN}/templates/*")

foreach(part headers sources declarations_yaml)
  set(command ${generate} --generate ${part} --output-dependencies "${out}/generated_${part}.cmake")
  execute_process(COMMAND ${command} --dry-run RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "the dry run for ${part} failed")
  endif()
  set(outputs)
  foreach(prefix "" core_ cpu_vec_ cuda_ ops_ xpu_)
    include("${out}/${prefix}generated_${part}.cmake")
    list(APPEND outputs ${${prefix}generated_${part}} "${out}/${prefix}generated_${part}.cmake")
  endforeach()
  add_custom_command(OUTPUT ${outputs} COMMAND ${command} DEPENDS ${inputs} VERBATIM)
  add_custom_target(${part} ALL DEPENDS ${outputs})
endforeach()

add_library(users OBJECT uses_crest.cpp uses_ripple.cpp)
target_include_directories(users PRIVATE "${CMAKE_BINARY_DIR}" "${TORCH_INCLUDE}")
add_dependencies(users headers)
