"""The only passes that know FIR and HLFIR ops."""
