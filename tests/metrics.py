"""Metrics that hmm-eval does not compute, for the accuracy tests and the benchmark."""

import json
import re
from functools import cache, lru_cache
from itertools import accumulate, pairwise
from pathlib import Path

is_han = re.compile("[\u4e00-\u9fff]+").fullmatch

COARSE_CLASSES = {  # the tags of jieba, People's Daily and Universal Dependencies
    "name": "nr ns nt nz nw nrt nrfg PROPN",
    "noun": "n vn an s t f j k Ng Tg ng tg NOUN",
    "verb": "v vi vq l i Vg vg VERB AUX",
    "adjective": "a b z Ag ag ADJ",
    "adverb": "d ad vd df Dg dg ADV",
    "quantity": "m q mq Mg NUM",
    "pronoun": "r rr rz Rg PRON DET",
}
CLASS_BY_TAG = {tag: name for name, tags in COARSE_CLASSES.items() for tag in tags.split()}
CLUENER_TAGS = {
    "name": "nr",
    **dict.fromkeys(["address", "scene"], "ns"),
    **dict.fromkeys(["company", "government", "organization"], "nt"),
}
ENTITY_TAGS = {"PER": "nr", "LOC": "ns", "GPE": "ns", "ORG": "nt"}


def read_sentences(path):
    """Return the words of each non-blank line of a segmented file."""
    lines = Path(path).read_text("utf-8-sig").splitlines()
    return [words for words in map(str.split, lines) if words]


def read_tagged_sentences(path):
    """Return a list of (word, tag) for each sentence of a word/TAG or CoNLL-U file."""
    if str(path).endswith(".conllu"):
        blocks = Path(path).read_text("utf-8").split("\n\n")
        sentences = (re.findall(r"(?m)^\d+\t(\S+)\t.*?\t(\w+)", block) for block in blocks)
        return list(filter(None, sentences))
    return [[tuple(token.rsplit("/", 1)) for token in tokens] for tokens in read_sentences(path)]


def read_entity_sentences(path):
    """Return (text, {(start, end, tag)}) for each sentence of a BIO file, without NOM mentions."""
    sentences = []
    for block in re.split(r"\n\s*\n", Path(path).read_text("utf-8")):
        text, entities = "", []
        for row in map(str.split, block.split("\n")):
            if len(row) < 2 or (row[0] == "#" and "=" in row):
                continue
            word, label = row[1:3] if str(path).endswith(".iob2") else (row[0][0], row[-1])
            if tag := ENTITY_TAGS.get(label[2:].removesuffix(".NAM")):
                start = len(text)
                if label[0] == "I" and entities and entities[-1][1:] == (start, tag):
                    start = entities.pop()[0]
                entities.append((start, len(text + word), tag))
            text += word
        if text:
            sentences.append((text, set(entities)))
    return sentences


def read_entity_records(path):
    """Like read_entity_sentences, for JSON Lines of CMNER or CLUENER."""
    tags = ENTITY_TAGS | CLUENER_TAGS
    return [
        (
            x["text"],
            {(start, end, tags[name]) for start, end, name in x["entities"] if name in tags},
        )
        for x in map(json.loads, Path(path).read_text("utf-8").split("\n")[:-1])
    ]


def load_entity_test_set(path):
    return (
        read_entity_records(path) if str(path).endswith(".jsonl") else read_entity_sentences(path)
    )


def get_test_split(sentences):
    """Return the last tenth of `sentences`."""
    return sentences[len(sentences) * 9 // 10 :]


def compute_spans(words):
    return list(pairwise(accumulate(map(len, words), initial=0)))


def compute_set_f1(pairs):
    """Return the micro-averaged F1 of a list of (expected set, actual set)."""
    return 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)


@lru_cache(1 << 14)  # similar models segment most sentences identically
def count_matching_words(gold_words, output_words):
    return len(set(compute_spans(gold_words)).intersection(compute_spans(output_words)))


def make_word_f1_scorer(gold):
    """Return a function that computes the F1 of a function `cut` on the sentences `gold`."""
    gold = list(map(tuple, gold))
    texts, gold_count = list(map("".join, gold)), sum(map(len, gold))

    def compute_f1(cut):
        output = list(map(tuple, map(cut, texts)))
        match_count = sum(map(count_matching_words, gold, output, strict=True))
        return 2 * match_count / (gold_count + sum(map(len, output)))

    return compute_f1


def compute_word_f1(gold, cut):
    return make_word_f1_scorer(gold)(cut)


def count_crossing_spans(gold_words, spans):
    """Count the spans that contain a gold boundary and start or end inside a gold word."""
    boundaries = set(accumulate(map(len, gold_words), initial=0))
    return sum(
        not {start, end} <= boundaries and not boundaries.isdisjoint(range(start + 1, end))
        for start, end in spans
    )


def compute_crossing_rate(gold, cut):
    """Return the number of crossing words per 1,000 gold words, as hmm-eval does."""
    count = sum(count_crossing_spans(words, compute_spans(cut("".join(words)))) for words in gold)
    return 1000 * count / sum(map(len, gold))


def compute_search_errors(gold, search, cut):
    """Return the percentage of missed gold words, and crossing tokens per 1,000 gold words.

    Each gold word of two or more Han characters is a query. It is missed unless each word of
    `cut(query)` is a token of `search` at the same offset.
    """
    get_query_spans = cache(lambda word: compute_spans(cut(word)))
    miss_count = query_count = crossing_count = 0
    for words in gold:
        tokens = {(start, end) for _, start, end in search("".join(words))}
        crossing_count += count_crossing_spans(words, tokens)
        for word, (start, _) in zip(words, compute_spans(words), strict=True):
            if len(word) > 1 and is_han(word):
                query_count += 1
                miss_count += any(
                    (start + a, start + b) not in tokens for a, b in get_query_spans(word)
                )
    return 100 * miss_count / query_count, 1000 * crossing_count / sum(map(len, gold))


