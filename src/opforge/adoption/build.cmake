# Included by the CMake files of a PyTorch checkout, once `opforge adopt` has changed them.

# Sets OPFORGE_GEN and OPFORGE_AUTOGRAD to the commands of the opforge that holds this file.
# `python` is the interpreter that it is installed for, and `libraries` the folder that holds PyYAML.
function(opforge_commands python libraries)
  get_filename_component(package "${CMAKE_CURRENT_FUNCTION_LIST_DIR}" DIRECTORY)
  set(state "${CMAKE_BINARY_DIR}/opforge")

  # `opforge adopt --undo` deletes the token with our files, so that adopting again writes them anew.
  if(NOT EXISTS "${state}/token")
    string(RANDOM LENGTH 16 token)
    file(WRITE "${state}/token" "${token}")
  endif()
  file(READ "${state}/token" hashes)

  # A change to opforge configures the build again, and gives the commands another fingerprint, which
  # makes them run. As inputs of the commands, these files would break the build once opforge is removed.
  file(GLOB_RECURSE files "${package}/*")
  list(FILTER files EXCLUDE REGEX "/__pycache__/")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  foreach(file IN LISTS files)
    file(MD5 "${file}" hash)
    string(APPEND hashes "${hash}")
  endforeach()
  string(MD5 fingerprint "${hashes}")

  # torchgen writes these for people to search. Nothing would keep them up to date.
  file(GLOB unsharded "${CMAKE_BINARY_DIR}/aten/src/ATen/*Everything.cpp")
  if(unsharded)
    file(REMOVE ${unsharded})
  endif()

  set(opforge "${python}" -I "${package}/cli/launch.py" "${libraries}" ${fingerprint})
  set(OPFORGE_GEN ${opforge} gen --no-warnings --cache "${state}/cache" PARENT_SCOPE)
  set(OPFORGE_AUTOGRAD ${opforge} autograd --no-warnings PARENT_SCOPE)
endfunction()
