"""Mention replacement: data augmentation that puts one entity into the context of another."""

import random
import re
from codecs import utf_16_le_decode
from collections.abc import Iterable, Iterator

from hmmtools.model.crf_tables import MAX_TYPE_COUNT
from hmmtools.ner.sequences import END, MAX_SEQUENCE_LENGTH, MIDDLE
from hmmtools.tagging._crf_features import CHARACTER_SIZE, CONTEXT_LENGTH

REPLACEMENT_RATE = 0.25  # of entities
INNER_LABELS = [4 * (index + 1) + x for index in range(MAX_TYPE_COUNT) for x in (MIDDLE, END)]
# An entity, in a string that has a character for each label. The label 0 is outside any entity.
ENTITY = re.compile(f"[^\\0][{re.escape(''.join(map(chr, INNER_LABELS)))}]*")

Sequence = tuple[bytes, bytes]  # Characters with their context, and 16-bit labels
Mention = tuple[Sequence, re.Match[str]]


def _get_character_slice(start: int, end: int) -> slice:
    return slice(CHARACTER_SIZE * (CONTEXT_LENGTH + start), CHARACTER_SIZE * (CONTEXT_LENGTH + end))


def _replace_mention(sequence: Sequence, match: re.Match[str], donor: Mention) -> Sequence:
    """Return `sequence` with `donor` at the span of `match`, unless it would become too long."""
    (characters, labels), ((donor_characters, donor_labels), donor_match) = sequence, donor
    (start, end), (donor_start, donor_end) = match.span(), donor_match.span()
    if len(labels) // 2 + donor_end - donor_start > MAX_SEQUENCE_LENGTH:
        return sequence
    old, new = _get_character_slice(start, end), _get_character_slice(donor_start, donor_end)
    return (
        characters[: old.start] + donor_characters[new] + characters[old.stop :],
        labels[: 2 * start] + donor_labels[2 * donor_start : 2 * donor_end] + labels[2 * end :],
    )


def replace_mentions(sequences: Iterable[Sequence], rng: random.Random) -> Iterator[Sequence]:
    """Replace some entities by the last one of the same type in an earlier sequence.

    `sequences` are shuffled, so that one is random. It keeps the base models' annotations.
    """
    donors: dict[int, Mention] = {}  # by type id
    for sequence in sequences:
        result, mentions = sequence, {}
        labels, _ = utf_16_le_decode(sequence[1])
        for match in reversed([*ENTITY.finditer(labels)]):  # so that the spans stay valid
            type_id = ord(labels[match.start()]) // 4
            mentions[type_id] = sequence, match
            if type_id in donors and rng.random() < REPLACEMENT_RATE:
                result = _replace_mention(result, match, donors[type_id])
        donors |= mentions
        yield result
