"""Corrects the categories of word that wapic and the teacher segment badly.

Usage: correct_labels.py LEXICONS [RECENT] < SENTENCES

LEXICONS is the directory of word lists. Idioms, fixed expressions, words that mix Latin letters
with Han, and the words in the file RECENT are joined. The unit after a number is split from what
follows it.
"""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

# Nouns that take a letter as their name, as in A型, U盘 and 4S店.
LETTER_NOUNS = "股店型级級恤盘盤光线線站超区區座"

is_han = re.compile("[\u4e00-\u9fff]+").fullmatch
is_mixed_script = re.compile("[A-Za-z]{1,3}[\u4e00-\u9fff]|[\u4e00-\u9fff]{2}[A-Z]{1,2}").fullmatch
is_letter_prefix = re.compile("[0-9]?[A-Z]").fullmatch


# After a number, 万 and 亿 belong to it, and 年, 月 and 日 are words, with a few exceptions.
MAGNITUDE = re.compile(r"(?<=\d) ?([万萬] ?[亿億]|[万萬亿億]) ?")
SPELLED_MAGNITUDE = re.compile("(?<=[一二三四五六七八九十百千两]) (?=[万萬亿億] )")
DATE_UNIT = re.compile(r"(?<=\d )(年(?![代度级級])|月(?!份)|日(?![元圆圓]))(?=\S)")
# wapic splits at digits first, and may then join the 第 or 多 of a number to its other neighbor.
BESIDE_DIGITS = re.compile(r"(?<=\S)(?=第 \d)|(?<=\d [多余餘])(?=[^\s万萬亿億] )")


def split_units(line: str) -> str:
    line = BESIDE_DIGITS.sub(" ", SPELLED_MAGNITUDE.sub("", line))
    return DATE_UNIT.sub(r"\1 ", MAGNITUDE.sub(lambda match: match[1].replace(" ", "") + " ", line))


def read_headwords(directory: str, name: str) -> set[str]:
    lines = Path(directory, name + ".txt").read_text("utf-8").splitlines()
    return {line.split("\t")[0] for line in lines}


class WordJoiner:
    def __init__(self, directory: str, recent_words: Iterable[str] = ()) -> None:
        self.dictionary = read_headwords(directory, "cedict_hans")
        input_method_words = read_headwords(directory, "rime_pinyin_simp")
        titles = read_headwords(directory, "zhwiktionary_titles")
        self.idioms = {word for word in read_headwords(directory, "thuocl_idioms") if len(word) > 3}
        self.mixed_script_words = set(filter(is_mixed_script, self.dictionary))
        attested = set(filter(is_han, self.dictionary & (input_method_words | titles)))
        known_words = self.dictionary | input_method_words
        # An attested word of four characters is an idiom unless it is a compound of known words.
        for word in (word for word in attested if len(word) == 4):
            has_long_part = not known_words.isdisjoint({word[:3], word[1:]})
            if not has_long_part and not known_words.issuperset({word[:2], word[2:]}):
                self.idioms.add(word)
        # Potential complements: a verb with 不 or 得 and a result, such as 说不过去.
        self.potentials = {
            word
            for word in attested
            if len(word) == 4 and word[1] in "不得" and f"{word[0]}不{word[2:]}" in attested
        }
        self.selected_words = {
            *self.idioms,
            *self.potentials,
            *self.mixed_script_words,
            *recent_words,
        }
        self.prefixes = {word[:end] for word in self.selected_words for end in range(1, len(word))}

    def join_words(self, words: list[str]) -> list[str]:
        """Return `words` with each longest run that spells a selected word joined."""
        result: list[str] = []
        index = 0
        while index < len(words):
            noun = words[index + 1] if index + 1 < len(words) else " "
            if noun[0] in LETTER_NOUNS and is_letter_prefix(words[index]):
                if len(noun) == 1 or noun not in self.dictionary:
                    words[index : index + 2] = filter(None, [words[index] + noun[0], noun[1:]])
            run, stop, length = words[index], index + 1, 1
            while run in self.prefixes and stop < len(words):
                run, stop = run + words[stop], stop + 1
                length = stop - index if run in self.selected_words else length
            result.append("".join(words[index : index + length]))
            index += length
        return result


def main() -> None:
    recent_words = (x for path in sys.argv[2:] for x in Path(path).read_text("utf-8").split())
    joiner = WordJoiner(sys.argv[1], recent_words)
    for line in sys.stdin:
        print(split_units(" ".join(joiner.join_words(line.split()))).rstrip())


if __name__ == "__main__":
    main()
