"""Reads and writes the named-entity model, whose tables tagging/ner_types.pxd describes."""

import os
from functools import cache
from typing import NamedTuple

import msgpack

from hmmtools.model import character_tables, container

BUILT_IN = os.path.join(character_tables.DATA_DIRECTORY, "names.bin")
# The key on disk of each NerTables field.
SECTIONS = "tags", "steps", "contexts", "slots", "records"


class NerTables(NamedTuple):
    tags: list[str]  # the part-of-speech tags that it knows; ids start at 1
    transitions: bytes | memoryview
    contexts: bytes | memoryview
    slots: bytes | memoryview
    records: bytes | memoryview

    def encode(self) -> container.ChunkList:
        values = [[msgpack.packb(self.tags)], *map(container.pack_binary, self[1:])]
        return container.encode_sections(dict(zip(SECTIONS, values, strict=True)))


@cache
def load_built_in_ner_tables() -> NerTables:
    with open(BUILT_IN, "rb") as file:
        tags, *tables = map(container.read_container(file, BUILT_IN).sections.__getitem__, SECTIONS)
    return NerTables(msgpack.unpackb(tags), *tables)
