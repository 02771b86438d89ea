"""Lets a cache tell a blob that is damaged, or that belongs under another name."""

import hashlib

_SEAL_BYTES = 32


def sealed(content: bytes, name: str) -> bytes:
    return _seal(content, name) + content


def unsealed(blob: bytes | None, name: str) -> bytes | None:
    seal, content = (blob[:_SEAL_BYTES], blob[_SEAL_BYTES:]) if blob else (b"", b"")
    return content if seal == _seal(content, name) else None


def _seal(content: bytes, name: str) -> bytes:
    return hashlib.sha256(name.encode() + content).digest()
