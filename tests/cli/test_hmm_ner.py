"""hmm-ner, and an entity model in the other commands and in Python."""

import json
import os
import pickle
import re

import pytest
from entity_checks import NAMES, SENTENCE, check_confidence, check_unusual_text, train_drug_model
from entity_corpora import (
    format_columns,
    format_json_lines,
    generate_entity_records,
    join_texts,
    parse_json_lines,
)
from forked import invoke_expecting_error, invoke_text
from helpers import (
    BOM,
    generate_odd_lines,
    measure_peak_memory,
    require_dependencies,
    start_process,
    write_file,
)

from hmmtools import Segmenter, train_ner

RECORDS = generate_entity_records(6, 60)
TEXTS = join_texts(RECORDS)


@pytest.fixture(scope="module")
def model_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("entities") / "drugs.bin"
    train_drug_model(path)
    return path


@pytest.fixture(autouse=True)
def link_model(model_path, tmp_path):
    os.link(model_path, tmp_path / "drugs.bin")


@pytest.fixture(scope="module")
def segmenter(model_path):
    return Segmenter(model_path)


def test_new_sentences_are_labelled_in_both_formats():
    assert invoke_text("hmm-ner -m drugs.bin", TEXTS) == format_json_lines(RECORDS)
    assert invoke_text("hmm-ner -m drugs.bin --format bio", TEXTS) == format_columns(RECORDS)


def test_bom_crlf_encoding_and_missing_final_lf_change_nothing():
    text = (BOM + TEXTS.replace("\n", "\r\n")).removesuffix("\r\n").encode("gb18030")
    assert invoke_text("hmm-ner -m drugs.bin --encoding gb18030", text) == format_json_lines(
        RECORDS
    )


def test_unusual_text_is_preserved_and_agrees_with_python():
    check_unusual_text("drugs.bin", TEXTS)


def test_confidence_adds_probabilities_whatever_the_threads():
    check_confidence("drugs.bin", TEXTS)


def test_types_selects_entities():
    [record] = parse_json_lines(invoke_text("hmm-ner -m drugs.bin --types SYMPTOM,DRUG", SENTENCE))
    assert record["entities"] == [[23, 27, "DRUG"]]
    assert "--types names 'nr'" in invoke_expecting_error(
        "hmm-ner -m drugs.bin --types nr", status=2
    )


def test_field_replaces_a_column():
    record = json.dumps({"text": SENTENCE, "entities": [x[1:] for x in NAMES]}, ensure_ascii=False)
    output = invoke_text("hmm-ner -m drugs.bin --field 2", f"头痛\t{SENTENCE}\t7\r\nshort\n")
    assert output == f"头痛\t{record}\t7\nshort\n"


def test_field_sets_the_entities_of_a_json_record():
    text = json.dumps("\r\n" + SENTENCE)
    lines = [f'{{"n": 1.10, "body": {text}}}', '{"entities": 0, "body": ""}', '{"body": null}', ""]
    entities = '"entities": [[5, 19, "device type"], [25, 29, "DRUG"]]'
    expected = [f"{lines[0][:-1]}, {entities}}}", '{"entities": [], "body": ""}', *lines[2:]]
    assert (
        invoke_text("hmm-ner -m drugs.bin --field body", "\n".join(lines)).split("\n") == expected
    )
    command = "hmm-ner -m drugs.bin --field text --format bio"
    assert invoke_text(command, format_json_lines(RECORDS)) == format_columns(RECORDS)
    message = invoke_expecting_error(
        "hmm-ner --field a.b", '{"a": {"b": ""}}\n{"a": {"b": ["", ""]}}'
    )
    assert re.search("standard input:2: --field .* selects several strings", message)
    assert "one key" in invoke_expecting_error("hmm-ner --field a --field b", status=2)


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ('{"a": "", "n": 1.10} \r', '{"a": "", "n": 1.10, "K": []} \r'),
        ('{"a": "文", "K" : [[1, "]"]] , "b": 1e400}', '{"a": "文", "K" : [] , "b": 1e400}'),
        ('{"n": {"K": 1}, "a": "", "b": "K"}', '{"n": {"K": 1}, "a": "", "b": "K", "K": []}'),
    ],
)
def test_field_changes_no_other_byte_of_a_record(record, expected):
    output = invoke_text("hmm-ner --field a --types url", record.replace("K", "entities") + "\n")
    assert output == expected.replace("K", "entities") + "\n"


def test_type_of_the_model_replaces_the_pattern_type():
    train_ner([{"text": "我们明天见面", "entities": [[2, 4, "date"]]}] * 8, "dates.bin")
    entities = Segmenter("dates.bin").find_entities("我们明天见面\n2024-03-05", "all")
    assert entities == [("明天", 2, 4, "date")]


