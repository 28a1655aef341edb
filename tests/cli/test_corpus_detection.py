"""bmes-tag reads a corpus correctly, or rejects it and suggests options that read it."""

import json
import re

import pytest
from forked import invoke_bytes, invoke_expecting_error, invoke_text
from helpers import (
    CORPUS,
    write_file,
)

SENTENCES = [line.split() for line in CORPUS.splitlines()]


def get_labels(word, labels):
    first, middle, last, single = labels
    return [single] if len(word) == 1 else [first, *[middle] * (len(word) - 2), last]


def format_inline(format_word, separator=" "):
    return "".join(separator.join(map(format_word, words)) + "\n" for words in SENTENCES)


def format_vertical(row_template, labels="BMES"):
    def format_rows(word):
        return "".join(map(row_template.format, word, get_labels(word, labels), strict=True))

    return format_inline(format_rows, "")


SUPPORTED_CORPORA = {
    "slash": format_inline("{}/n".format),
    "underscore": format_inline("{}_NN".format),
    "hash": format_inline("{}#NN".format),
    "brackets": format_inline("{}(V_2)".format, "\u3000"),
    "char/tag": format_vertical("{}/{} ", "bmes"),
    "BMES": format_vertical("{} {}\n"),
    "lower case": format_vertical("{} {}\n", "bmes"),
    "BIES": format_vertical("{}\t{}-SEG\n", "BIES"),
    "B/I": format_vertical("{}\tn\t{}\n", "BIIB"),
    "extra column after": format_vertical("{} {} O\n", "BIIB"),
    "CSV": format_vertical("{},{}\n"),
    "quoted": format_vertical('"{}"\t"{}"\n'),
    "one tagged word per line": format_inline("{}\tNN\n".format, ""),
    "one word per line": format_inline("{}\n".format, ""),
    "bars": format_inline(str, "|"),
    "spaced bars": format_inline(str, " | "),
    "commas": format_inline(str, ", "),
    "backslashes": format_inline(str, "\\"),
}
LINES = CORPUS.splitlines(True)
UNSUPPORTED_CORPORA = {
    "lists": "".join(f"{words}\n" for words in SENTENCES),
    "JSON": "".join(json.dumps({"words": words}, ensure_ascii=False) + "\n" for words in SENTENCES),
    "escaped JSON": "".join(json.dumps(words) + "\n" for words in SENTENCES),
    "characters": format_inline(" ".join),
    "raw and segmented lines alternate": "".join(line.replace(" ", "") + line for line in LINES),
    "partly unsegmented": "".join(
        x.replace(" ", "") if i % 10 < 3 else x for i, x in enumerate(LINES)
    ),
    "unsegmented at the end": CORPUS * 300 + CORPUS.replace(" ", "") * 60,
    "in CSV": "".join(f"{i},{line}" for i, line in enumerate(LINES[:3])),
    "in JSON Lines": "".join(f'{{"text": "{line.strip()}"}}\n' for line in LINES[:3]),
    "character offsets": "他0\tO\n喜0\tO\n欢1\tO\n\n" * 3,
    "tags as words": format_inline("{} n".format),
    "entities": format_vertical("{} {}\n", ["B-LOC", "I-LOC", "I-LOC", "O"]),
}


@pytest.mark.parametrize("repeat_count", [1, 300])
@pytest.mark.parametrize("name", SUPPORTED_CORPORA)
def test_suggested_options_read_the_same_words(name, repeat_count):
    write_file("in", "\ufeff" + SUPPORTED_CORPORA[name].replace("\n", "\r\n") * repeat_count)
    options = re.search("; use (.*)", invoke_expecting_error("bmes-tag in"))[1]
    options = options.replace("\\\\", "\\")
    assert invoke_text(f"bmes-tag {options} in") == invoke_text("bmes-tag", CORPUS * repeat_count)


@pytest.mark.parametrize("name", UNSUPPORTED_CORPORA)
def test_unsupported_format_is_rejected(name):
    write_file("in", UNSUPPORTED_CORPORA[name])
    assert "; use -" not in invoke_expecting_error("bmes-tag in")
    assert invoke_expecting_error("bmes-tag --format pos in")


