"""hmm-terms: options, determinism and memory."""

import random

import pytest
from forked import invoke_bytes, invoke_expecting_error, invoke_text
from helpers import (
    BOM,
    generate_odd_lines,
    generate_synthetic_language,
    run_expecting_error,
    write_file,
)
from term_samples import TEMPLATES, TEXT, extract_terms

from hmmtools import HmmError, Segmenter, train


def test_output_is_valid_user_dictionary():
    write_file("terms", invoke_text("hmm-terms -m frozen.bin", TEXT))
    assert invoke_text("hmm-cut -m frozen.bin -u terms", "学习神经网络") == "学习 神经网络\n"


def test_segmentation_options_apply():
    write_file("stop", "锚框\n")
    write_file("idioms", "很有意思\tidiom\n")
    expected = extract_terms("-m frozen.bin")
    assert "锚框" in dict(expected)
    assert "锚框" not in dict(extract_terms("-m frozen.bin --stopwords stop"))
    assert ("很有意思", "4") in extract_terms("-m frozen.bin -u idioms")
    encoded_text = (BOM + TEXT.replace("\n", "\r\n")).encode("gb18030")
    assert extract_terms("-m frozen.bin --encoding gb18030", encoded_text) == expected
    assert extract_terms("-m small.bin") != expected


def test_each_line_option_matches_python_keywords():
    lines = ["这是一种卷积神经网络，我们用卷积神经网络来识别图像。", "", "的了"]
    lines += [*generate_odd_lines(30, 2000), TEXT.replace("\n", "") * 80]
    output_lines = invoke_text(
        "hmm-terms -m frozen.bin --each-line -n 2", "\n".join(lines) + "\n"
    ).split("\n")[:-1]
    assert output_lines[0] and output_lines[1:3] == ["", ""]
    segmenter = Segmenter("frozen.bin")
    for line, output_line in zip(lines, output_lines, strict=True):
        assert output_line == "\t".join(segmenter.keywords(line, 2))
        assert all(keyword in line for keyword in output_line.split("\t"))


def test_only_option_includes_words_of_background_frequency():
    assert extract_terms("-m frozen.bin --only u", "房间很干净。" * 50 + "我的房间。") == [
        ("的", "1")
    ]


def test_default_term_counts():
    text = generate_synthetic_language(48, 400).replace(" ", "")
    assert len(extract_terms("-m frozen.bin", text)) == 50
    assert len(extract_terms("-m frozen.bin --each-line", text.replace("\n", "，"))[0]) == 5


def test_models_with_other_tag_sets_or_languages():
    train(["河水/NOUN 很/ADV 清/ADJ"], "ud.bin", pos=True)
    assert invoke_text("hmm-terms -m ud.bin --each-line --only ADJ", "河水很清") == "清\n"
    assert invoke_text("hmm-terms -m ud.bin --each-line -n 1", "河水很清") == "河水\n"
    train(["ฉัน กิน ข้าว"], "thai.bin")
    assert "for Chinese" in invoke_expecting_error("hmm-terms -m thai.bin --each-line", "ฉันกินข้าว")
    assert invoke_text("hmm-terms -m thai.bin --new", "ฉันกินข้าว") == ""
    train(["房間(Na) 很(Dfa) 乾淨(VH) 早餐(Na) GPT(FW)"], "sinica.bin", pos=True)
    assert invoke_text("hmm-terms -m sinica.bin --each-line -n 1", "房間很乾淨") == "房間\n"
    train(["私 は 日本 の 学生 です"], "japanese.bin")
    with pytest.raises(HmmError, match="for Chinese"):
        Segmenter("japanese.bin").keywords("私は日本の学生です")


def test_temporary_file_error_names_tmpdir():
    write_file("text", TEXT * 9)
    assert run_expecting_error("trap '' XFSZ; ulimit -f 1; hmm-terms -m frozen.bin text").endswith(
        "TMPDIR\n"
    )


def test_python_terms_match_command():
    for new in False, True:
        actual = Segmenter("frozen.bin").terms(TEXT.splitlines(), 7, new=new)
        assert actual
        assert [(term, str(count)) for term, count in actual] == extract_terms(
            "-m frozen.bin -n 7" + " --new" * new
        )
    assert Segmenter("frozen.bin").terms("") == Segmenter("frozen.bin").keywords("") == []


def generate_text_with_variants(seed):
    """Return many blocks of lines and one long line, with several surface forms of each term."""
    rng = random.Random(seed)
    variants = [
        ("圖書館", "图书馆"),
        ("GPU顯卡", "gpu显卡"),
        ("陳東華", "陈东华"),
        ("鯤餃", "鲲饺"),
    ]
    lines = []
    for line_index in range(30000):
        late = chr(0x6C34 + line_index // 500)  # each block introduces new terms
        term = rng.choice(rng.choice([*variants, (late + "錨框", late + "锚框")]))
        lines.append(rng.choice(TEMPLATES).format(term))
    lines.insert(9000, "".join(lines[:12000]))
    return "\n".join(lines) + "\n"


@pytest.mark.slow
@pytest.mark.parametrize("options", ["", "--new", "--only nr", "--each-line"])
def test_output_is_independent_of_thread_count(options):
    write_file("text", generate_text_with_variants(5))
    expected, *multithreaded = (
        invoke_bytes(f"hmm-terms -n 200 -j {jobs} {options} text") for jobs in (1, 2, 7)
    )
    assert multithreaded == [expected, expected] and expected.strip()


def test_previous_line_is_not_a_neighbor():
    titles = "".join(
        f"洗衣机很好，我还买了{product}\n" for product in "电视 冰箱 空调".split() * 10
    )
    assert ("洗衣机", "30") in extract_terms("-m frozen.bin", titles)


@pytest.mark.parametrize(
    "options", ["-n 0", "-n 999999", "--new --each-line", "-S 40M", "--only noun", "--new --only n"]
)
def test_invalid_option_is_usage_error(options):
    assert "--help" in invoke_expecting_error(f"hmm-terms {options}", status=2)
