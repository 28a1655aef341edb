"""Writes the recent words that the teacher tends to split, such as new technical terms.

Usage: find_recent_words.py OPEN TAGS PASSAGES WORDS WEB

A recent word is a short title of Wikipedia that occurs in WORDS, the segmented PASSAGES, but hardly
in the older text WEB, and not mainly in the encyclopedia itself. So that no phrase is taken for
one, its parts must be content words, as the tagged text TAGS has them, unless the teacher often
leaves it whole. A title that no text has is taken if CC-CEDICT has it too.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import batched, compress, pairwise
from operator import not_

from hmmtools.recipe.correct_labels import read_headwords
from hmmtools.recipe.entity_corpora import read_lines

MAX_WORD_LENGTH = 3  # a longer title is a compound
MIN_COUNT = 2
MIN_GROWTH = 12  # the ratio of its count to that in the older text
ENCYCLOPEDIA_SOURCES = "wikipedia", "commonvoice_wiki", "cmrc", "drcd"  # prefixes of file names
MAX_ENCYCLOPEDIA_FRACTION = 0.3
MIN_WHOLE_FRACTION = 0.15
CONTENT_TAGS = {"n", "v", "vn", "a", "an", "ad", "b"}


def count_titles(text: Iterable[str], titles: set[str]) -> Counter[tuple[str, ...]]:
    """Count the titles in a segmented text by their parts, of which there may be one or two."""
    counts: Counter[tuple[str, ...]] = Counter()
    for lines in batched(text, 10_000, strict=False):
        words = " 。 ".join(lines).split()
        counts.update(zip(filter(titles.__contains__, words)))
        counts.update(pair for pair in pairwise(words) if pair[0] + pair[1] in titles)
    return counts


def sum_by_title(counts: Counter[tuple[str, ...]]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for parts, count in counts.items():
        totals["".join(parts)] += count
    return totals


def find_non_content_words(tags_path: str) -> set[str]:
    balances: dict[str, int] = defaultdict(int)
    for line in read_lines(tags_path):
        for word, _, tag in (token.rpartition("/") for token in line.split()):
            balances[word] += 1 if tag in CONTENT_TAGS else -1
    return {word for word, balance in balances.items() if balance < 0}


def main() -> None:
    open_directory, tags_path, passages_path, words_path, web_path = sys.argv[1:]
    titles = read_headwords(f"{open_directory}/gazetteers", "zhwiki_titles")
    titles = {title for title in titles if 1 < len(title) <= MAX_WORD_LENGTH}
    is_encyclopedia = [line.startswith(ENCYCLOPEDIA_SOURCES) for line in read_lines(passages_path)]
    encyclopedia_counts, other_counts = (
        count_titles(compress(read_lines(words_path), selectors), titles)
        for selectors in (is_encyclopedia, map(not_, is_encyclopedia))
    )
    counts, non_content_words = (
        encyclopedia_counts + other_counts,
        find_non_content_words(tags_path),
    )
    totals, encyclopedia_totals = sum_by_title(counts), sum_by_title(encyclopedia_counts)
    old_totals = sum_by_title(count_titles(read_lines(web_path), titles))
    headwords = read_headwords(f"{open_directory}/lexicon", "cedict_hans")
    recent_words = {x for x in titles & headwords if totals[x] + old_totals[x] < MIN_COUNT}
    for parts in counts:
        title = "".join(parts)
        is_recent = totals[title] >= max(MIN_COUNT, MIN_GROWTH * old_totals[title])
        is_recent &= encyclopedia_totals[title] <= MAX_ENCYCLOPEDIA_FRACTION * totals[title]
        if len(parts) == 2 and is_recent:
            is_often_whole = counts[title,] > MIN_WHOLE_FRACTION * totals[title]
            if is_often_whole or non_content_words.isdisjoint(parts):
                recent_words.add(title)
    print(*sorted(recent_words), sep="\n")


if __name__ == "__main__":
    main()
