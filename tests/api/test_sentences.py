"""Segmenter.split_sentences, and the sentence starts of the spaCy tokenizer."""

import random

import pytest
from helpers import FROZEN_MODEL, ODD_CHARACTERS, require_dependencies

from hmmtools import Segmenter

split_sentences = Segmenter(FROZEN_MODEL).split_sentences


@pytest.mark.parametrize(
    "example",  # | marks each expected boundary
    [
        "下雨了。|真的吗？！|太好了!!!|走",
        "他说：“下雨了。|别走！”|我没走。",
        "他说“下雨了。”|我没走。",
        '他问："走吗？"|"不走。"|好。',
        "她说：「他问『走吗？』」|我笑了。",
        "“走吧！”，他说。",
        "他喊着“加油！”跑了。|我看了《你好！李焕英》。",
        "他（见注释。另见附录。）来了。|（完。）|谢谢",
        "前一段的话。”|他说完了。",
        "我……我不知道……。|“再见……”|等等... |好",
        "体温36.8度。|1. 见https://example.org/a?b!c=1。|见a.cn/文?q=1吧",
        "Mr. Li left the U.S. Army. |It was approx. ten. |好",
        "请Prof. Wang和Mrs. Li发言。|Read the proof. |好",
        "标题\r\n\r\n|　正文\u2028|结尾 ",
        "他（未闭合。|" + "很长。|" * 40 + "多余）的括号。",
    ],
)
def test_sentence_boundaries(example):
    sentences = split_sentences(example.replace("|", ""))
    assert [text for text, _, _ in sentences] == [part.strip() for part in example.split("|")]


def test_sentences_cover_all_but_whitespace():
    rng = random.Random(47)
    for _ in range(2000):
        text = "".join(rng.choices([*ODD_CHARACTERS, *"“”（）《》…？\n" * 2], k=rng.randrange(40)))
        previous_end = 0
        for sentence, start, end in split_sentences(text):
            assert sentence == text[start:end] == sentence.strip() != ""
            assert start >= previous_end and not text[previous_end:start].strip()
            previous_end = end
        assert not text[previous_end:].strip()


def test_bytes_are_rejected():
    with pytest.raises(TypeError, match="must be a str"):
        split_sentences(b"text")


@pytest.mark.slow
def test_spacy_doc_has_the_sentences():
    require_dependencies(modules=["spacy"])
    from spacy.vocab import Vocab

    from hmmtools.integrations.spacy import Tokenizer

    tokenizer = Tokenizer(Vocab())
    sentences = [sentence.text for sentence in tokenizer("\n他说：“好。” 走吧\n\n再见").sents]
    assert sentences == ["\n他说：“好。”", "走吧\n\n", "再见"]
    assert not list(tokenizer("").sents)
