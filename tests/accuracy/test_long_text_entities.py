"""Segmenter.find_entities on a text that is longer than the decoder's buffer."""

import re

import pytest

from hmmtools import Segmenter


@pytest.mark.parametrize("separator", ["。", "\n", "\u200b😀"])
def test_offsets_continue_across_buffers(separator):
    text = separator.join(f"上涨了{number}%" for number in range(6000))
    expected = [(match[0], *match.span(), "percent") for match in re.finditer(r"\d+%", text)]
    segmenter = Segmenter()
    assert segmenter.find_entities(text, "percent") == expected
    assert segmenter.find_entities("上涨了5%", "percent") == [("5%", 3, 5, "percent")]
