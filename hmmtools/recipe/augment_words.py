"""Writes rare words and names in real contexts, as segmented fragments.

Usage: augment_words.py OPEN TAGGED RECENT

Most idioms, recent words and names are too rare for any text. So each replaces a word of the
same category in TAGGED, between that word's neighbors. RECENT is from find_recent_words.py.
"""

import random
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, islice, product
from pathlib import Path

from hmmtools.recipe.correct_labels import LETTER_NOUNS, WordJoiner, is_han
from hmmtools.recipe.entity_corpora import read_lines

PASSAGE_COUNT = 250_000  # that give contexts
CONTEXT_LENGTH = 2  # words on each side
MAX_CONTEXTS, MAX_CHARACTER_CONTEXTS = 5, 40  # for each tag of a word, or of a single character
# How often each word is written. These were tuned on the development sets.
IDIOM_REPEATS = 8
POTENTIAL_REPEATS = 48  # for a word such as 说不过去, whose parts are all common words
MIXED_SCRIPT_REPEATS = 96  # for a word such as T恤, since the model reads all letters as one
RECENT_WORD_REPEATS = 6
SUBJECT_COUNTS = {2: 250_000, 3: 100_000}  # names before a verb, by their length

Words = list[str]
Context = tuple[Words, Words]  # the words before and after
rng = random.Random(1)


class ContextIndex:
    """The words of a tagged text, with a few contexts of each."""

    def __init__(self, tagged_path: str) -> None:
        self.contexts: dict[str, dict[str, list[Context]]] = defaultdict(lambda: defaultdict(list))
        for line in islice(read_lines(tagged_path), PASSAGE_COUNT):
            tokens = [token.rpartition("/") for token in line.split()]
            words = [word for word, _, _ in tokens]
            for index, (word, _, tag) in enumerate(tokens):
                contexts = self.contexts[tag][word]
                if len(contexts) < (MAX_CONTEXTS if len(word) > 1 else MAX_CHARACTER_CONTEXTS):
                    before = words[max(index - CONTEXT_LENGTH, 0) : index]
                    contexts.append((before, words[index + 1 : index + 1 + CONTEXT_LENGTH]))

    def get_contexts(self, *tags: str) -> list[Context]:
        """Return the contexts of the words that have one of `tags` and several Han characters."""
        items = (item for tag in tags for item in self.contexts[tag].items())
        return [x for word, contexts in items if len(word) > 1 and is_han(word) for x in contexts]


def place_words(words: Iterable[str], contexts: list[Context]) -> Iterator[Words]:
    for word in words:
        before, after = rng.choice(contexts)
        yield [*before, word, *after]


def generate_expressions(index: ContextIndex, joiner: WordJoiner) -> Iterator[Words]:
    """Yield the types of word that correct_labels.py joins."""
    yield from place_words(IDIOM_REPEATS * sorted(joiner.idioms), index.get_contexts("i"))
    infixed = {word for word in joiner.dictionary if len(word) == 3 and word[1] in "不得"}
    potentials = joiner.potentials | {x for x in infixed if f"{x[0]}不{x[2]}" in infixed}
    yield from place_words(POTENTIAL_REPEATS * sorted(potentials), index.get_contexts("v"))
    mixed = joiner.mixed_script_words | set(map("".join, product(["A", "4S"], LETTER_NOUNS)))
    yield from place_words(MIXED_SCRIPT_REPEATS * sorted(mixed), index.get_contexts("n"))


def generate_subjects(index: ContextIndex, names: list[str]) -> Iterator[Words]:
    """Yield names before verbs. Without them, the model finds the name 张伟晒 in 张伟晒新居."""
    contexts = index.get_contexts("nr")
    predicates: list[Words] = []
    for verb, verb_contexts in index.contexts["v"].items():
        # A rare verb of one character is drawn nearly as often as a common one.
        count = MAX_CHARACTER_CONTEXTS + len(verb_contexts) if len(verb) == 1 else 1
        predicates += ([verb, *after] for _, after in rng.choices(verb_contexts, k=count))
    for length, count in SUBJECT_COUNTS.items():
        for name in rng.choices([name for name in names if len(name) == length], k=count):
            before = rng.choice([[], rng.choice(contexts)[0]])
            yield [*before, name, *rng.choice(predicates)]


def main() -> None:
    open_directory, tagged_path, recent_path = sys.argv[1:]
    index, joiner = ContextIndex(tagged_path), WordJoiner(f"{open_directory}/lexicon")
    names = list(read_lines(Path(open_directory, "gazetteers/person_chinese.txt")))
    recent_words = RECENT_WORD_REPEATS * list(read_lines(recent_path))
    for words in chain(
        generate_expressions(index, joiner),
        place_words(recent_words, index.get_contexts("n", "vn")),
        place_words(names, index.get_contexts("nr")),
        generate_subjects(index, names),
    ):
        print(*words)


if __name__ == "__main__":
    main()
