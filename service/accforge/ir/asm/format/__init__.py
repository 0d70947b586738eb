"""Custom op syntax in MLIR's declarative assembly format. See docs/contributors/architecture.md."""
