"""An entity CRF from python-crfsuite, with features like those of hmm-fit-ner."""

import pycrfsuite

from hmmtools import Segmenter


def get_bmes_position(index, start, end):
    return "MBES"[(index == start) + 2 * (index == end - 1)]


def extract_features(segmenter, text):
    """Five characters and four bigrams; the word, its tag and its neighbors; the base entity."""
    padded = f"^^{text}$$"
    rows = [
        [f"u{k}={padded[i + k]}" for k in range(5)]
        + [f"b{k}={padded[i + k : i + k + 2]}" for k in range(4)]
        for i in range(len(text))
    ]
    words = [("^", 0, 0, "^"), *segmenter.spans(text, pos=True), ("$", 0, 0, "$")]
    for before, (word, start, end, tag), after in zip(words, words[1:], words[2:], strict=False):
        for i in range(start, end):
            position = get_bmes_position(i, start, end)
            rows[i] += f"w{position}={word}", f"l{position}={word[-1]}", f"t{position}={tag}"
        rows[start] += f"pw={before[0]}", f"pt={before[3]}"
        rows[end - 1] += f"nw={after[0]}", f"nt={after[3]}"
    for _, start, end, tag in segmenter.names(text):
        for i in range(start, end):
            rows[i].append(f"e{get_bmes_position(i, start, end)}={tag}")
    return rows


def train_model(records, path):
    """Use the passive-aggressive trainer, with its default settings."""
    segmenter, trainer = Segmenter(), pycrfsuite.Trainer("pa", verbose=False)
    for record in records:
        labels = ["O"] * len(record["text"])
        for start, end, entity_type in record["entities"]:
            for i in range(start, end):
                labels[i] = f"{get_bmes_position(i, start, end)}-{entity_type}"
        trainer.append(extract_features(segmenter, record["text"]), labels)
    trainer.train(path)


def create_finder(path):
    """Return a function like `Segmenter.find_entities` for the model at `path`."""
    segmenter, tagger = Segmenter(), pycrfsuite.Tagger()
    tagger.open(path)

    def find_entities(text):
        entities, start = [], 0
        for index, label in enumerate(tagger.tag(extract_features(segmenter, text))):
            start = index if label[0] in "BS" else start
            if label[0] in "ES":
                entities.append((text[start : index + 1], start, index + 1, label[2:]))
        return entities

    return find_entities
