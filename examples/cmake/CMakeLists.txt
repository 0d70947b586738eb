# Builds cubins through an accforge server.
#   cmake -B build -DACCFORGE_SERVER=http://127.0.0.1:8000 && cmake --build build -j
cmake_minimum_required(VERSION 3.21)
project(kernels LANGUAGES NONE)

include(Accforge.cmake)

set(ARCHITECTURES sm_90 CACHE STRING "The GPU architectures to compile for")
set(PIPELINE acc-to-gpu CACHE STRING "The passes to run")

accforge_add_cubins(kernels
  SOURCES ../smooth.mlir ../jacobi.f90
  ARCHITECTURES ${ARCHITECTURES}
  PIPELINE "${PIPELINE}")
