"""hmm-cut: streaming, output formats, encodings and input validation."""

import json
import random
import select
import threading

import pytest
from forked import invoke_bytes, invoke_command, invoke_expecting_error, invoke_text
from helpers import (
    BOM,
    CORPUS,
    generate_odd_lines,
    run_bytes,
    run_command,
    run_text,
    start_process,
    write_file,
)

TEXT = CORPUS.replace(" ", "")
MODELS = ["builtin", "small.bin", "first.bin"]


def segment_text(text, options=""):
    return invoke_text(f"hmm-cut -m small.bin {options}", text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        (BOM, ""),
        (" 河水很清 \n \u3000\n", "河水 很 清\n\n"),
        ("山\n\n\n水", "山\n\n\n水\n"),
        ("7\t河水很清 \t\t好", "7\t河水 很 清\t\t好\n"),
        ("东\u2028西\x85南\x0c北\r中\n", "东 西 南 北\r中\n"),
        ("山\r", "山\r\n"),
        (f"{BOM}河水很清\r\n{BOM}山\r\n", "河水 很 清\n山\n"),
    ],
)
def test_line_structure_and_whitespace_are_normalized(text, expected):
    write_file("in", text)
    assert segment_text(text) == segment_text("", "in") == expected


@pytest.mark.parametrize("model", MODELS)
def test_characters_and_tabs_are_preserved(model):
    lines = generate_odd_lines(6, 3000)
    result = invoke_text(f"hmm-cut -m {model}", "\n".join(lines) + "\n").split("\n")[:-1]
    assert ["".join(line.split()) for line in result] == ["".join(line.split()) for line in lines]
    assert [line.count("\t") for line in result] == [line.count("\t") for line in lines]


@pytest.mark.parametrize("model", MODELS)
def test_lines_are_segmented_independently(model):
    lines = generate_odd_lines(7, 2000)
    forward = invoke_text(f"hmm-cut -m {model}", "\n".join(lines) + "\n").split("\n")[:-1]
    backward = invoke_text(f"hmm-cut -m {model}", "\n".join(lines[::-1]) + "\n").split("\n")[:-1]
    assert forward == backward[::-1]


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    ["", "--format json", "-m first.bin --format tags", "--search --confidence -u corpus.words"],
)
def test_output_is_independent_of_thread_count(options):
    odd_text = "\n".join(generate_odd_lines(8, 2000))
    write_file("corpus.words", "书馆\n天学\n我们今天\n")
    write_file("in", (TEXT * 200 + odd_text + TEXT.replace("\n", "") * 400 + "\n") * 3)
    expected = run_bytes(f"hmm-cut -m frozen.bin -j 1 {options} in")
    assert run_bytes(f"hmm-cut -m frozen.bin -j 4 {options} in") == expected
    assert run_bytes(f"cat in | hmm-cut -m frozen.bin -j 3 {options}") == expected


@pytest.mark.slow
@pytest.mark.parametrize("space_count", range(0, 18, 5))
def test_long_line_in_random_chunks_is_segmented(space_count):
    data = (" " * space_count + "图书馆开门。" * 20000).encode()
    rng = random.Random(space_count)

    def write_chunks():
        offset = 0
        while offset < len(data):
            offset += process.stdin.write(data[offset : offset + rng.randrange(1, 3000)])
        process.stdin.close()

    with start_process("hmm-cut", "-m", "frozen.bin") as process:
        threading.Thread(target=write_chunks).start()
        assert process.stdout.read().decode() == " ".join(["图书馆 开门 。"] * 20000) + "\n"


@pytest.mark.slow
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("unit", ["哈", "春天来了", "🇨🇳", "a@", "a.", "1,", "+a://"])
def test_long_repetition_preserves_text(model, unit):
    assert (
        invoke_text(f"hmm-cut -m {model}", unit * 100000).replace(" ", "") == unit * 100000 + "\n"
    )


