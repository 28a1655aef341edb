"""hmm-ner --format mask."""

import json
import random
import re

import pytest
from forked import invoke_bytes, invoke_expecting_error, invoke_text
from helpers import (
    BOM,
    generate_odd_lines,
    measure_peak_memory,
    run_text,
    start_process,
    write_file,
)

PHONE = "13812345678"
MASK_PHONES = "hmm-ner --format mask --types phone"
NAMED = "记者王小明报道。"


def generate_lines(seed):
    """Return odd lines with no digits of their own, some of which have a phone number."""
    rng = random.Random(seed)
    lines = (re.sub(r"[\d\t]", "", line) for line in generate_odd_lines(seed, 400))
    return [f"{line}，{PHONE}，{line}" if rng.random() < 0.7 else line for line in lines]


@pytest.mark.parametrize(
    "text",
    [
        "",
        BOM,
        "\n\n",
        f"{BOM}{PHONE}\r\n\r\n{BOM} \t　{PHONE} \r{PHONE}\r\r\n",
        f"a\0\\u0041 {PHONE}",
        f"{PHONE}\r",
        "\n".join(generate_lines(1)),
    ],
    ids=range(7),
)
def test_every_other_byte_is_unchanged(text):
    assert invoke_text(MASK_PHONES, text) == text.replace(PHONE, "<phone>")


def test_files_are_concatenated_and_decoded():
    write_file("a.txt", f"电话{PHONE}".encode("gb18030"))
    assert run_text(f"{MASK_PHONES} --encoding gb18030 a.txt a.txt") == "电话<phone>" * 2


def test_columns_are_masked_in_place():
    text = f"{BOM}{PHONE}\t{PHONE}\t{PHONE}\r\n\n\t\t\n{PHONE}\t好\t好{PHONE}\t{PHONE}\n{PHONE}"
    expected = f"{BOM}<phone>\t{PHONE}\t<phone>\r\n\n\t\t\n<phone>\t好\t好<phone>\t{PHONE}\n<phone>"
    assert invoke_text(f"{MASK_PHONES} --field 1 --field 3", text) == expected


@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_json_records_keep_their_escapes(ensure_ascii):
    def format_records(lines):
        records = ({"n": PHONE, "a": f'😀"{x}\n\\{x}', "b": [{"c": x}, {"c": None}]} for x in lines)
        return BOM + "\r\n".join(json.dumps(x, ensure_ascii=ensure_ascii) for x in records)

    lines = generate_lines(2)
    output = invoke_text(f"{MASK_PHONES} --field a --field b.c", format_records(lines))
    assert output == format_records(line.replace(PHONE, "<phone>") for line in lines)


def test_type_that_is_not_selected_hides_nothing():
    output = invoke_text(MASK_PHONES, f"http://a.cn/{PHONE} {PHONE}@a.cn")
    assert output == "http://a.cn/<phone> <phone>@a.cn"


def test_output_does_not_depend_on_threads():
    text = "".join(f"{NAMED}{line}\r\n" for line in generate_lines(4))
    write_file("in.txt", text * 20)
    expected = invoke_bytes("hmm-ner --format mask -j 1", text) * 20
    assert invoke_bytes("hmm-ner --format mask -j 3 in.txt") == expected


def test_coprocess_masks_each_line():
    with start_process(*MASK_PHONES.split()) as process:
        for _ in range(2):
            process.stdin.write(f"{PHONE}\r\n".encode())
            assert process.stdout.readline() == b"<phone>\r\n"
        process.stdin.close()


def test_bad_input_and_options_are_refused():
    assert "standard input:2: not text" in invoke_expecting_error(MASK_PHONES, b"a\n\xff\n")
    assert "no record has the key" in invoke_expecting_error(f"{MASK_PHONES} --field a", "{}")
    assert "no line has a column 2" in invoke_expecting_error(f"{MASK_PHONES} --field 2", "a")
    assert "remove --confidence" in invoke_expecting_error(f"{MASK_PHONES} --confidence", status=2)


@pytest.mark.slow
def test_memory_does_not_grow_with_a_line():
    peaks = []
    for count in 30_000, 300_000:
        write_file("in.txt", "".join(f"{NAMED}138{index:08}，" for index in range(count)))
        peaks.append(measure_peak_memory("hmm-ner --format mask -j 1 in.txt > /dev/null"))
    assert peaks[1] < peaks[0] + 3
