"""MLIR text in and out, locations, diagnostics and dialects."""
