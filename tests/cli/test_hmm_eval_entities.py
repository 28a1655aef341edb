"""hmm-eval --entities."""

import json
import random

import pytest
from entity_corpora import encode_labels, format_json_lines, generate_entity_records
from forked import invoke_expecting_error, invoke_text
from helpers import require_dependencies, write_file

GOLD = "王明\tB-PER\n在\tO\nNew\tB-LOC\nYork\tI-LOC\n\n北京\tB-LOC\n"
OUTPUT = [
    {"text": "王明在 New York", "entities": [[0, 1, "PER"], [4, 12, "LOC"]]},
    {"text": "", "entities": []},
    {"text": "北京", "entities": [[0, 2, "LOC"], [0, 1, "ORG"]]},
]


def test_errors_and_scores_by_type():
    write_file("gold.bio", GOLD)
    assert invoke_text("hmm-eval --entities --errors gold.bio", format_json_lines(OUTPUT)) == (
        "1\tgold\t王明\tPER\n"
        "1\toutput\t王\tPER\n"
        "6\toutput\t北\tORG\n"
        "type\tprecision\trecall\tf1\tgold\toutput\tcorrect\n"
        "LOC\t1.0000\t1.0000\t1.0000\t2\t2\t2\n"
        "ORG\t0.0000\t0.0000\t0.0000\t0\t1\t0\n"
        "PER\t0.0000\t0.0000\t0.0000\t1\t1\t0\n"
        "(all)\t0.5000\t0.6667\t0.5714\t3\t4\t2\n"
    )


def test_files_with_other_texts_are_refused():
    write_file("gold.bio", GOLD)
    command = "hmm-eval --entities gold.bio"
    message = invoke_expecting_error(command, format_json_lines(OUTPUT[::-1]))
    assert "standard input:1: the text differs from that at gold.bio:1" in message
    message = invoke_expecting_error(command, format_json_lines(OUTPUT[:1]))
    assert "gold.bio:6: standard input has no more texts" in message
    assert "--pos" in invoke_expecting_error(command + " --pos", status=2)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("letters", "scheme_name"), [("BIIB", "IOB2"), ("BIES", "IOBES")])
def test_scores_agree_with_strict_seqeval(letters, scheme_name):
    """The output has random errors, many of which make illegal sequences."""
    require_dependencies(modules=["seqeval"])
    from seqeval import metrics, scheme

    rng, records = random.Random(9), generate_entity_records(9, 300)
    gold = [encode_labels(record, letters) for record in records]
    choices = ["O", *(f"{letter}-{name}" for letter in letters for name in ("DRUG", "SYMPTOM"))]
    output = [[rng.choice(choices) if rng.random() < 0.15 else x for x in row] for row in gold]
    for name, rows in ("gold", gold), ("output", output):
        write_file(name, "\n".join("".join(f"字\t{x}\n" for x in row) for row in rows))
    scores = json.loads(invoke_text("hmm-eval --entities --json gold output"))
    options = {"mode": "strict", "scheme": getattr(scheme, scheme_name), "output_dict": True}
    expected = metrics.classification_report(gold, output, **options)
    assert len(scores["types"]) == 3 and 0.2 < scores["f1"] < 0.8
    for name, actual in [*scores["types"].items(), ("micro avg", scores)]:
        values = [actual[key] for key in ("precision", "recall", "f1", "gold")]
        assert values == pytest.approx(list(expected[name].values()))
