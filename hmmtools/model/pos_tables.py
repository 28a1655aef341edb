"""The sections of a model file that contain a part-of-speech tagger; see hmm-model(5)."""

import os
from functools import cache
from typing import NamedTuple

import msgpack

from hmmtools.model import _pos_lexicon, character_tables, container

BUILT_IN = os.path.join(character_tables.DATA_DIRECTORY, "tags.bin")
# The key on disk of each PosTables field.
SECTIONS = "pos_tags", "pos_steps", "pos_unknown", "pos_slots", "pos_records"


class PosTables(NamedTuple):
    tags: list[str]  # ids start at 1
    transition_costs: bytes | memoryview
    oov_costs: bytes | memoryview
    slots: bytes | memoryview
    records: bytes | memoryview

    def pack_sections(self) -> dict[str, container.ChunkList]:
        values = [[msgpack.packb(self.tags)], *map(container.pack_binary, self[1:])]
        return dict(zip(SECTIONS, values, strict=True))

    def get_size(self) -> int:
        return sum(len(chunk) for value in self.pack_sections().values() for chunk in value)

    def make_lexicon(self, classes: memoryview) -> _pos_lexicon.PosLexicon:
        lexicon = _pos_lexicon.PosLexicon(character_tables.get_tagger_folds(), classes)
        lexicon.set_tables(self)
        return lexicon


def parse_pos_tables(sections: dict[str, memoryview]) -> PosTables:
    """Return the tables, after the checks that the compiled tagger relies on.

    Raises ValueError or LookupError.
    """
    packed_tags, transition_costs, oov_costs, slots, records = (sections[name] for name in SECTIONS)
    tags = msgpack.unpackb(packed_tags)
    if not isinstance(tags, list) or not 0 < len(tags) <= _pos_lexicon.MAX_TAGS:
        raise ValueError(f"pos_tags must list 1 to {_pos_lexicon.MAX_TAGS} tags, got {tags!r:.40}")
    for tag in tags:
        if not (isinstance(tag, str) and tag.split() == [tag] and len(tag) < 32):
            raise ValueError(f"pos_tags has the invalid tag {tag!r:.40}")
    container.check_section_size("pos_unknown", oov_costs, len(tags) + 1)
    container.check_section_size("pos_steps", transition_costs, len(oov_costs) ** 2)
    if not _pos_lexicon.is_in_bounds(slots, records):
        raise ValueError("pos_slots has no empty slot, or an offset outside pos_records")
    return PosTables(tags, transition_costs, oov_costs, slots, records)


@cache
def load_built_in_pos_tables() -> PosTables:
    with open(BUILT_IN, "rb") as file:
        return parse_pos_tables(container.read_container(file, BUILT_IN).sections)
