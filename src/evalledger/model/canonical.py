"""Canonical JSON, in which equal values have equal text, for whatever is stored or hashed."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any


def dumps(value: object) -> str:
    """Strict JSON with sorted keys and no spaces. Bytes are written in hexadecimal."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False, default=bytes.hex)


def digest(value: object) -> str:
    return hashlib.sha256(dumps(value).encode()).hexdigest()


def digest_in_pieces(key: str, pieces: Iterable[Sequence[object]], others: Mapping[str, object]) -> str:
    """The digest of an object whose first key holds a list that comes in pieces, none of them empty.

    >>> digest_in_pieces("a", [[1, 2], [3]], {"b": 4}) == digest({"a": [1, 2, 3], "b": 4})
    True
    """
    before, _, after = dumps({key: [], **others}).partition("[]")
    sha = hashlib.sha256(f"{before}[".encode())
    for number, piece in enumerate(pieces):
        sha.update(b"," if number else b"")
        sha.update(memoryview(dumps(piece).encode())[1:-1])
    sha.update(f"]{after}".encode())
    return sha.hexdigest()


def frozen(loaded: Mapping[str, Any]) -> dict[str, Any]:
    """A stored object's fields as a frozen dataclass holds them, with tuples for lists."""
    return {key: tuple(value) if isinstance(value, list) else value for key, value in loaded.items()}
