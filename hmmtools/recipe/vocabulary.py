"""Writes the general vocabulary of hmm-terms.

Usage: vocabulary.py HEADWORDS TERMS PASSAGES WORDS

WORDS has the segmented PASSAGES, which name the text that each is from.
A word's frequency is the mean of its relative frequencies in the texts, omitting the text in which
it is most frequent, so that no single domain's terms count as general. A headword is general even
if unseen. The remaining capacity goes to phrases: the TERMS, and the word bigrams in the most
texts.
"""

import math
import sys
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

from hmmtools.model.character_tables import get_matching_folds, load_variants
from hmmtools.recipe.correct_labels import is_han
from hmmtools.recipe.entity_corpora import read_lines
from hmmtools.terms.vocabulary import pack_vocabulary

SLOT_COUNT = 600_000  # of four bytes each
LOAD_FACTOR = 0.75
MAX_WORD_COUNT = 183_750
FUNCTION_WORD_COUNT = 60  # the most frequent words; no phrase starts or ends with one
MIN_TEXT_COUNT = 3  # that must repeat a general word, unless it is a headword
MAX_PASSAGE_COUNT = 30_000
# These are too common in English to be keywords, though the texts have little English.
ENGLISH_STOP_WORDS = """
a about after all also an and any are as at be because been but by can could did do does for from
had has have he her his how i if in into is it its just may me more my no not of on one only or our
out she should so some such than that the their them then there these they this those to up us use
used very was we were what when where which while who why will with would you your
""".split()
ENGLISH_SURPRISAL = 6  # nats


def read_texts(passages_path: str, words_path: str) -> list[str]:
    """Return up to MAX_PASSAGE_COUNT segmented passages of each text."""
    texts: dict[str, list[str]] = defaultdict(list)
    for passage, words in zip(read_lines(passages_path), read_lines(words_path), strict=True):
        texts[passage.partition("\t")[0]].append(words)
    return ["\n".join(lines[:MAX_PASSAGE_COUNT]) for lines in texts.values()]


def find_repeated_bigrams(texts: list[str], function_words: set[str]) -> list[str]:
    """Return the repeated word bigrams, by descending document frequency and then count.

    One that is more often a single word is no phrase.
    """
    text_counts, counts, word_counts = Counter[str](), Counter[str](), Counter[str]()
    for text in texts:
        words = (word for line in text.splitlines() for word in [*line.split(), "。"])
        bigrams = Counter(a + b for a, b in pairwise(words) if function_words.isdisjoint((a, b)))
        text_counts.update(bigrams.keys())
        counts.update(bigrams)
        word_counts.update(text.split())
    repeated = [
        bigram
        for bigram, count in counts.items()
        if count > max(1, word_counts[bigram]) and is_han(bigram)
    ]
    return sorted(repeated, key=lambda bigram: (-text_counts[bigram], -counts[bigram], bigram))


def main() -> None:
    headwords, terms = (Path(path).read_text("utf-8") for path in sys.argv[1:3])
    simplified = load_variants()
    texts = [text.translate(simplified).lower() for text in read_texts(*sys.argv[3:])]
    frequencies: dict[str, list[float]] = defaultdict(list)
    text_counts: Counter[str] = Counter()
    for text in texts:
        counts = Counter(text.split())
        total = counts.total()
        for word, count in counts.items():
            frequencies[word].append(count / total)
            text_counts[word] += count > 1
    general = set(headwords.translate(simplified).lower().split())
    general |= {
        word for word in frequencies if text_counts[word] >= MIN_TEXT_COUNT and word.isalpha()
    }
    surprisals = {
        word: -math.log(math.fsum(sorted(frequencies[word])[:-1]) / len(texts) + 1e-9)
        for word in general
    }
    surprisals |= dict.fromkeys(ENGLISH_STOP_WORDS, ENGLISH_SURPRISAL)
    words = sorted(surprisals, key=lambda word: (surprisals[word], word))[:MAX_WORD_COUNT]
    entries: dict[str, float | None] = {word: surprisals[word] for word in words}
    term_list = [line.split("\t")[0] for line in terms.translate(simplified).lower().splitlines()]
    for phrase in [*term_list, *find_repeated_bigrams(texts, set(words[:FUNCTION_WORD_COUNT]))]:
        if len(entries) < LOAD_FACTOR * SLOT_COUNT:
            entries.setdefault(phrase, None)
    table = pack_vocabulary(entries, SLOT_COUNT, get_matching_folds())
    sys.stdout.buffer.write(table)


if __name__ == "__main__":
    main()
