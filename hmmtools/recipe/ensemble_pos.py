"""Combines the part-of-speech tags that LAC and spaCy gave, and writes word/TAG.

Usage: ensemble_pos.py LEXICONS WORDS LAC SPACY

WORDS, LAC and SPACY have the same lines, as has the output; a line whose text LAC changed is left
empty. LAC uses jieba's tag set, but segments into its own, longer words. spaCy tags the words of
WORDS, but with the Chinese Treebank's tag set, and takes most unknown words for proper nouns.
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from hmmtools.model.character_tables import load_variants
from hmmtools.recipe.correct_labels import read_headwords
from hmmtools.recipe.entity_corpora import ENTITY_TYPES, read_lines

TAGS = "a ad an b c d e eng f i k m n nr ns nt nz o p q r s t u v vd vn w x y".split()
LAC_TAG_MAP = {"PER": "nr", "LOC": "ns", "ORG": "nt", "TIME": "t", "nw": "nz", "xc": "y"}
CLOSED_CLASS_TAGS = {
    "M": "q",
    "CD": "m",
    "OD": "m",
    "DT": "r",
    "PN": "r",
    "LC": "f",
    "NT": "t",
    "AD": "d",
    **dict.fromkeys(["AS", "DEC", "DEG", "DER", "DEV", "MSP", "ETC"], "u"),
    **dict.fromkeys(["P", "BA", "SB", "LB"], "p"),
    "CC": "c",
    "CS": "c",
    "VC": "v",
    "VE": "v",
    "SP": "y",
    "IJ": "e",
    "ON": "o",
}
# Where spaCy is right and LAC is not. Tuned on the ninth tenth of People's Daily, and on GSDSimp's
# development set.
SPACY_OVERRIDES = {
    **{("v", treebank): CLOSED_CLASS_TAGS[treebank] for treebank in ("CC", "MSP")},
    **{("a", treebank): CLOSED_CLASS_TAGS[treebank] for treebank in ("CD", "DT")},
    **{("y", treebank): CLOSED_CLASS_TAGS[treebank] for treebank in ("IJ", "ON")},
    **{(tag, treebank): "v" for tag in ("vn", "d") for treebank in ("VV", "VC", "VE")},
}
TIME_UNITS = set("年 月 日 天 周 岁 小时 分钟 秒 世纪".split())
SELF_REFERENCES = set("本报 本刊 本台 本法 本文 本书 本片 本案 本院 本国 本省 本市 本部".split())
PROPER_NOUN_TAGS = {*ENTITY_TYPES, "nz"}

is_number = re.compile(r"[-\d.,:/%％·∶]*\d[%‰]?|[〇○]+").fullmatch


class Votes(NamedTuple):
    """The teachers' labels for one occurrence of a word."""

    word: str
    overlap: str  # LAC's word is the "same", or ours is "inside" it or reaches "over" its start
    lac: str  # the tag of LAC's word that holds our word's last character, except a particle
    treebank: str

    def is_unknown_to_spacy(self) -> bool:
        """Return whether spaCy probably does not know the word.

        It tags unknown words as proper nouns, and knows no word that ends in a particle.
        """
        return self.treebank == "NR" or (len(self.word) > 1 and self.word[-1] in "的地")


def read_votes(words_path: str, lac_path: str, spacy_path: str) -> Iterator[list[Votes]]:
    """Yield the votes for the words of each line."""
    simplified = load_variants()
    files = zip(read_lines(words_path), read_lines(lac_path), read_lines(spacy_path), strict=True)
    for line, lac, spacy in files:
        spans: list[tuple[int, int, str]] = []  # LAC's word for each character
        for word, _, tag in (token.rpartition("/") for token in lac.split()):
            spans += [(len(spans), len(spans) + len(word), LAC_TAG_MAP.get(tag, tag))] * len(word)
        words, votes = line.translate(simplified).split(), []
        if len(spans) == sum(map(len, words)):
            ends = accumulate(map(len, words))
            for word, end, annotation in zip(words, ends, spacy.split(), strict=True):
                start, (first, last, tag) = end - len(word), spans[end - 1]
                overlap = "same" if (first, last) == (start, end) else "inside"
                if first > start:
                    overlap, tag = "over", spans[first - 1][2] if tag == "u" else tag
                votes.append(Votes(word, overlap, tag, annotation.split(":")[0]))
        yield votes


def get_non_han_tag(word: str) -> str | None:
    """Return the tag of a word without Han characters, or None for any other word."""
    if re.search("[\u3400-\u9fff]", word):
        return None
    other = "x" if any(map(str.isalnum, word)) else "w"
    return "m" if is_number(word) else "eng" if re.search("[A-Za-z]", word) else other


