"""Each type of input, randomly mutated, must produce a result or an HmmError.

The tests run in process, so that .ci/sanitize checks the compiled modules. FUZZ_ROUNDS sets the
number of iterations.
"""

import io
import os
import random
from collections import Counter
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import msgpack
import pytest
from forked import invoke_bytes, invoke_text
from helpers import (
    CORPUS,
    ODD_CHARACTERS,
    generate_odd_lines,
    pack_with_checksum,
    run_text,
    write_file,
)

from hmmtools import HmmError, Segmenter, train
from hmmtools.evaluation.metrics import Evaluation
from hmmtools.formats import corpus, wordlist
from hmmtools.formats._bmes_text import BmesWriter
from hmmtools.hmm import text_formats
from hmmtools.hmm.inference import Decoder
from hmmtools.io.text_reader import make_chunk_source
from hmmtools.model.model_file import Model
from hmmtools.native import memory
from hmmtools.segmentation._trie import Lexicon
from hmmtools.training import adaptation, counting, fitting
from hmmtools.training.baum_welch import compute_expected_counts

pytestmark = pytest.mark.slow

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 60))
TEXT = CORPUS.replace(" ", "") + "\n".join(generate_odd_lines(18, 30))
FRAGMENTS = [
    c.encode() for c in [*ODD_CHARACTERS, *"\n\n\t\tBMESbe^$\ufeff", "9" * 19, "]/n", "/w"]
]


@pytest.fixture
def rng(request, monkeypatch):
    if "ASAN_OPTIONS" in os.environ:  # AddressSanitizer does not check mmap buffers
        monkeypatch.setattr(memory, "MIN_MAPPED_SIZE", 16 << 20)
    return random.Random(request.node.name)


class SuccessCounter(Counter):
    """Counts the accepted inputs, to detect a fuzzer whose inputs are nearly all rejected."""

    @contextmanager
    def record_attempt(self, name):
        self[name, "attempts"] += 1
        with suppress(HmmError):
            yield
            self[name] += 1

    def check_fractions(self, **min_fractions):
        for name, min_fraction in min_fractions.items():
            assert self[name] >= min_fraction * self[name, "attempts"] > 0, name


@pytest.fixture
def successes():
    return SuccessCounter()


def mutate_text(rng, data):
    fragments = [c.encode() for c in data]
    for _ in range(rng.choice([0, 1, 1, 3, 20])):
        offset = rng.randrange(len(fragments) + 1)
        new = rng.choice(FRAGMENTS) * rng.choice([1] * 8 + [3, 300, 20000])
        fragments[offset : offset + rng.randrange(3)] = [
            new if rng.random() < 0.97 else rng.randbytes(2)
        ]
    return b"".join(fragments[: rng.choice([None, None, rng.randrange(len(fragments) + 1)])])


def make_random_source(rng, data):
    size = rng.choice([7, 1000, 1 << 17])
    return make_chunk_source(
        "fuzz", [data[offset : offset + size] for offset in range(0, len(data), size)]
    )


def remove_whitespace(text):
    return "".join(text.replace("\ufeff", "").split())


def check_text_is_preserved(segmenter):
    assert remove_whitespace("".join(segmenter.cut(TEXT))) == remove_whitespace(TEXT)


def fit_and_check_model(counts, order=2):
    settings = fitting.Settings(order, memory=36 << 20)
    write_file("m.bin", b"".join(fitting.fit_model([counts], settings)))
    if Model.load("m.bin").read_hmm().is_bmes_model():
        check_text_is_preserved(Segmenter.load("m.bin"))


@pytest.mark.parametrize("model", ["small.bin", "first.bin"])
def test_segmenter_handles_mutated_text_and_word_lists(rng, successes, model):
    entries = "河水 0\n图书馆 0 n\n我们 今天 5\n水很 3\n好\t1\n哈\n哈哈\na\n"
    for _ in range(ROUNDS):
        for name, lines in ("d", entries), ("s", entries.replace(" n", "")):  # splits have no tags
            write_file(name, mutate_text(rng, lines) if rng.random() < 0.4 else lines)
        write_file("in", text := mutate_text(rng, TEXT))
        with successes.record_attempt("segmenting"):
            segmenter = Segmenter.load(
                model, user_dicts="d", splits="s", keep=rng.choice([[], "a.."])
            )
            segmenter.cut_file("in", output := io.BytesIO(), bad_bytes="keep", delimiter="<>")
            before, after = (x.decode(errors="surrogateescape") for x in (text, output.getvalue()))
            assert remove_whitespace(after.replace("<>", "")) == remove_whitespace(before)
            assert remove_whitespace("".join(segmenter.cut(before))) == remove_whitespace(before)
            filtering_segmenter = Segmenter.load(
                model, user_dicts="d", stopwords="s", punctuation=False
            )
            format_name, field = rng.choice(["tags", "json"]), rng.choice([None, 1, 2])
            output = io.BytesIO()
            filtering_segmenter.cut_file(
                "in", output, format=format_name, field=field, bad_bytes="keep"
            )
            assert output.getvalue().count(b"\n") == after.count("\n")
    successes.check_fractions(segmenting=0.5)


