"""A small entity model, and checks of hmm-ner that apply to it and to the built-in model."""

import re
from itertools import pairwise

from entity_corpora import generate_entity_records, parse_json_lines
from forked import invoke_text
from helpers import generate_odd_lines, write_file

from hmmtools import Segmenter, train_ner

SENTENCE = "医生用Omron HEM 7121测量以后开了头孢沙星。"
NAMES = [("Omron HEM 7121", 3, 17, "device type"), ("头孢沙星", 23, 27, "DRUG")]


def train_drug_model(path):
    """The model also knows an entity that ends inside a word, and a type that is a POS tag."""
    extra = [{"text": "我有iPhone15和雨伞", "entities": [[2, 8, "brand"], [11, 13, "n"]]}] * 8
    train_ner(generate_entity_records(5, 150) + extra, path)


def check_unusual_text(model, texts):
    """Assert that text among unusual characters is preserved, and agrees with Python."""
    lines = [
        a + b + a
        for a, b in zip(generate_odd_lines(7, 600, 9), texts.split("\n") * 10, strict=False)
    ]
    records = parse_json_lines(invoke_text(f"hmm-ner -m {model}", "".join(x + "\n" for x in lines)))
    segmenter = Segmenter(model)
    assert [record["text"] for record in records] == lines
    assert sum(len(record["entities"]) for record in records) > 100
    for record in records:
        names = segmenter.find_entities(record["text"])
        assert record["entities"] == [list(name[1:]) for name in names]
        assert all(name == name.strip() and not re.search("[\t-\r]", name) for name, *_ in names)
        assert all(first[2] <= second[1] for first, second in pairwise(names))


def check_confidence(model, texts):
    """Assert that --confidence only adds probabilities, for any number of threads."""
    write_file("in.txt", texts * 150)
    output = invoke_text(f"hmm-ner -m {model} --confidence -j 3 in.txt")
    assert output == invoke_text(f"hmm-ner -m {model} --confidence -j 1", texts) * 150
    probabilities = [e[3] for record in parse_json_lines(output) for e in record["entities"]]
    assert 0 < min(probabilities) < 0.9 < max(probabilities) <= 1
    assert re.sub(r", [01]\.\d{4}]", "]", output) == invoke_text(f"hmm-ner -m {model}", texts) * 150
