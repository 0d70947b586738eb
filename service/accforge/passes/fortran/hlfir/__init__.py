"""The parts of `acc-lower-hlfir`."""
