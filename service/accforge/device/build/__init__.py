"""Native builds with the machine's C++ compiler."""
