# With env_rocm.sh sourced, CMake finds the SDK's compiler and takes the SDK's targets.
cmake_minimum_required(VERSION 3.21)
project(saxpy HIP)
add_executable(saxpy ../saxpy.hip)
