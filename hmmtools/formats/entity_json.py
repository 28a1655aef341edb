"""Reads entity corpora in JSON Lines: a text and its spans on each line; see hmm-entities(5)."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise

from hmmtools.errors import LineError
from hmmtools.formats.entity_record import EntityRecord, Span, validate_type_name

# Ours first, then those of doccano's versions and of Prodigy. The first that is present counts.
TEXT_KEYS = "text", "data"
ENTITY_KEYS = "entities", "spans", "annotations", "label", "labels"
SPAN_KEYS = ("start_offset", "start"), ("end_offset", "end"), ("label", "type")


def _get_first(record: Mapping[str, object], keys: Iterable[str]) -> object:
    return next((record[key] for key in keys if key in record), None)


def _show(value: object) -> str:
    return f"{json.dumps(value, ensure_ascii=False, default=repr):.80}"


def _parse_span(value: object, text: str, line_number: int) -> Span:
    fields = [_get_first(value, keys) for keys in SPAN_KEYS] if isinstance(value, dict) else value
    match fields:
        case [int(start), int(end), str() | int() as entity_type, *_]:
            pass
        case _:
            cause = f"an entity must be [start, end, type] with whole numbers, got {_show(value)}"
            raise LineError(line_number, cause)
    if not 0 <= start < end <= len(text):
        raise LineError(
            line_number,
            f"the entity {_show(value)} is out of range; offsets count code points, the end is "
            f"exclusive, and 0 <= start < end <= {len(text)} must hold",
        )
    surface = text[start:end]
    if surface.isspace():
        cause = f"the entity {_show(value)} has only whitespace; correct its offsets"
        raise LineError(line_number, cause)
    start = end - len(surface.lstrip())  # a selection made with a mouse often includes a space
    end = start + len(surface.strip())
    return start, end, validate_type_name(str(entity_type), line_number)


def parse_record(record: object, line_number: int, is_strict: bool = True) -> EntityRecord:
    """Validate a decoded JSON object. Overlapping entities are an error if `is_strict`."""
    if not isinstance(record, Mapping):
        raise LineError(line_number, f"a record must be an object, got {_show(record)}")
    text, values = _get_first(record, TEXT_KEYS), _get_first(record, ENTITY_KEYS)
    if not isinstance(text, str):
        cause = f'the key "text" must hold a string, got {_show(text)}'
        raise LineError(line_number, cause)
    if not isinstance(values, list | tuple):
        cause = f'the key "entities" must hold a list of [start, end, type], got {_show(values)}'
        raise LineError(line_number, cause)
    entities = sorted({_parse_span(value, text, line_number) for value in values})
    for first, second in pairwise(entities) if is_strict else ():
        if second[0] < first[1]:
            cause = f"the entities {_show(first)} and {_show(second)} overlap; keep one of them"
            raise LineError(line_number, cause)
    return EntityRecord(line_number, text, entities)


def read_json_records(lines: Iterable[tuple[int, str]], is_strict: bool) -> Iterator[EntityRecord]:
    for line_number, line in lines:
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            detail = getattr(error, "msg", "it is too deep, or a number is too long")
            cause = f"not valid JSON ({detail}); give one whole record on each line"
            raise LineError(line_number, cause) from None
        yield parse_record(record, line_number, is_strict)
