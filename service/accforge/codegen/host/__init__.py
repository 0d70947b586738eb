"""Host code and the entry point of a run, as C++."""