@pytest.mark.parametrize("format_name", ["words", "pos", "freq", "conllu"])
def test_corpus_reader_handles_mutated_input(rng, successes, format_name):
    sample = {
        "words": CORPUS,
        "pos": "20010203-04-005-006/m [东湖/ns 学校/n]nt //w\n" * 3,
        "freq": "河水 5 n\n清\n好\t3\n",
        "conllu": "".join(f"{i}\t河水" + "\t_" * 8 + "\n" for i in ["1-2", 1, 2, 2.1, 3, 1]),
    }[format_name]
    for _ in range(ROUNDS):
        labeled_text = b""
        with successes.record_attempt("tagging"):
            text = make_random_source(rng, mutate_text(rng, sample))
            labeled_text = b"".join(
                corpus.convert_corpus(text, BmesWriter(), format_name, rng.choice([b" ", b"|"]))
            )
        if not labeled_text:
            continue
        batches = counting.read_labeled_characters(make_random_source(rng, labeled_text), 1, False)
        try:
            fit_and_check_model(make_chunk_source("counts", counting.sum_counts(batches, 32 << 20)))
        except HmmError as error:  # the output of bmes-tag is always a valid label sequence
            assert "2**64" in str(error)
    successes.check_fractions(tagging=0.25)


@pytest.mark.parametrize("any_states", [False, True])
def test_counter_and_fitter_handle_mutated_records(rng, successes, any_states):
    labeled_text = run_text("head -3 corpus.txt | bmes-tag")
    counts = invoke_text("hmm-count" + " --any" * any_states, labeled_text)
    for _ in range(ROUNDS):
        with successes.record_attempt("labels"):
            batches = counting.read_labeled_characters(
                make_random_source(rng, mutate_text(rng, labeled_text)), 2, any_states
            )
            fit_and_check_model(
                make_chunk_source("counts", counting.sum_counts(batches, 32 << 20, True)), 1
            )
        with successes.record_attempt("counts"):
            records = "".join(rng.sample(counts.splitlines(True), rng.randint(1, 20)))
            fit_and_check_model(make_random_source(rng, mutate_text(rng, records)), 2 - any_states)
    successes.check_fractions(labels=0.15, counts=0.1)


