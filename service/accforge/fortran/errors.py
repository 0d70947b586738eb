"""The error of the Fortran front end."""


class FrontEndError(Exception):
    """`location` is `FILE:LINE`, or None for an error that belongs to no line.

    `flang_stderr` holds flang's own diagnostics, which the caller prints first.
    """

    def __init__(self, message: str, location: str | None = None, flang_stderr: bytes = b"") -> None:
        super().__init__(message)
        self.location = location
        self.flang_stderr = flang_stderr


class SourceRejectedError(FrontEndError):
    """flang rejected the source, and `flang_stderr` gives the reason."""
