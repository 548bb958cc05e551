"""Parses JSON: a whole document, or a line at a time."""

import json
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal

from evalledger.errors import InputError
from evalledger.model.text import text
from evalledger.readers.decoding import DecodedText
from evalledger.readers.origin import Origin

Value = tuple[int, int, object]
"""The number of a line or an element, its length in characters, and what it holds."""


class _RepeatedKeyError(ValueError):
    pass


def unique_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Returns the object with these members. A key that comes twice is one of `FAULTS`."""
    result = dict(pairs)
    if len(result) < len(pairs):
        raise _RepeatedKeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return result


# Decimal keeps a number as it was written: the id 1.10 is not 1.1.
DECODER = json.JSONDecoder(parse_float=Decimal, object_pairs_hook=unique_keys)
FAULTS = (ValueError, ArithmeticError, RecursionError)
"""What `DECODER` raises for text that it cannot read."""


def parse_json(document: str, origin: Origin, line: int | None = None) -> object:
    """Returns the value of a whole document or, given its number, of one line."""
    try:
        # `decode` searches for the spaces round a value, which slows short lines by a third.
        value, end = DECODER.raw_decode(document, len(document) - len(document.lstrip()))
        return value if end == len(document) else DECODER.decode(document)
    except FAULTS as error:
        raise json_refusal(error, origin, line) from None  # The cause holds the text.


def json_lines(decoded: DecodedText, origin: Origin) -> Iterator[Value]:
    """Yields the value of each line. Only `\\n` ends a line, since U+2028 is legal in a string."""
    for line, content in enumerate(decoded.lines(newline="\n"), 1):
        if content := content.strip():
            yield line, len(content), parse_json(content, origin, line)


def is_in_string(error: json.JSONDecodeError) -> bool:
    """Returns whether the text ended inside a string."""
    return error.msg.startswith("Unterminated")


def json_refusal(error: Exception, origin: Origin, line: int | None) -> InputError:
    """Returns the refusal for one of `FAULTS`, in a whole document or in the line with this number."""
    match error:
        case json.JSONDecodeError():
            return _invalid_json(error, origin, line)
        case _RepeatedKeyError():
            return origin.refusal(
                "duplicate-json-key",
                "an object has the key {key!r} twice.",
                "Remove one.",
                key=error.args[0],
                line=line,
            )
        case RecursionError():
            return too_deep(origin, line)
    return origin.refusal("number-too-long", "a number is too long to read.", "Put it in quotes.", line=line)


def _invalid_json(error: json.JSONDecodeError, origin: Origin, line: int | None) -> InputError:
    advice = "Mend it or, if the file is truncated or of another format, export it again."
    if error.pos >= len(error.doc.rstrip()) or is_in_string(error):
        advice = "It looks truncated: complete it or remove it."
    elif error.msg == "Extra data" and line is None:
        advice = text("If it holds one object a line, pass {--format jsonl}.")
    return origin.refusal(
        "invalid-json",
        "this is not valid JSON ({cause} at column {position}).",
        "{advice}",
        cause=error.msg.removesuffix(" at"),
        position=error.colno,
        advice=advice,
        line=line or error.lineno,
    )


def too_deep(origin: Origin, line: int | None = None) -> InputError:
    """Returns the refusal of values that are nested beyond Python's limit on recursion."""
    return origin.refusal(
        "nested-too-deeply", "the values are nested too deeply.", "Write one flat object a sample.", line=line
    )
