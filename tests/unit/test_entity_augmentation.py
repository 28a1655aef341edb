"""The shuffled spool and mention replacement, which feed the entity trainer."""

import random
import tempfile
from array import array

from hmmtools.ner.augmentation import replace_mentions
from hmmtools.ner.spool import SequenceSpool


def make_sequence(text, labels):
    """Each ASCII character stands for a Character, of eight bytes."""
    return "".join(8 * character for character in f"__{text}__").encode(), array(
        "H", labels
    ).tobytes()


def test_mentions_are_replaced_by_those_of_the_same_type():
    first, second = make_sequence("AxBB", [7, 0, 8, 10]), make_sequence("yCCC", [0, 4, 5, 6])
    replaced = {make_sequence("CCCxBB", [4, 5, 6, 0, 8, 10]), make_sequence("yA", [0, 7])}
    actual = set(replace_mentions([first, second] * 50, random.Random(1)))
    assert actual == {first, second, *replaced}


def test_each_epoch_has_every_sequence_once():
    sequences = [(bytes(index), bytes([index])) for index in range(60)]
    with tempfile.TemporaryFile() as data_file, tempfile.TemporaryFile() as index_file:
        spool, rng = SequenceSpool(data_file, index_file), random.Random(1)
        for sequence in sequences:
            spool.append_sequence(*sequence)
        first, second = list(spool.read_shuffled(rng)), list(spool.read_shuffled(rng))
    assert sorted(first) == sorted(second) == sequences != first != second
