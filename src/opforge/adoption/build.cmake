# Included by the CMake files of a PyTorch checkout, once `opforge adopt` has changed them.

# Sets OPFORGE_GEN and OPFORGE_AUTOGRAD to the commands of the opforge that holds this file.
# `python` is the interpreter that it is installed for, and `libraries` the folder that holds PyYAML.
# Unless NO_LAUNCHER follows them, the build's C++ is compiled through `opforge cc`.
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
  set(gen ${opforge} gen --no-warnings --cache "${state}/cache")
  if(CMAKE_HOST_UNIX AND NOT NO_LAUNCHER IN_LIST ARGN)
    list(APPEND gen --stable-symbols)
    # It holds no fingerprint, or an upgrade of opforge would compile everything.
    set(launcher "${python}" -I -S "${package}/launcher/start.py" "${state}/cc")
    get_property(is_set GLOBAL PROPERTY OPFORGE_LAUNCHER SET)
    set_property(GLOBAL PROPERTY OPFORGE_LAUNCHER ${launcher})
    if(NOT is_set AND CMAKE_VERSION VERSION_LESS 3.19)
      # This reaches only the targets of this folder and those below it.
      set(CMAKE_CXX_COMPILER_LAUNCHER ${launcher} ${CMAKE_CXX_COMPILER_LAUNCHER} PARENT_SCOPE)
    elseif(NOT is_set)
      cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL opforge_launch_targets "${CMAKE_SOURCE_DIR}")
    endif()
  endif()
  set(OPFORGE_GEN ${gen} PARENT_SCOPE)
  set(OPFORGE_AUTOGRAD ${opforge} autograd --no-warnings --cache "${state}/cache" PARENT_SCOPE)
endfunction()

# Puts `opforge cc` before each target's own launcher, in the folders that may include a generated header.
function(opforge_launch_targets folder)
  file(RELATIVE_PATH relative "${CMAKE_SOURCE_DIR}" "${folder}")
  if(relative MATCHES "^(c10|third_party)(/|$)")
    return()
  endif()
  get_property(launcher GLOBAL PROPERTY OPFORGE_LAUNCHER)
  get_property(targets DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_property(type TARGET ${target} PROPERTY TYPE)
    if(NOT type MATCHES "INTERFACE_LIBRARY|UTILITY")
      get_property(own TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER)
      set_property(TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER ${launcher} ${own})
    endif()
  endforeach()
  get_property(folders DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
  foreach(below IN LISTS folders)
    opforge_launch_targets("${below}")
  endforeach()
endfunction()