def compute_calibration(gold, confidence):
    """Return the AUROC of the word probabilities, and their calibration error over ten bins."""
    counts_by_probability, bin_errors, word_count = {}, [0] * 10, 0
    for words in gold:
        gold_spans = set(compute_spans(words))
        for _, start, end, probability in confidence("".join(words)):
            is_correct = (start, end) in gold_spans
            counts_by_probability.setdefault(probability, [0, 0])[is_correct] += 1
            bin_errors[min(int(10 * probability), 9)] += probability - is_correct
            word_count += 1
    error_total = concordant_pairs = 0
    for _, (error_count, correct_count) in sorted(counts_by_probability.items()):
        concordant_pairs += correct_count * (error_total + error_count / 2)
        error_total += error_count
    auroc = concordant_pairs / error_total / (word_count - error_total)
    return auroc, sum(map(abs, bin_errors)) / word_count


def compute_term_recall(gold, terms, spans):
    """Return the fraction of the gold occurrences of `terms` that `spans` outputs as one word."""
    hits = []
    for words in gold:
        if not terms.isdisjoint(words):
            output_spans = {(start, end) for _, start, end in spans("".join(words))}
            gold_spans = zip(words, compute_spans(words), strict=True)
            hits += [span in output_spans for word, span in gold_spans if word in terms]
    return sum(hits) / len(hits)


def compute_idiom_recall(path, cut):
    """Return the fraction of the first 3,000 idioms in `path` that are one word in a sentence."""
    idioms = [words[0] for words in read_sentences(path)[:3000]]
    return sum(idiom in cut(f"他说这真是{idiom}的事情。") for idiom in idioms) / len(idioms)


def find_oov_words(gold, vocabulary_path):
    """Return the gold words of two or more characters that are not in the vocabulary."""
    vocabulary = set(Path(vocabulary_path).read_text("utf-8-sig").split())
    return {word for words in gold for word in words if len(word) > 1} - vocabulary


def add_new_words(gold, segmenter):
    """Return a copy of `segmenter` with the new words that it detects in the text of `gold`."""
    new_words = segmenter.terms(map("".join, gold), 2000, new=True)
    return segmenter.with_words(word for word, _ in new_words)


def compute_new_word_precision(gold, segmenter):
    """Return how many new words of the text of `gold` are gold words, and their total count."""
    new_words = dict(segmenter.terms(map("".join, gold), 2000, new=True))
    return len(new_words.keys() & {word for words in gold for word in words}), len(new_words)


def align_character_tags(gold, tag_text):
    """Yield (gold tag, output tag) for each Han character. `tag_text` receives unsegmented text."""
    for pairs in gold:
        text = "".join(word for word, _ in pairs)
        gold_tags = (tag for word, tag in pairs for _ in word)
        output_tags = (tag for word, tag in tag_text(text) for _ in word)
        for character, expected, actual in zip(text, gold_tags, output_tags, strict=True):
            if is_han(character):
                yield expected, actual


def compute_class_accuracy(tag_pairs):
    """Return the accuracy over eight classes: COARSE_CLASSES, and one for all other tags."""
    return sum(CLASS_BY_TAG.get(a) == CLASS_BY_TAG.get(b) for a, b in tag_pairs) / len(tag_pairs)


def compute_tag_f1(tag_pairs, tag):
    match_count = sum(a == b == tag for a, b in tag_pairs)
    return 2 * match_count / sum((a == tag) + (b == tag) for a, b in tag_pairs)


def compute_tag_accuracy(gold, tag_words):
    """Return the fraction of correct tags when `tag_words` receives the gold words."""
    hits = [
        expected == actual
        for pairs in gold
        for expected, actual in zip(pairs, tag_words([word for word, _ in pairs]), strict=True)
    ]
    return sum(hits) / len(hits)


def compute_entity_f1(gold, find_entities):
    """Return the entity F1; a match has the correct start, end and tag."""
    return compute_set_f1(
        [(expected, {entity[1:] for entity in find_entities(text)}) for text, expected in gold]
    )


def compute_keyword_f1(path, find_keywords, split=slice(500, None)):
    """Return the F1 against the authors' keywords. The default `split` is the held-out half."""
    rows = [line.split("\t") for line in Path(path).read_text("utf-8").splitlines()][split]
    return compute_set_f1(
        [(set(expected.split("_")), set(find_keywords(text))) for text, expected in rows]
    )


def compute_keyword_error_rates(gold, find_keywords):
    """Return the fraction of non-content keywords, and of those nested in another of their line.

    A keyword is non-content if a character of its first occurrence has a gold tag that is not a
    name, a noun, a verb or an adjective.
    """
    is_non_content, is_nested = [], []
    for pairs in gold:
        text = "".join(word for word, _ in pairs)
        tags = [tag for word, tag in pairs for _ in word]
        keywords = find_keywords(text)
        for term in keywords:
            classes = {CLASS_BY_TAG.get(tag) for tag in tags[text.index(term) :][: len(term)]}
            is_non_content.append(not classes <= {"name", "noun", "verb", "adjective"})
            is_nested.append(sum(term in other for other in keywords) > 1)
    return sum(is_non_content) / len(is_non_content), sum(is_nested) / len(is_nested)
