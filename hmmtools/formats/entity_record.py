"""A text with its labelled entities, as the readers of entity corpora give it."""

import unicodedata
from typing import NamedTuple

from hmmtools.errors import LineError

MAX_TYPE_LENGTH = 100  # characters

Span = tuple[int, int, str]  # start, exclusive end and type; offsets count code points


class EntityRecord(NamedTuple):
    line_number: int  # of its first line
    text: str
    entities: list[Span]  # in the order of the text


def validate_type_name(name: str, line_number: int) -> str:
    """Return `name` stripped. It must fit on a line, and in a column between TABs."""
    is_printable = name.isprintable() or all(
        unicodedata.category(character) not in ("Cc", "Cs", "Zl", "Zp") for character in name
    )
    if not (is_printable and name.strip() and len(name) <= MAX_TYPE_LENGTH):
        raise LineError(
            line_number,
            f"an entity type must have 1 to {MAX_TYPE_LENGTH} characters and no control "
            f"character, got {name!r:.60}",
        )
    return name.strip()
