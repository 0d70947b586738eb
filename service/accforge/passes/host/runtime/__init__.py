"""The parts of `acc-to-runtime-calls`."""
