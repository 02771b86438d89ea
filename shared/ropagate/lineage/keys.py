"""Short digests for the cache. Unlike fingerprints, they may change with any release."""

import hashlib

import msgspec


def key_of(dependencies: object) -> str:
    try:
        data = msgspec.msgpack.encode(dependencies)
    except UnicodeError:
        data = ascii(dependencies).encode()
    return hashlib.sha256(data).hexdigest()[:32]
