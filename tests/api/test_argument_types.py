"""An argument of the wrong type raises TypeError, as hmmtools(3) says."""

import pytest

from hmmtools import Segmenter, train


def test_keywords_of_none_raises_type_error():
    with pytest.raises(TypeError, match="the text must be a str, not NoneType"):
        Segmenter().keywords(None)


@pytest.mark.parametrize("method", ["terms", "with_words", "with_splits", "with_dictionary"])
def test_item_that_is_not_a_string_raises_type_error(method):
    with pytest.raises(TypeError, match="must be a str, not float"):
        getattr(Segmenter(), method)(["河水", float("nan")])


@pytest.mark.parametrize("name", ["user_dicts", "words", "splits", "keep", "stopwords"])
def test_list_of_none_raises_type_error_with_its_name(name):
    with pytest.raises(TypeError, match=f"each value of {name} must be a str.*, not NoneType"):
        Segmenter(**{name: None})


def test_size_with_a_unit_raises_type_error_with_its_name():
    with pytest.raises(TypeError, match="max_size must be a number of bytes, got '1M'"):
        train("corpus.txt", "m.bin", max_size="1M")