def test_word_longer_than_decode_buffer_is_not_split():
    word = "x" * 300000
    assert segment_text(f"河水 {word} 清") == f"河水 {word} 清\n"
    assert segment_text(word, "--format tags") == f"{word}/B{'M' * 299998}E\n"
    assert json.loads(segment_text(word, "--format json")) == [
        {"word": word, "start": 0, "end": 300000}
    ]
    assert "--format words" in invoke_expecting_error("hmm-cut --format tags", word * 4)


@pytest.mark.parametrize("repeat_count", [0, 300])
def test_output_is_flushed_after_each_line(repeat_count):
    with start_process("hmm-cut", "-m", "small.bin", "-j", "2") as process:
        writer = threading.Thread(target=process.stdin.write, args=(TEXT.encode() * repeat_count,))
        writer.start()
        remaining_size = len(CORPUS.encode()) * repeat_count
        while remaining_size:
            remaining_size -= len(process.stdout.read(remaining_size))
        writer.join()
        for _ in range(3):
            process.stdin.write("你好吗\n".encode())
            assert select.select([process.stdout], [], [], 30)[0]
            assert process.stdout.read(100).decode() == "你 好 吗\n"


@pytest.mark.parametrize("delimiter", ["/", " / ", "", "｜", "<" + "-" * 40 + ">"])
def test_delimiter_option_separates_words(delimiter):
    assert segment_text("河水很清\t好", f"-d '{delimiter}'") == delimiter.join(
        ["河水", "很", "清\t好\n"]
    )


def test_tags_format_writes_bmes_labels():
    assert (
        segment_text("給你一個隱馬爾科夫鏈", "--format tags")
        == "給/S 你/S 一個/BE 隱馬爾科夫鏈/BMMMME\n"
    )


@pytest.mark.slow
def test_json_format_writes_character_offsets():
    assert json.loads(segment_text("𠮷  ok 茶", "--format json"))[-1] == {
        "word": "茶",
        "start": 6,
        "end": 7,
    }
    lines = [*generate_odd_lines(9, 1000), "", TEXT.replace("\n", "") * 2500]
    text = "\n".join(lines) + "\n"
    results = zip(
        segment_text(text, "--format json").split("\n"), segment_text(text).split("\n"), strict=True
    )
    for line, (array, plain_line) in zip(lines, results, strict=False):
        words = json.loads(array)
        assert [w["word"] for w in words] == [line[w["start"] : w["end"]] for w in words]
        assert [w["word"] for w in words] == plain_line.split()


def test_field_option_segments_one_column():
    text = "河水  很清，\t河水很清，\t河水很清\n河水\n\n"
    assert (
        segment_text(text, "--field 2 --no-punct") == "河水  很清，\t河水 很 清\t河水很清\n河水\n\n"
    )
    assert segment_text("7\t茶\t8\n7\t\n", "--field 2 --format json") == (
        '7\t[{"word":"茶","start":0,"end":1}]\t8\n7\t[]\n'
    )


@pytest.mark.parametrize("encoding", ["gb18030", "big5", "utf-16", "utf-16-be"])
def test_encoding_option_decodes_input(encoding):
    assert (
        segment_text("給你一個例子\r\n".encode(encoding), f"--encoding {encoding}")
        == "給 你 一個 例子\n"
    )


@pytest.mark.parametrize(
    ("options", "data"),
    [
        ("", "山\n".encode() + "河水\n".encode("gbk")),
        ("", "山\n前\udcff后\n"),
        ("", b"\xe5\xb1\xb1\n\xed\xa0\x80 and more\n"),
        ("", b"\xe5\xb1\xb1\n\xe0\x80\x80 and more\n"),
        ("", b"\xe5\xb1\xb1\n\xe5\xb1"),
        ("--encoding gb18030", "山\n".encode("gbk") + b"\xff\n"),
    ],
)
def test_invalid_bytes_fail_after_preceding_lines_are_written(options, data):
    write_file("in", data)
    message = invoke_expecting_error(f"hmm-cut {options} in", data)
    assert "in:2:" in message and "--encoding" in message
    assert invoke_command(f"hmm-cut {options} in").stdout.decode() == "山\n"


def test_invalid_bytes_in_later_block_report_line_number():
    write_file("in", TEXT * 1000 + "\udcff\n" + TEXT * 1000)
    result = run_command("hmm-cut -m small.bin -j 4 in")
    assert result.stdout.decode() == CORPUS * 1000 and b"in:30001:" in result.stderr


