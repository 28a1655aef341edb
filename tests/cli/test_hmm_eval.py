"""hmm-eval: scores, error listings and mismatched files."""

import json
import random

import pytest
from forked import invoke_command, invoke_expecting_error, invoke_text
from helpers import BOM, CORPUS, run_text, write_file


def evaluate_output(gold, output, options=""):
    write_file("gold", gold)
    return json.loads(invoke_text(f"hmm-eval --json {options} gold", output))


def iterate_spans(text):
    for line_index, line in enumerate(text.splitlines()):
        end = 0
        for word in line.split():
            end += len(word)
            yield line_index, end, word


def test_words_are_matched_by_offset():
    assert evaluate_output("好 好好\n", "好好 好\n")["f1"] == 0


def test_default_output_is_table_of_scores():
    write_file("gold", "河水 很 清\n")
    assert run_text("hmm-eval gold -", "河水 很清\n") == (
        "precision\t0.5000\nrecall\t0.3333\nf1\t0.4000\ncrossing_per_1000\t0.0000\n"
        "gold_words\t3\noutput_words\t2\ncorrect_words\t1\ncrossing_words\t0\n"
    )


@pytest.mark.slow
def test_scores_match_reference_span_sets():
    rng = random.Random(15)
    lines = ["".join(rng.choices("山水a𠮷", k=n)) for n in [*range(1, 200), 200000]]
    gold, output = (
        "".join("".join(c + " " * (rng.random() < 0.6) for c in line) + "\n" for line in lines)
        for _ in range(2)
    )
    vocabulary = {"山", "水", "山水", "𠮷a"}
    write_file("known", "\n".join(vocabulary))
    gold_spans, output_spans = set(iterate_spans(gold)), set(iterate_spans(output))
    oov_spans = {span for span in gold_spans if span[2] not in vocabulary}
    result = evaluate_output(gold, output, "--words known")
    assert result["precision"] == len(gold_spans & output_spans) / len(output_spans)
    assert result["recall"] == len(gold_spans & output_spans) / len(gold_spans)
    gold_boundaries = {(line, end) for line, end, _ in gold_spans} | {
        (line, 0) for line, _, _ in gold_spans
    }
    assert result["crossing_words"] == sum(
        not {(line, end - len(word)), (line, end)} <= gold_boundaries
        and any((line, end - i) in gold_boundaries for i in range(1, len(word)))
        for line, end, word in output_spans
    )
    assert result["oov_rate"] == len(oov_spans) / len(gold_spans)
    assert result["oov_recall"] == len(oov_spans & output_spans) / len(oov_spans)


def test_bom_whitespace_and_encoding_are_normalized():
    irregular_text = BOM + CORPUS.replace(" ", "\u3000 ").replace("\n", " \r\n\r\n")
    assert evaluate_output(irregular_text, CORPUS.rstrip())["f1"] == 1
    assert evaluate_output(CORPUS, irregular_text)["f1"] == 1
    assert evaluate_output(CORPUS.encode("gb18030"), CORPUS, "--encoding gb18030")["f1"] == 1


def test_errors_option_lists_differing_lines():
    write_file("gold", "山 高\n河水 很 清\n")
    assert invoke_text("hmm-eval --errors gold", "山 高\n河水 很清\n").startswith(
        "2\tgold\t河水 很 清\n2\toutput\t河水 很清\nprecision"
    )
    first_line = invoke_text("hmm-eval --errors --json gold", "山高\n河水 很 清\n").splitlines()[0]
    assert json.loads(first_line) == {"line": 1, "gold": "山 高", "output": "山高"}


def test_few_mismatched_lines_are_scored_with_warning():
    result = invoke_command(
        "hmm-eval --json corpus.txt", CORPUS.replace("小猫", "狗").replace("冰 。", "冰")
    )
    assert result.returncode == 0 and b"2 of 30 lines" in result.stderr
    assert 0.9 < json.loads(result.stdout)["f1"] < 1


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("".join(CORPUS.splitlines(True)[:7]), "standard input:8: ends here"),
        ("", "standard input:1: ends here"),
        (CORPUS + "好\n", "corpus.txt:31: ends here"),
        ("".join(CORPUS.splitlines(True)[::-1]), "not the text of corpus.txt"),
        ("".join(CORPUS.splitlines(True)[1:]), "not the text of corpus.txt"),
        (CORPUS.replace(" ", "/"), "not the text of corpus.txt"),
    ],
    ids=range(6),
)
def test_mismatched_files_are_rejected(output, message):
    assert message in invoke_expecting_error("hmm-eval corpus.txt", output)


def test_empty_or_ambiguous_input_is_rejected():
    assert "no words" in invoke_expecting_error("hmm-eval /dev/null")
    assert "both" in invoke_expecting_error("hmm-eval -", status=2)
