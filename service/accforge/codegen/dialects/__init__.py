"""C++ printers for the standard dialects, shared by host and device code."""
