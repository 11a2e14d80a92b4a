cmake_minimum_required(VERSION 3.18)
project(user C CXX)
add_subdirectory(aten)
find_package(Threads REQUIRED)

add_executable(user user.c)
target_compile_options(user PRIVATE -std=c99 -pedantic-errors -Wall -Wextra -Werror)
target_link_options(user PRIVATE -fsanitize=leak)
target_link_libraries(user PRIVATE opforge::aten Threads::Threads)
