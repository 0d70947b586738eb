"""The passes, grouped by pipeline stage, and the pass manager."""
