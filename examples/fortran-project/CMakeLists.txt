# An ordinary CMake project. For the GPU: FC=accforge-fc cmake -B build && cmake --build build
cmake_minimum_required(VERSION 3.24)
project(heat LANGUAGES Fortran)

add_library(diffusion STATIC plate.f90 stencil.f90 solver.f90)

find_package(OpenACC)
if(OpenACC_Fortran_FOUND)
  target_link_libraries(diffusion PUBLIC OpenACC::OpenACC_Fortran)
endif()

add_executable(heat heat.f90 report.f90)
target_link_libraries(heat PRIVATE diffusion)
