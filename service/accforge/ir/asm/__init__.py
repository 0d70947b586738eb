"""The textual form of the IR: parser, printer and assembly formats."""
