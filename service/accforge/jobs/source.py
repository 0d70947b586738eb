"""Turn a file's bytes into a request's `source`, and its name into text."""

import re

BYTECODE_MAGIC = b"ML\xefR"


class NotTextError(Exception):
    """The message is a located diagnostic."""


def replace_surrogates(name: str) -> str:
    """Python keeps a file name's bytes that are not UTF-8 as surrogates. URLs and locations decode them as U+FFFD."""
    escaped_bytes_only = re.sub(r"[\ud800-\udc7f\udd00-\udfff]", "\ufffd", name)
    return escaped_bytes_only.encode(errors="surrogateescape").decode(errors="replace")


def decode_source(data: bytes, filename: str) -> str:
    if data.startswith(BYTECODE_MAGIC):
        raise NotTextError(f"{filename}:1:1: error: this is MLIR bytecode; `mlir-opt FILE` converts it to text")
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        column = error.start - data.rfind(b"\n", 0, error.start)
        raise NotTextError(f"{filename}:{line}:{column}: error: the input is not UTF-8 text") from None
