"""The accuracy and the calibration of trained entity models, and of the built-in one."""

import pytest
from entity_checks import NAMES, SENTENCE, check_confidence, check_unusual_text, train_drug_model
from entity_corpora import generate_entity_records, join_texts, parse_json_lines
from entity_datasets import (
    ENTITY_DATASETS,
    compute_calibration_error,
    compute_entity_f1,
    load_records,
    sample_records,
)
from forked import invoke_text
from helpers import run_text

from hmmtools import Segmenter, train_ner


def predict_entities(model, records, options=""):
    output = run_text(f"hmm-ner -m {model} --confidence {options}", join_texts(records))
    return [record["entities"] for record in parse_json_lines(output)]


@pytest.mark.parametrize(
    ("name", "is_sampled", "min_f1", "max_calibration_error"),
    [
        ("resumes", False, 0.935, 0.05),
        ("resumes", True, 0.88, 0.05),
        ("CLUENER", False, 0.735, 0.06),
        ("CLUENER", True, 0.51, 0.12),
    ],
)
def test_trained_model(data_directory, name, is_sampled, min_f1, max_calibration_error):
    training, test = (load_records(data_directory / path) for path in ENTITY_DATASETS[name])
    train_ner(sample_records(training, 0) if is_sampled else training, "m.bin")
    predictions = predict_entities("m.bin", test)
    assert compute_entity_f1(test, predictions) >= min_f1
    assert compute_calibration_error(test, predictions) <= max_calibration_error


def test_built_in_probabilities_are_calibrated(data_directory):
    records = load_records(data_directory / "open/names/cmner.dev.jsonl")
    types = {"PER": "nr", "LOC": "ns", "ORG": "nt"}
    for record in records:
        record["entities"] = [[start, end, types.get(x)] for start, end, x in record["entities"]]
    predictions = predict_entities("builtin", records, "--types nr,ns,nt")  # CMNER has no dates
    assert compute_calibration_error(records, predictions) <= 0.07


@pytest.mark.parametrize("check_output", [check_unusual_text, check_confidence])
def test_built_in_model_passes_the_checks_of_a_trained_one(check_output):
    check_output("builtin", join_texts(generate_entity_records(6, 60)))


@pytest.fixture(scope="module")
def drug_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("entities") / "drugs.bin"
    train_drug_model(path)
    return path


def test_pattern_types_are_added_on_request(drug_model):
    text, segmenter = f"2024年3月5日，{SENTENCE}", Segmenter(drug_model)
    assert segmenter.find_entities(text) == segmenter.names(text)
    for types, expected in ("all", ["date", "device type", "DRUG"]), ("date", ["date"]):
        [record] = parse_json_lines(invoke_text(f"hmm-ner -m {drug_model} --types {types}", text))
        assert [entity[2] for entity in record["entities"]] == expected


def test_part_of_speech_with_the_name_of_a_type_is_no_entity(drug_model):
    segmenter = Segmenter(drug_model)
    assert ("医生", "n") in segmenter.tag(SENTENCE)
    assert segmenter.names(SENTENCE) == NAMES
    assert {"DRUG", "v"} < set(segmenter.known_tags())