@pytest.mark.parametrize("name", ["lower case", "BIES", "B/I"])
def test_hmm_count_suggests_bmes_tag_for_other_label_schemes(name):
    assert "bmes-tag" in invoke_expecting_error("hmm-count", SUPPORTED_CORPORA[name])


def test_words_format_disables_detection():
    assert "--format words" in invoke_expecting_error("bmes-tag", "第 1\n第 2\n")
    assert "--format words" in invoke_expecting_error("bmes-tag", "汗疱疹 ( pompholyx )")
    assert invoke_text("bmes-tag --format words", "第 1\n") == "第\tS\n1\tS\n\n"


@pytest.mark.parametrize(
    ("tagged", "words"),
    [
        ("[7]号/n [微笑]/e 那{na4}/rz", "[7]号 [微笑] 那"),
        ("[[东湖/ns 银行/n]/nt 分行/n]/nt", "东湖 银行 分行"),
        ("大学/n]nt[东湖/ns 校区/n]ns", "大学 东湖 校区"),
        ("a_b_NN 好_VA __PU", "a_b 好 _"),
        ("C##NN 好#VA", "C# 好"),
    ],
)
def test_pos_format_parses_irregular_tokens(tagged, words):
    assert invoke_text("bmes-tag --format pos", tagged) == invoke_text(
        "bmes-tag --format words", words
    )


def test_tags_format_round_trips_word_with_spaces():
    write_file("d", "Big Blue Lake公园\n")
    command, text = "hmm-cut -m frozen.bin -u d", "去Big Blue Lake公园"
    expected = invoke_text(f"{command} | bmes-tag --format words", text)
    assert invoke_text(f"{command} --format tags | bmes-tag --format pos", text) == expected


def test_real_corpora_are_accepted(data_directory):
    paths = [*data_directory.glob("open/gold/*.txt"), *data_directory.glob("research/*_gold.utf8")]
    assert paths
    for path in paths:
        assert invoke_bytes(f"bmes-tag {path}"), path


@pytest.mark.parametrize("options", ["", "--format pos", "--format freq", "--pos"])
@pytest.mark.parametrize("separator", [" ", "\t", ","])
@pytest.mark.parametrize("repeat_count", [1, 2000])
def test_ner_corpus_is_rejected(options, separator, repeat_count):
    corpus = "李 B-PER\n明 I-PER\n来 O\n\n".replace(" ", separator) * repeat_count
    assert ":1: this is a corpus of names" in invoke_expecting_error(f"bmes-tag {options}", corpus)


COMPANY = "内蒙古自治区鄂尔多斯市东胜区云帆新能源汽车销售服务有限责任公司"


@pytest.mark.parametrize("options", ["--format pos", "--pos"])
@pytest.mark.parametrize("line_count", [1, 2, 50])
@pytest.mark.parametrize(
    "template", ["{}/nt 成立/v", "{0}/nt 收购/v {0}/nt", "他/r 在/p {}/nt 。/w"]
)
def test_tagged_corpus_with_long_entities_is_accepted(options, line_count, template):
    assert len(COMPANY) == 31
    corpus = "".join(
        template.format(chr(0x6C34 + i) + COMPANY[1:]) + "\n" for i in range(line_count)
    )
    expected = invoke_text("bmes-tag --format words", re.sub("/[a-z]+", "", corpus))
    assert re.sub("-[a-z]+", "", invoke_text(f"bmes-tag {options}", corpus)) == expected


def test_long_entity_among_short_words_is_accepted():
    corpus = f"他 在 {COMPANY} 工作 。\n"
    assert invoke_text("bmes-tag", corpus) == invoke_text("bmes-tag --format words", corpus)


@pytest.mark.parametrize(
    ("options", "corpus"),
    [
        ("", f"他在{COMPANY}工作\n"),
        ("", f"第一章 他在{COMPANY}工作\n"),
        ("--format pos", f"他在{COMPANY}工作/pos\n我从{COMPANY}辞职/neg\n"),
        ("--pos", "今天下雨，明天放晴。/x\n"),
    ],
)
def test_unsegmented_text_is_rejected_with_or_without_tags(options, corpus):
    assert "not segmented" in invoke_expecting_error(f"bmes-tag {options}", corpus)
