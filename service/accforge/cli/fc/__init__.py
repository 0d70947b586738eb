"""`accforge-fc`: a Fortran compiler for Make and CMake, made of the user's flang and accforge."""
