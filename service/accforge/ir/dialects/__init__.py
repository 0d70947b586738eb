"""Dialects and ops that xDSL lacks: one module or package per dialect, each exporting `DIALECT`."""
