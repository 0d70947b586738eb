"""Bytes in the form they are stored in: compressed, and named by their hash."""

import hashlib
import zlib
from dataclasses import dataclass


@dataclass(frozen=True)
class Blob:
    digest: str
    size: int
    compressed: bytes

    @staticmethod
    def from_content(content: bytes | str) -> Blob:
        data = content.encode() if isinstance(content, str) else content
        return Blob(hashlib.sha256(data).hexdigest(), len(data), zlib.compress(data, 3))

    def decompress(self) -> bytes:
        return zlib.decompress(self.compressed)