def test_bad_bytes_keep_preserves_invalid_bytes():
    assert segment_text("山\udcff\udcfe水", "--bad-bytes keep") == "山 \udcff\udcfe 水\n"
    assert (
        json.loads(segment_text(b"\xff", "--bad-bytes keep --format json"))[0]["word"] == "\udcff"
    )
    random_bytes = random.Random(10).randbytes(300000).replace(b"\r", b"") + b"\n"
    output = invoke_bytes("hmm-cut -m frozen.bin --bad-bytes keep -d '<cut>'", random_bytes).decode(
        errors="surrogateescape"
    )
    original = random_bytes.decode(errors="surrogateescape").replace("\n" + BOM, "\n")
    assert "".join(output.replace("<cut>", "").split()) == "".join(original.split())


@pytest.mark.parametrize(
    "options",
    ["-j 0", "--field 0", "--format xml", "--keep '('", "--encoding hex", "-d " + "x" * 99],
)
def test_invalid_option_is_usage_error(options):
    assert "--help" in invoke_expecting_error(f"hmm-cut {options}", status=2)


def test_field_option_is_repeatable():
    text = "河水很清\t河水很清\t河水很清\t河水很清\n"
    assert (
        segment_text(text, "--field 4 --field 2") == "河水很清\t河水 很 清\t河水很清\t河水 很 清\n"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [("1,河水很清\n" * n, "no line has a column 2") for n in (1, 100000)]
    + [("1\t河水很清\r2\t山很高\r", "CR alone")],
    ids=range(3),
)
def test_table_without_selected_column_is_rejected(text, message):
    write_file("in", text)
    assert message in invoke_expecting_error("hmm-cut --field 2 in")


@pytest.mark.parametrize(
    ("name", "data", "text"),
    [("big5", b"\xf9\xda", "恒"), ("gb2312", "镕".encode("gbk"), "镕"), ("gbk", b"5\x80", "5€")],
)
def test_legacy_encodings_decode_as_their_supersets(name, data, text):
    assert segment_text(data, f"--encoding {name} -d ''") == text + "\n"


def test_pure_python_msgpack_loads_model():
    assert run_text("hmm-cut -m frozen.bin", "我们学习", MSGPACK_PUREPYTHON="1") == "我们 学习\n"


def test_long_line_preserves_ignorable_characters():
    for unit in "图书\u200b馆开门。", "好" + "\u200b" * 7, "\u200b":
        assert segment_text(unit * 30000).replace(" ", "") == unit * 30000 + "\n"
    assert (
        segment_text("图书\u200b馆开门。" * 30000).split() == ["图书\u200b馆", "开门", "。"] * 30000
    )


@pytest.mark.parametrize("options", ["", "--search --confidence --format json"])
def test_portable_and_avx2_builds_give_identical_output(options):
    text = TEXT * 30 + "\n".join(generate_odd_lines(32, 3000))
    portable = run_bytes(f"hmm-cut {options}", text, HMMTOOLS_PORTABLE="1")
    assert run_bytes(f"hmm-cut {options}", text) == portable


def test_fast_and_general_writers_give_identical_output():
    lines = [line for line in generate_odd_lines(33, 9000, 12) if max(line, default="") < "\uffff"]
    text = "\n".join(line for line in lines if not set(line) & set("\u200b\u200c\u200d\ufe0f"))
    assert invoke_text("hmm-cut -d '|'", text) == invoke_text("hmm-cut -d '||'", text).replace(
        "||", "|"
    )


def test_indentation_of_any_length_is_removed():
    rng = random.Random(48)
    sizes = [*range(40), *rng.choices(range(1200), k=60)]
    text = "".join(" " * size + "好\t" + "\u3000" * (size % 11) + "a  b\n" for size in sizes)
    assert invoke_text("hmm-cut", text) == "好\ta b\n" * len(sizes)


def test_json_format_with_delimiter_is_usage_error():
    assert "no delimiter" in invoke_expecting_error("hmm-cut --format json -d /", status=2)
