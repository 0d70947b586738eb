import sys

from support.fortran_generator.program import generate_program

seed, *case_indices = map(int, sys.argv[1:])
print(generate_program(seed, case_indices) if case_indices else generate_program(seed), end="")
