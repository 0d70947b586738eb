"""C++ printers for low-level FIR."""
