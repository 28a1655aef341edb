"""Segmenter.find_entities and Segmenter.find_column_entities."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from helpers import CORPUS, generate_odd_lines, require_dependencies

from hmmtools import Segmenter

SEGMENTER = Segmenter()
TEXT = "😀于2013年10月23日\n付了３万元"
ENTITIES = [("2013年10月23日", 2, 13, "date"), ("３万元", 16, 19, "money")]


def generate_texts(seed, count):
    rng = random.Random(seed)
    parts = [*generate_odd_lines(seed, 50, 6), *CORPUS.split()[:50], *[TEXT, "王小明", "\n"] * 9]
    return ["".join(rng.choices(parts, k=rng.randrange(9))) for _ in range(count)]


def find_structs(text):
    keys = "text", "start", "end", "type"
    return [dict(zip(keys, entity, strict=True)) for entity in SEGMENTER.find_entities(text)]


def test_types_are_a_string_or_an_iterable():
    assert SEGMENTER.find_entities(TEXT, "money, date") == ENTITIES
    assert SEGMENTER.find_entities(TEXT, types=iter(["money"])) == ENTITIES[1:]
    assert SEGMENTER.find_entities(TEXT, []) == []
    assert SEGMENTER.find_entities(TEXT, "all") == SEGMENTER.find_entities(TEXT)
    with pytest.raises(ValueError, match="types names 'dates'"):
        SEGMENTER.find_entities(TEXT, "dates")
    with pytest.raises(TypeError, match="not bytes"):
        SEGMENTER.find_entities(b"")


def test_entities_are_ordered_slices_and_the_names_are_those_of_names():
    for text in generate_texts(1, 500):
        entities = SEGMENTER.find_entities(text)
        assert all(text[start:end] == entity for entity, start, end, _ in entities)
        assert all(first[2] <= second[1] for first, second in pairwise(entities))
        assert SEGMENTER.find_entities(text, "nr,ns,nt") == SEGMENTER.names(text)


def test_lone_surrogate_keeps_the_offsets():
    assert SEGMENTER.find_entities("\ud800" + TEXT[1:], "date,money") == ENTITIES


def test_output_options_change_nothing_and_dictionaries_apply():
    segmenter = Segmenter(
        stopwords=["万", "元", "万元", "23日", "日"], punctuation=False, fold=True
    )
    text = f"{TEXT}，$5，5美元"
    assert segmenter.find_entities(text) == SEGMENTER.find_entities(text)
    assert SEGMENTER.find_entities("喝五美元咖啡", "money")
    for options in {"words": "五美元咖啡"}, {"keep": "五.+啡"}:
        assert Segmenter(**options).find_entities("喝五美元咖啡", "money") == []


def test_segmenter_stays_thread_safe_and_picklable():
    texts = generate_texts(2, 300)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(SEGMENTER.find_entities, texts))
    assert results == list(map(pickle.loads(pickle.dumps(SEGMENTER)).find_entities, texts))


@pytest.mark.slow  # imports pyarrow and polars
def test_columns_have_the_entities_of_each_row():
    require_dependencies(modules=["nanoarrow", "polars", "pyarrow"])
    import polars
    import pyarrow

    texts = [None, "", *generate_texts(3, 300), None, TEXT * 20000, TEXT]
    expected = [None if text is None else find_structs(text) for text in texts]
    column = SEGMENTER.find_column_entities(pyarrow.array(texts), jobs=2)
    assert list(column) == pyarrow.chunked_array(column).to_pylist() == expected
    assert column[-1] == expected[-1]
    series = SEGMENTER.find_column_entities(polars.Series(texts[:300], dtype=polars.Categorical))
    assert series.to_list() == expected[:300]
    empty = SEGMENTER.find_column_entities(pyarrow.array([], pyarrow.string()), "date")
    assert pyarrow.chunked_array(empty).type == pyarrow.chunked_array(column).type
    with pytest.raises(ValueError, match="not UTF-8"):
        SEGMENTER.find_column_entities(pyarrow.array([b"\xff"]).view(pyarrow.string()))