class TagEnsemble:
    """Entities take precedence; then LAC decides where it has the same word, or else spaCy."""

    def __init__(self, counts: Counter[Votes], idioms: set[str], dictionary: set[str]) -> None:
        self.idioms, self.dictionary = idioms, dictionary
        # These three count only the words that LAC segments in the same way.
        self.lac_tag_counts: Counter[str] = Counter()
        self.lac_for_word: dict[str, Counter[str]] = defaultdict(Counter)
        self.lac_for_treebank: dict[str, Counter[str]] = defaultdict(Counter)
        self.spacy_for_word: dict[str, Counter[str]] = defaultdict(Counter)
        self.entities_for_word: dict[str, Counter[str]] = defaultdict(Counter)
        for votes, count in counts.items():
            self.spacy_for_word[votes.word][votes.treebank] += count
            if votes.overlap == "same" and votes.lac in ENTITY_TYPES:
                self.entities_for_word[votes.word][votes.lac] += count
            if votes.overlap == "same" and votes.lac not in ("w", *ENTITY_TYPES):
                self.lac_tag_counts[votes.lac] += count
                self.lac_for_word[votes.word][votes.lac] += count
                self.lac_for_treebank[votes.treebank][votes.lac] += count

    def get_spacy_fraction(self, word: str, treebank: str) -> float:
        """Return the fraction of the occurrences of `word` that spaCy tagged as `treebank`."""
        return self.spacy_for_word[word][treebank] / self.spacy_for_word[word].total()

    def choose_tag(self, votes: Votes) -> str:
        word = votes.word
        if tag := get_non_han_tag(word):
            return tag
        if word == "们":  # which LAC joins to its noun
            return "k"
        if word in self.idioms:
            return "a" if votes.treebank == "VA" else "i"
        if word in TIME_UNITS and (votes.treebank in ("M", "NT") or votes.lac == "t"):
            return "t"
        has_lac_tag = votes.overlap == "same" and votes.lac not in ("w", *ENTITY_TYPES)
        if entity_type := self.choose_entity_type(votes):
            return entity_type
        return self.correct_tag(votes, votes.lac if has_lac_tag else self.infer_tag(votes))

    def choose_entity_type(self, votes: Votes) -> str | None:
        """Return the word's entity type, judged by this occurrence and all others, or None."""
        type_counts, is_proper_noun = self.entities_for_word[votes.word], votes.treebank == "NR"
        is_mostly_entity = type_counts.total() > self.lac_for_word[votes.word].total()
        if is_mostly_entity and (is_proper_noun or votes.lac in ENTITY_TYPES):
            top_type, count = type_counts.most_common(1)[0]
            return top_type if count > 2 * type_counts[votes.lac] else votes.lac
        is_whole_name = votes.lac == "nr" or (votes.lac == "ns" and votes.overlap == "over")
        return votes.lac if is_whole_name and is_proper_noun else None

    def infer_tag(self, votes: Votes) -> str:
        """Return the tag of a word that LAC does not have, mainly from spaCy's tag."""
        word_counts = self.lac_for_word[votes.word]
        if votes.treebank == "NR" and votes.lac in PROPER_NOUN_TAGS and not word_counts:
            return "nz"
        if (
            votes.is_unknown_to_spacy()
            and votes.overlap == "over"
            and votes.lac in ("a", "ad", "d", "v")
        ):
            is_set_phrase = (
                votes.lac == "v" and votes.word[-1] in "的地"
            )  # which is no longer a verb
            return "d" if is_set_phrase else votes.lac
        if votes.overlap == "inside" and votes.lac == "m":  # a part of an amount
            if votes.treebank == "MSP" or votes.word == "余":
                return "q" if votes.treebank == "MSP" else "m"
        if votes.treebank == "M" and votes.lac == "t":  # the 号 of a date
            return "t"
        if votes.treebank in CLOSED_CLASS_TAGS:
            return CLOSED_CLASS_TAGS[votes.treebank]
        treebank_counts, total = self.lac_for_treebank[votes.treebank], self.lac_tag_counts.total()
        scores = {
            t: (word_counts[t] + n / total) * (treebank_counts[t] + 1) / n
            for t, n in self.lac_tag_counts.items()
        }
        return max(scores, key=scores.__getitem__)  # naive Bayes

    def correct_tag(self, votes: Votes, tag: str) -> str:
        """Return `tag`, corrected for the known errors of LAC."""
        word, count = votes.word, self.spacy_for_word[votes.word].total()
        is_common = word in self.dictionary or count < 3
        if tag == "nz" and (self.get_spacy_fraction(word, "NR") < 0.5 or is_common):
            return "n"
        is_demonstrative = len(word) == 2 and (word[0] in "这那哪该各" or word in SELF_REFERENCES)
        if tag in ("a", "n", "u") and is_demonstrative:
            return "r"
        is_attributive_only = (
            self.get_spacy_fraction(word, "JJ") > 0.6 and self.get_spacy_fraction(word, "VA") < 0.01
        )  # 最佳
        if tag == "a" and count > 20 and is_attributive_only:
            return "b"
        return (
            tag if votes.is_unknown_to_spacy() else SPACY_OVERRIDES.get((tag, votes.treebank), tag)
        )


def main() -> None:
    lexicons, *sources = sys.argv[1:]
    idioms = {word for word in read_headwords(lexicons, "thuocl_idioms") if len(word) > 3}
    counts = Counter(votes for sentence in read_votes(*sources) for votes in sentence)
    ensemble = TagEnsemble(counts, idioms, read_headwords(lexicons, "cedict_hans"))
    tokens = {votes: f"{votes.word}/{ensemble.choose_tag(votes)}" for votes in counts}
    for sentence in read_votes(*sources):
        print(*map(tokens.__getitem__, sentence))


if __name__ == "__main__":
    main()
