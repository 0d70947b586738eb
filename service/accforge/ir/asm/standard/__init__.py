"""Declare MLIR's syntax and verifiers for the ops of the standard dialects, including xDSL's op classes."""
