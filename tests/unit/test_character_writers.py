"""Both readers of labeled characters give a CountRecordWriter the same records."""

import random
from collections import Counter

import pytest

from hmmtools.formats import corpus
from hmmtools.formats._bmes_text import BmesWriter
from hmmtools.formats._count_record_writer import CountRecordWriter
from hmmtools.io.text_reader import make_chunk_source
from hmmtools.training import counting


def make_source(data, chunk_size=1 << 17):
    offsets = range(0, len(data), chunk_size)
    return make_chunk_source("test", [data[offset : offset + chunk_size] for offset in offsets])


def sum_chunks(chunks):
    counts = Counter()
    for fields, count in counting.unpack_records(b"".join(chunks)):
        counts[tuple(fields)] += count
    return counts


def count_corpus(text, format_name, pos=False):
    source = make_source(text.encode())
    return sum_chunks(corpus.convert_corpus(source, CountRecordWriter(), format_name, pos=pos))


def count_labeled_text(data, chunk_size):
    batches = counting.read_labeled_characters(make_source(data, chunk_size), 1, False)
    return sum_chunks(records for _, records in batches)


def select_keys(counts, first_field):
    return {key[1:]: count for key, count in counts.items() if key[0] == first_field}


@pytest.mark.parametrize("chunk_size", [7, 1 << 17])
@pytest.mark.parametrize(
    ("format_name", "pos", "token_format"),
    [("words", False, "{} "), ("pos", True, "{}/{} "), ("freq", False, "{0}\t{2}\n")],
)
def test_corpus_and_its_labeled_text_have_equal_counts(format_name, pos, token_format, chunk_size):
    rng = random.Random(1)

    def make_token():
        word = "".join(rng.choices("河水清𠀀éa", [9, 9, 9, 1, 1, 1], k=rng.randint(1, 4)))
        return token_format.format(word, rng.choice(["n", "v", "t" * 31]), rng.randint(1, 10**12))

    text = "\n".join("".join(make_token() for _ in range(rng.randrange(9))) for _ in range(100))
    chunks = corpus.convert_corpus(make_source(text.encode()), BmesWriter(), format_name, pos=pos)
    counts = count_corpus(text, format_name, pos)
    assert len(counts) > 100 and bool(select_keys(counts, "word")) == pos
    assert counts == count_labeled_text(b"".join(chunks), chunk_size)


def test_long_sentence_is_divided_between_words_and_omits_a_longer_word():
    counts = count_corpus(f"{'河' * 3999} 水清 {'好' * 4001} 的", "words")
    assert select_keys(counts, "line") == {
        (f"B{'M' * 3997}E", "河" * 3999): 1,
        ("BE", "水清"): 1,
        ("S", "的"): 1,
    }


def test_tagged_word_is_truncated_between_characters():
    counts = count_corpus(f"好/a {'河' * 400}/n 的/u\n水/n\n", "pos", True)
    assert select_keys(counts, "word") == {
        ("^", "a", "n", "好"): 1,
        ("a", "n", "u", "河" * 333): 1,
        ("n", "u", "$", "的"): 1,
        ("^", "n", "$", "水"): 1,
    }


@pytest.mark.parametrize("chunk_size", [3, 1 << 17])
def test_untagged_word_is_a_boundary_for_tagged_words(chunk_size):
    counts = count_labeled_text("河\tB\n水\tE-n\n很\tS\n清\tS-a\n".encode(), chunk_size)
    assert select_keys(counts, "word") == {("^", "n", "$", "河水"): 1, ("^", "a", "$", "清"): 1}