def mutate_value(rng, value):
    if isinstance(value, dict) and value and rng.random() < 0.9:
        key = rng.choice([key for key in value if key not in ("format", "version", "checksum")])
        return value | {key: mutate_value(rng, value[key])}
    if isinstance(value, bytes) and rng.random() < 0.8:
        offset, size = rng.randrange(len(value)), rng.choice([1, 16, len(value)])
        new = value[:offset] + rng.randbytes(size) + value[offset + size :]
        return new[: rng.choice([len(value), len(value), offset, offset // 48 * 48])]
    if isinstance(value, float) and rng.random() < 0.5:
        return -rng.expovariate(0.01)
    return rng.choice(
        [None, -1, 0.5, 2**63, -1e300, float("nan"), "x", b"", [], {}, [[]], {"B": 0}]
    )


@pytest.mark.parametrize("path", ["small.bin", "first.bin"])
def test_model_loader_handles_mutated_fields_with_valid_checksum(rng, successes, path):
    fields = msgpack.unpackb(Path(path).read_bytes())
    write_file("m.bin", pack_with_checksum(fields))
    check_text_is_preserved(Segmenter.load("m.bin"))
    for _ in range(4 * ROUNDS):
        mutated = mutate_value(rng, fields)
        write_file(
            "m.bin", pack_with_checksum(fields | mutated if isinstance(mutated, dict) else fields)
        )
        with successes.record_attempt("segmenting"):
            check_text_is_preserved(Segmenter.load("m.bin"))
        with successes.record_attempt("decoding"):
            decoder = Decoder(Model.load("m.bin").read_hmm(), False, print)
            chunks = decoder.run_query(
                make_random_source(rng, CORPUS.encode()), decoder.format_best_path
            )
            assert b"".join(chunks).count(b"\n") == CORPUS.count("\n")
        if path == "first.bin":  # a first-order model cannot be a base
            continue
        with successes.record_attempt("adapting"):
            base = adaptation.load_base("m.bin")
            counts = make_random_source(rng, "^S$\t丄\t1\n".encode())
            write_file("m.bin", b"".join(fitting.fit_model([counts], fitting.Settings(base=base))))
            check_text_is_preserved(Segmenter.load("m.bin"))
    successes.check_fractions(
        segmenting=0.2, decoding=0.2, **{"adapting": 0.15} if path == "small.bin" else {}
    )


def test_tagger_handles_mutated_fields_with_valid_checksum(rng, successes):
    corpus = " ".join(f"{word}/t{len(word) * ord(word[0]) % 40}" for word in CORPUS.split())
    fields = msgpack.unpackb(invoke_bytes("bmes-tag --pos | hmm-count | hmm-fit --order 1", corpus))
    tagger = {name: value for name, value in fields.items() if name.startswith("pos_")}
    for _ in range(4 * ROUNDS):
        mutated = mutate_value(rng, tagger)
        write_file(
            "m.bin", pack_with_checksum(fields | mutated if isinstance(mutated, dict) else fields)
        )
        with successes.record_attempt("tagging"):
            segmenter = Segmenter("m.bin")
            assert [word for word, _ in segmenter.tag(TEXT)] == segmenter.cut(TEXT)
    successes.check_fractions(tagging=0.2)


def test_pos_training_handles_mutated_corpus_and_counts(rng, successes):
    corpus = "河水/n 很/d 清/a\n[东湖/ns 学校/n]nt //w\n" * 3
    counts = invoke_text("bmes-tag --pos | hmm-count", corpus)
    for _ in range(ROUNDS):
        with successes.record_attempt("corpus"):
            write_file("in", mutate_text(rng, corpus))
            train("in", "m.bin", pos=True, order=1)
            assert Segmenter("m.bin").tag(TEXT)
        with successes.record_attempt("counts"):
            fit_and_check_model(make_random_source(rng, mutate_text(rng, counts)), 1)
            assert Segmenter("m.bin").tag(TEXT)
    successes.check_fractions(corpus=0.25, counts=0.1)


@pytest.mark.parametrize("format_name", ["dump", "export"])
def test_model_import_handles_mutated_text(rng, successes, format_name):
    text = run_text(
        f"head -1 corpus.txt | bmes-tag | hmm-count | hmm-fit | hmm-model {format_name}"
    )
    # An export lists 21,000 symbols in each state. With 100, more mutations hit the structure.
    text = "".join(",".join(line.split(",")[:100]) + "\n" for line in text.splitlines())
    for _ in range(ROUNDS):
        with successes.record_attempt("reading"):
            assert text_formats.read_model(make_random_source(rng, mutate_text(rng, text))).states
    successes.check_fractions(reading=0.05)


def test_evaluation_handles_mutated_text(rng, successes):
    vocabulary = Lexicon([wordlist.pack_words(CORPUS.split())])
    for _ in range(ROUNDS):
        evaluation = Evaluation(vocabulary)
        with successes.record_attempt("scoring"):
            sources = [make_random_source(rng, mutate_text(rng, CORPUS)) for _ in range(2)]
            list(evaluation.compare_files(*sources, show=True))
            assert 0 <= evaluation.compute_scores()["f1"] <= 1
    successes.check_fractions(scoring=0.1)


@pytest.mark.parametrize("model", ["small.bin", "first.bin"])
def test_search_confidence_and_terms_handle_mutated_text(rng, successes, model):
    segmenter = Segmenter(model, words=["水很", "a" * 255], splits=["图 书"], stopwords=["的"])
    for _ in range(ROUNDS // 3):
        text = mutate_text(rng, TEXT).decode(errors="ignore")
        assert all(word == text[start:end] for word, start, end in segmenter.search(text))
        assert [word for word, _ in segmenter.tag(text)] == segmenter.cut(text)
        assert len(segmenter.tag(text.split(" "))) == text.count(" ") + 1
        assert all(0 <= p <= 1 for *_, p in segmenter.confidence(text))
        assert all(word in text.replace("\n", " ") for word in segmenter.keywords(text))
        assert all(count > 0 for _, count in segmenter.terms(text, new=rng.random() < 0.5))
        write_file("in", text)
        format_name, field = rng.choice(["words", "tags", "json"]), rng.choice([None, 1])
        with successes.record_attempt("writing"):
            options = {"format": format_name, "field": field, "search": True, "confidence": True}
            options |= {"pos": rng.random() < 0.7, "only": rng.choice([None, "n,v,w"])}
            segmenter.cut_file("in", output := io.BytesIO(), **options)
            assert output.getvalue().count(b"\n") >= text.count("\n")
    successes.check_fractions(writing=0.8)


def test_hmm_inference_handles_mutated_sequences(rng, successes):
    hmm = Model.load("first.bin").read_hmm()
    decoder = Decoder(hmm, False, print)
    for _ in range(ROUNDS // 3):
        text = mutate_text(rng, TEXT[:600])
        for query in (
            decoder.format_marginals,
            decoder.format_tables,
            partial(decoder.format_best_paths, 3),
        ):
            with successes.record_attempt("queries"):
                assert b"nan" not in b"".join(
                    decoder.run_query(make_random_source(rng, text), query)
                )
        with successes.record_attempt("expectation"):
            counts = compute_expected_counts(hmm, [make_random_source(rng, text)], False, 1)
            fit_and_check_model(make_chunk_source("counts", counts), 1)
    successes.check_fractions(queries=0.6, expectation=0.6)
