"""A short name for any plain data, the same on every machine."""

import hashlib

import msgspec


def digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(parts, order="deterministic")).hexdigest()[:20]
