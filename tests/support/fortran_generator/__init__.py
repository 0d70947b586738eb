"""Seeded Fortran programs that must give the same results with and without OpenACC.

`program.generate_program(seed)` returns one self-checking source file. With `tests` on `PYTHONPATH`,
`python -m support.fortran_generator SEED [CASE...]` prints it, or only the named cases.

All values are small whole numbers in any type, so the order of a reduction cannot change a result. To cover a new
pattern, add a function to a table in `statements.py`, `array_syntax.py` or `constructs.py`.
"""
