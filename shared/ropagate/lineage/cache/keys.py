"""Short digests for the cache. Unlike fingerprints, they may change with any release."""

import hashlib

import msgspec

_SEAL_BYTES = 32


def key_of(dependencies: object) -> str:
    try:
        data = msgspec.msgpack.encode(dependencies)
    except UnicodeError:
        data = ascii(dependencies).encode()
    return hashlib.sha256(data).hexdigest()[:32]


def sealed(content: bytes, name: str) -> bytes:
    return _seal(content, name) + content


def unsealed(blob: bytes | None, name: str) -> bytes | None:
    """None for a blob that is damaged, or that belongs under another name."""
    seal, content = (blob[:_SEAL_BYTES], blob[_SEAL_BYTES:]) if blob else (b"", b"")
    return content if seal == _seal(content, name) else None


def _seal(content: bytes, name: str) -> bytes:
    return hashlib.sha256(name.encode() + content).digest()
