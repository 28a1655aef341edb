"""bmes-tag: corpus formats, encodings and output."""

import os
import pty
import select

import pytest
from forked import invoke_expecting_error, invoke_text
from helpers import BOM, CORPUS, run_bytes, run_text, start_process, write_file

CONLLU = "".join(
    "\t".join([*line.split(), *"________"]) + "\n" if line[:1].isdigit() else line + "\n"
    for line in [
        "# text = x",
        "1-2 河水",
        "1 河",
        "2 水",
        "3 很",
        "3.1 是",
        "4 清",
        "",
        "1 #",
        "2 好",
    ]
)


def extract_labels(labeled_text):
    return "".join(line.split("\t")[1] for line in labeled_text.split("\n") if line)


def test_words_are_encoded_as_bmes_labels():
    assert (
        extract_labels(run_text("bmes-tag", "給 你 一個 隱馬爾科夫鏈 的 例子 。\n"))
        == "SSBEBMMMMESBES"
    )


def test_blank_line_follows_each_sentence():
    assert (
        invoke_text("bmes-tag", "𠮷野 a\n\n\n大海 \0")
        == "𠮷\tB\n野\tE\na\tS\n\n大\tB\n海\tE\n\0\tS\n\n"
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (" ", "  "),
        (" ", "\t"),
        (" ", "\u3000"),
        (" ", "\xa0"),
        ("\n", " \r\n\r\n"),
        ("\n", "\r"),
        ("\n", "\n" + BOM),
    ],
)
def test_bom_whitespace_and_line_endings_are_normalized(old, new):
    assert invoke_text("bmes-tag", BOM + CORPUS.replace(old, new)) == invoke_text(
        "bmes-tag corpus.txt"
    )


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16"])
def test_encoding_option_decodes_input(encoding):
    assert invoke_text(f"bmes-tag --encoding {encoding}", CORPUS.encode(encoding)) == invoke_text(
        "bmes-tag", CORPUS
    )
    assert "input:1:" in invoke_expecting_error("bmes-tag", CORPUS.encode(encoding))


@pytest.mark.parametrize("delimiter", ["/", " / ", "|", "｜"])
@pytest.mark.parametrize("repeat_count", [1, 40000])
def test_delimiter_option_splits_words(delimiter, repeat_count):
    words = ["明天", delimiter.strip(), "下雨", "了"] * repeat_count
    assert invoke_text(f"bmes-tag -d '{delimiter}'", delimiter.join(words)) == invoke_text(
        "bmes-tag", " ".join(words)
    )


@pytest.mark.parametrize("closing_bracket", ["]nt", "]/nt"])
def test_pos_format_strips_tags_and_brackets(closing_bracket):
    line = (
        f"20010203-04-005-006/m [东湖/ns 学校/n{closing_bracket} 见/v [/w 1/3/m //w ]/w 一個/BE\n"
    )
    assert invoke_text("bmes-tag --format pos", line) == invoke_text(
        "bmes-tag", "东湖 学校 见 [ 1/3 / ] 一個\n"
    )


def test_conllu_format_skips_duplicate_tokens():
    assert invoke_text("bmes-tag --format conllu", CONLLU) == invoke_text(
        "bmes-tag", "河水 很 清\n# 好\n"
    )


def test_freq_format_writes_count_column():
    labeled_text = invoke_text("bmes-tag --format freq", "河水 1000000 n\n清\n无 0\n好\t7\n")
    assert labeled_text == "河\tB\t1000000\n水\tE\t1000000\n\n清\tS\t1\n\n好\tS\t7\n\n"


@pytest.mark.parametrize(
    ("options", "text", "hint"),
    [
        ("", "河水/n 很/d 清/a\n", "--format pos"),
        ("", CORPUS + "河水/n 很/d 清/a\n" * 10, ":31: most words carry a tag"),
        ("", CONLLU, "--format conllu"),
        ("", "明天 / 下雨\n", "-d ' / '"),
        ("", "明天/ 下雨/ 了\n", "-d '/'"),
        ("", CORPUS.replace(" ", "/"), "-d '/'"),
        ("", CORPUS.replace(" ", ""), "not segmented"),
        ("", "今天天气很好\n明天可能下雨\n", "not segmented"),
        ("", "哈" * 100000, "segment the text"),
        ("", "河水 12 n\n清 3\n", "--format freq"),
        ("", "\n".join(CORPUS.split()), "--format freq"),
        ("", "河\tB\n水\tE\n", "--format pos"),
        ("--format pos", CORPUS, "--format"),
        ("--format pos", CONLLU, "--format"),
        ("--format conllu", CORPUS, "--format"),
        ("--format freq", CORPUS, "leave out --format"),
        ("--format freq", "河水/n 很/d 清/a\n", "--format pos"),
        ("--format freq", CONLLU, "--format conllu"),
        ("--format freq", "河水 1.5\n", "whole number"),
    ],
    ids=range(19),
)
def test_wrong_format_is_rejected_with_hint(options, text, hint):
    assert hint in invoke_expecting_error(f"bmes-tag {options}", text)


@pytest.mark.parametrize(
    "text",
    ["大海\n", "大海\n" * 100, "中华人民共和国\n", CORPUS + "km/h\n第 3\n甲 / 乙\n"],
    ids=range(4),
)
def test_unusual_valid_corpus_is_accepted(text):
    assert len(extract_labels(invoke_text("bmes-tag", text))) == len("".join(text.split()))


def test_long_line_is_fully_labeled():
    assert extract_labels(invoke_text("bmes-tag", "春风 吹 " * 50000)) == "BES" * 50000


@pytest.mark.slow
def test_line_endings_in_large_word_list_are_normalized():
    entries = "".join(f"{chr(0x4E00 + i % 999)}水 {i}\n" for i in range(40000))
    expected = invoke_text("bmes-tag --format freq", entries)
    for line_ending in "\r", "\r\n", "\r\r\n":
        actual = invoke_text("bmes-tag --format freq", entries.replace("\n", line_ending))
        assert actual == expected, repr(line_ending)


def test_end_of_file_ends_sentence():
    write_file("a", "河水 清")
    assert run_bytes("bmes-tag a - a", "山 高") == run_bytes(
        "bmes-tag", "河水 清\n山 高\n河水 清\n"
    )


def test_terminal_output_is_line_buffered():
    master_fd, slave_fd = pty.openpty()
    with start_process("bmes-tag", stdout=slave_fd) as process:
        process.stdin.write("河水\n".encode())
        assert select.select([master_fd], [], [], 30)[0]
        assert os.read(master_fd, 100).decode().startswith("河\tB")
    os.close(master_fd)
    os.close(slave_fd)
