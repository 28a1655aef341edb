"""JSON Lines input: --field with a key."""

import json
import random
from operator import add

import pytest
from forked import invoke_expecting_error, invoke_text
from helpers import (
    CORPUS,
    generate_odd_lines,
    measure_peak_memory,
    run_expecting_error,
    run_text,
    write_file,
)

from hmmtools import Segmenter

TEXT = CORPUS.replace(" ", "")
PREFIX = '{"id": 12345678901234567890123,"x" :[1e400, 0.10, NaN, {"text": 1}, "\\ud800"], "text":\t'
SUFFIX = ' , "é": "\\u597d好" } '


def generate_texts(seed):
    lines, rng = generate_odd_lines(seed, 1500), random.Random(seed)
    texts = ["\n".join(rng.choices(lines, k=rng.choice([1, 1, 3]))) for _ in range(3000)]
    return [*texts, "", 'a\r\n"好",\\\n\n', TEXT * 100, "\ufeff好\n\ufeff吗"]


def segment_values(options, texts):
    """Return the output value for each text, and assert that all other bytes are unchanged."""
    lines = [PREFIX + json.dumps(x, ensure_ascii=len(x) % 2) + SUFFIX for x in texts]
    output_lines = run_text(
        f"hmm-cut -m frozen.bin --field text {options}", "\n".join(lines)
    ).split("\n")[:-1]
    assert all(line.startswith(PREFIX) and line.endswith(SUFFIX) for line in output_lines)
    return [json.loads(line[len(PREFIX) : -len(SUFFIX)]) for line in output_lines]


@pytest.mark.parametrize("delimiter", [" ", '"', "\n"])
def test_value_is_replaced_by_delimited_words(delimiter):
    texts, cut = generate_texts(61), Segmenter("frozen.bin").cut
    assert segment_values(f"-j 3 -d '{delimiter}'", texts) == [
        delimiter.join(cut(x)) for x in texts
    ]


def test_json_format_replaces_value_with_token_array():
    texts, get_spans = generate_texts(62), Segmenter("frozen.bin").spans
    actual = segment_values("--format json --pos", texts)
    assert [[tuple(x.values()) for x in row] for row in actual] == [
        get_spans(x, pos=True) for x in texts
    ]


def test_record_without_text_is_copied():
    lines = (
        '{"文":"学习中文"}\n{}\n\n{"文":null}\n{"a":{"文":"学习中文"}}\n{"\\u6587":"学习中文"}\n'
    )
    expected = lines.replace('{"文":"学习中文"}\n', '{"文":"学习 中文"}\n', 1)
    expected = expected.replace('87":"学习', '87":"学习 ')
    assert invoke_text("hmm-cut -m frozen.bin --field 文", "\ufeff" + lines) == expected
    assert invoke_text("hmm-cut -m frozen.bin --field 文", "") == ""
    assert invoke_text("hmm-cut -m frozen.bin --field 文", '{"文":null}\r') == '{"文":null}\r\n'
    output = invoke_text(
        "hmm-cut -m frozen.bin --field b --field a", '{"a":"学习中文","b":"学习中文"}'
    )
    assert output == '{"a":"学习 中文","b":"学习 中文"}\n'


@pytest.mark.parametrize("options", ["", "-j 3 --format json", "--keep 学习"])
def test_each_record_keeps_its_line_ending(options):
    rng = random.Random(63)
    records = rng.choices(['{"text":"学习中文"}', '{"text":"a\\r\\nb"} ', "{}", ""], k=30000)
    endings = rng.choices(["\n", "\r\n"], k=len(records))
    command = f"hmm-cut -m frozen.bin --field text {options}"
    expected = invoke_text(command, "\n".join(records) + "\n").splitlines()
    actual = invoke_text(command, "\ufeff" + "".join(map(add, records, endings, strict=True)))
    assert actual.splitlines(keepends=True) == list(map(add, expected, endings, strict=True))


@pytest.mark.parametrize("output_format", ["words", "tags"])
def test_confidence_of_key_requires_json_format(output_format):
    record, command = (
        '{"text":"学习中文"}\n',
        "hmm-cut -m frozen.bin --field text --confidence --format",
    )
    assert "needs the format json" in invoke_expecting_error(
        f"{command} {output_format}", record, status=2
    )
    assert 0 < json.loads(invoke_text(f"{command} json", record))["text"][0]["p"] <= 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        *((f'{{"text":{value}}}', "is no string") for value in ["1", "[1]", "{}", "false"]),
        *(
            (line, "not a JSON object")
            for line in ["[]", "好", '{"text":"好"', '{"a":1,}', "{} {}"]
        ),
        ('{"text":"好\t"}', "not a JSON object"),
        ('{"text":"\\ud800"}', "half of a surrogate pair"),
        pytest.param('{"a":' + "[" * 500000, "nested too deeply", id="deep"),
        pytest.param('{"a":"' + "x" * (17 << 20) + '"}', "a line of over", id="long"),
        (b'{"a":"\xff"}', "not text in the encoding"),
    ],
)
@pytest.mark.parametrize("command", ["hmm-cut -m frozen.bin", "hmm-terms -m frozen.bin"])
def test_invalid_record_is_rejected_with_line_number(line, message, command):
    write_file("in", b'{"text":"a"}\n' + (line.encode() if isinstance(line, str) else line))
    error = invoke_expecting_error(f"{command} --field text in")
    assert "in:2: " in error and message in error


def test_deep_nesting_is_rejected_in_worker_thread():
    write_file("in", '{"text":"学习中文"}\n' * 60000 + '{"a":' + "[" * 500000)
    assert "in:60001: the record is nested" in run_expecting_error(
        "hmm-cut -m frozen.bin -j 2 --field text in"
    )


def test_missing_key_and_mixed_field_types_are_rejected():
    assert "no record has the key 'txt'" in invoke_expecting_error(
        "hmm-cut --field txt", '{"text":"好"}'
    )
    assert "all keys" in invoke_expecting_error("hmm-cut --field 1 --field text", status=2)


def test_hmm_terms_reads_selected_field():
    lines = ["房间很干净\n房间也很大", "", "早餐一般"]
    records = "".join(json.dumps({"电脑": "电脑", "text": x or None}) + "\n" for x in lines)
    plain = "".join(line.replace("\n", "\t") + "\n" for line in lines)
    table = "".join("电脑\t" + line.replace("\n", "，") + "\n" for line in lines)
    for options in "", "--each-line":
        expected = invoke_text(f"hmm-terms -m frozen.bin {options}", plain)
        assert (
            invoke_text(f"hmm-terms -m frozen.bin {options} --field text", records)
            == expected
            != ""
        )
        assert (
            invoke_text(
                f"hmm-terms -m frozen.bin {options} --field text", records.replace("\n", "\r\n")
            )
            == expected
        )
        assert invoke_text(f"hmm-terms -m frozen.bin {options} --field 2", table) == expected


@pytest.mark.slow
def test_memory_is_constant():
    write_file("in", (json.dumps({"text": TEXT}, ensure_ascii=False) + "\n") * 40000)
    assert measure_peak_memory("hmm-cut -m frozen.bin -j 2 --field text in > /dev/null") <= 37
