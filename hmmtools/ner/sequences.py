"""Turns labelled texts into the CRF's training sequences: annotated characters and labels."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator

from hmmtools.errors import HmmError
from hmmtools.formats.entity_record import EntityRecord, Span
from hmmtools.model.crf_tables import MAX_TYPE_COUNT

MAX_SEQUENCE_LENGTH = 2000  # characters
MAX_ENTITY_LENGTH = 1000
SEQUENCE = re.compile(r"[^\t-\r]+")
BEGIN, MIDDLE, END, SINGLE = range(4)

# For a text with no control character: its Characters, and the offset of each in the text.
Annotate = Callable[[str], tuple[bytes, memoryview]]


def _split_record(record: EntityRecord) -> Iterator[tuple[int, int, list[Span]]]:
    """Yield the start, end and entities of each sequence. No sequence ends inside an entity."""
    entities, first = record.entities, 0
    for match in SEQUENCE.finditer(record.text):
        start = match.start()
        while start < match.end():
            end = match.end()
            if end - start > MAX_SEQUENCE_LENGTH:
                end = start + MAX_SEQUENCE_LENGTH
                end = record.text.rfind("。", start + MAX_ENTITY_LENGTH, end) + 1 or end
            last = bisect_right(entities, end, first, key=lambda span: span[1])
            if last < len(entities):
                end = min(end, entities[last][0])
            yield start, end, entities[first:last]
            start, first = end, last


class SequenceEncoder:
    """Assigns type ids in the order of first occurrence."""

    def __init__(self, annotate: Annotate) -> None:
        self._annotate = annotate
        self.type_ids: dict[str, int] = {}

    def _register_entity(self, text: str, entity_type: str) -> str | None:
        """Give `entity_type` an id. Return the cause of an error, or None for a valid entity."""
        if len(text) > MAX_ENTITY_LENGTH:
            return f"an entity has {len(text)} characters; the limit is {MAX_ENTITY_LENGTH}"
        if not SEQUENCE.fullmatch(text):
            return f"the entity {text!r:.60} holds a line break or a TAB; put a space there"
        if self.type_ids.setdefault(entity_type, len(self.type_ids) + 1) > MAX_TYPE_COUNT:
            return f"the type {entity_type!r} is one more than the limit of {MAX_TYPE_COUNT} types"
        return None

    def encode_record(self, file_name: str, record: EntityRecord) -> Iterator[tuple[bytes, bytes]]:
        """Yield the Characters of each sequence and their 16-bit labels; see crf_types.pxd."""
        for start, end, entity_type in record.entities:
            if cause := self._register_entity(record.text[start:end], entity_type):
                raise HmmError(f"{file_name}:{record.line_number}: {cause}")
        for sequence_start, sequence_end, entities in _split_record(record):
            characters, offsets = self._annotate(record.text[sequence_start:sequence_end])
            labels, end = array("H", bytes(2 * len(offsets))), 0
            for text_start, text_end, entity_type in entities:
                # An ignorable character has no Character of its own, but belongs to a neighbour's.
                start = max(bisect_right(offsets, text_start - sequence_start) - 1, end)
                end = bisect_left(offsets, text_end - sequence_start)
                group = 4 * self.type_ids[entity_type]
                if end - start == 1:
                    labels[start] = group + SINGLE
                elif end > start:
                    labels[start:end] = array("H", [group + MIDDLE]) * (end - start)
                    labels[start], labels[end - 1] = group + BEGIN, group + END
            if labels:
                yield characters, labels.tobytes()
