"""The limits of the sentence splitter, and the kinds of str that it reads."""

import pytest
from helpers import FROZEN_MODEL

from hmmtools import Segmenter

split_sentences = Segmenter(FROZEN_MODEL).split_sentences


@pytest.mark.parametrize(("phrase_length", "expected_count"), [(100, 1), (101, 2)])
def test_only_a_short_phrase_stays_in_its_sentence(phrase_length, expected_count):
    phrase = "好！".ljust(phrase_length, "长")
    assert len(split_sentences(f"他（{phrase}）来了")) == expected_count


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("他（说“好！再见）来了。走", ["他（说“好！再见）来了。", "走"]),  # an unclosed quote
        ("他（说\n好！再见）", ["他（说", "好！", "再见）"]),  # a pair does not span lines
        ("It ends. Ok", ["It ends.", "Ok"]),
        ("Café? Oui", ["Café?", "Oui"]),
        ("\ufeff😀好。𠮷\ud800\0！走", ["😀好。", "𠮷\ud800\0！", "走"]),
    ],
)
def test_sentences_and_their_offsets(text, expected):
    sentences = split_sentences(text)
    assert [sentence for sentence, _, _ in sentences] == expected
    assert [text[start:end] for _, start, end in sentences] == expected


def test_subclass_of_str_is_accepted():
    class Text(str):
        def __len__(self):
            return 1000

    assert split_sentences(Text("好。走")) == [("好。", 0, 2), ("走", 2, 3)]
