"""Reads an entity corpus in either format of hmm-entities(5)."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile

from hmmtools.errors import add_error_location
from hmmtools.formats.entity_columns import read_column_records
from hmmtools.formats.entity_json import parse_record, read_json_records
from hmmtools.formats.entity_record import EntityRecord
from hmmtools.io.text_reader import Source, read_blocks

JSON_START = re.compile(r'\s*[{\[]\s*($|["{}])')  # but not the token { with its label


def _read_lines(source: Source, max_line_size: int) -> Iterator[tuple[int, str]]:
    for block in read_blocks(source, max_line_size):
        yield from enumerate(block.data.decode().split("\n")[:-1], block.line)


def _add_file_name(name: str, records: Iterator[EntityRecord]) -> Iterator[EntityRecord]:
    with add_error_location(name, 0):  # the readers raise LineError with the line's number
        yield from records


def read_entity_corpus(
    source: Source, max_line_size: int, is_strict: bool = True
) -> Iterator[EntityRecord]:
    """Return the records of `source`. Its first line that is not blank decides the format.

    Unless `is_strict`, entities may overlap, and an illegal sequence of labels is no entity.
    """
    lines = dropwhile(lambda item: not item[1].strip(), _read_lines(source, max_line_size))
    if not (first := next(lines, None)):
        return iter(())
    if JSON_START.match(first[1]):
        return _add_file_name(source.name, read_json_records(chain([first], lines), is_strict))
    return _add_file_name(source.name, read_column_records(chain([first], lines), is_strict))


def read_entity_objects(name: str, objects: Iterable[object]) -> Iterator[EntityRecord]:
    """Validate Python records, which are like lines of JSON. Errors number them from 1."""
    return _add_file_name(name, (parse_record(x, number) for number, x in enumerate(objects, 1)))