def test_mask_uses_the_types_of_the_model():
    output = invoke_text("hmm-ner -m drugs.bin --format mask", SENTENCE)
    assert output == "医生用<device type>测量以后开了<DRUG>。"


def test_invalid_bytes_are_refused_with_their_line():
    assert "standard input:2: not text" in invoke_expecting_error("hmm-ner", b"a\n\xff\n")


def test_coprocess_answers_each_line():
    with start_process("hmm-ner", "-m", "drugs.bin") as process:
        for record in RECORDS[:3]:
            process.stdin.write(record["text"].encode() + b"\n")
            assert json.loads(process.stdout.readline()) == record
        process.stdin.close()


def test_long_line_keeps_every_entity():
    """Its entities overflow to the temporary file, and it has no end of a sentence."""
    period = "患者头痛三天，服用阿莫西林后好转，医生用Yuwell YE 660测量以后开了头孢沙星，"
    spans = [(2, 4, "SYMPTOM"), (9, 13, "DRUG"), (20, 33, "device type"), (39, 43, "DRUG")]
    offsets = range(0, 7000 * len(period), len(period))
    entities = [[offset + start, offset + end, x] for offset in offsets for start, end, x in spans]
    expected = [RECORDS[0], {"text": period * 7000, "entities": entities}, RECORDS[1]]
    output = invoke_text("hmm-ner -m drugs.bin", join_texts(expected))
    assert len(json.dumps(entities)) > 1 << 19
    assert parse_json_lines(output) == expected


@pytest.mark.slow
def test_memory_does_not_grow_with_a_line():
    peaks = []
    for count in 300, 3000:
        write_file("in.txt", TEXTS.replace("\n", "") * count)
        peaks.append(measure_peak_memory("hmm-ner -m drugs.bin -j 1 in.txt > /dev/null"))
    assert peaks[1] < peaks[0] + 3


def test_hmm_cut_makes_a_word_of_each_entity():
    assert invoke_text("hmm-cut -m drugs.bin", TEXTS) == invoke_text("hmm-cut", TEXTS)
    assert invoke_text("hmm-cut -m drugs.bin --only DRUG --pos", SENTENCE) == "头孢沙星/DRUG\n"
    [words] = parse_json_lines(
        invoke_text("hmm-cut -m drugs.bin --names --pos --format json", SENTENCE)
    )
    tokens = [(x["word"], x["start"], x["end"], x["pos"]) for x in words]
    assert "".join(token[0] for token in tokens) == SENTENCE
    assert set(NAMES) < set(tokens)


def test_entity_may_end_inside_a_word_but_not_inside_a_users_word(segmenter):
    text = "我有iPhone15和雨伞"
    assert "iPhone15" in segmenter.cut(text)
    assert {"iPhone", "15"} < set(Segmenter("drugs.bin", names=True).cut(text))
    for options in {"keep": "iPhone15"}, {"words": "iPhone15"}:
        assert "iPhone15" in Segmenter("drugs.bin", names=True, **options).cut(text)
    assert segmenter.without_words("头孢沙星").names(SENTENCE) == NAMES[:1]


def test_other_outputs_keep_the_text():
    segmenter = Segmenter("drugs.bin", names=True)
    for odd, record in zip(generate_odd_lines(8, 300, 6), RECORDS * 5, strict=True):
        text = odd + record["text"][:12] + odd + record["text"][12:]
        assert "".join(segmenter.cut(text, whitespace=True)) == text
        assert set(segmenter.spans(text)) <= set(segmenter.search(text))
        assert all(word == text[start:end] for word, start, end in segmenter.search(text))
        assert all(0 <= span[3] <= 1 for span in segmenter.confidence(text))


def test_pickle_holds_the_entity_model():
    data = pickle.dumps(Segmenter("drugs.bin"))
    os.unlink("drugs.bin")
    assert pickle.loads(data).names(SENTENCE) == NAMES


def test_cut_column_finds_the_entities(segmenter):
    require_dependencies(modules=["nanoarrow"])
    import nanoarrow

    column = nanoarrow.Array([SENTENCE, None], nanoarrow.string())
    rows = segmenter.cut_column(column, only=["DRUG", "device type"], pos=True).to_pylist()
    assert rows == [[{"word": name, "tag": tag} for name, _, _, tag in NAMES], None]


@pytest.mark.slow
def test_spacy_doc_has_the_entities():
    require_dependencies(modules=["spacy"])
    import spacy

    nlp = spacy.blank("zh", config={"nlp": {"tokenizer": {"@tokenizers": "hmmtools.Tokenizer.v1"}}})
    nlp.tokenizer.segmenter = Segmenter("drugs.bin", names=True)
    doc = nlp(SENTENCE)
    assert doc.text == SENTENCE
    assert [(x.text, x.start_char, x.end_char, x.label_) for x in doc.ents] == NAMES
