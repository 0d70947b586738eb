"""The only caller of flang's front end: Fortran source to HLFIR."""
