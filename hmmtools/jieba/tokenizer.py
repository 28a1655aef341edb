"""jieba's Tokenizer: a mutable wrapper that replaces its immutable Segmenter at each change."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO, SupportsIndex

from hmmtools.io import files
from hmmtools.io.files import Path
from hmmtools.io.text_reader import make_chunk_source, make_line_source
from hmmtools.jieba import unsupported
from hmmtools.jieba._compat import Text, strdecode
from hmmtools.jieba._punctuation import split_punctuation_runs
from hmmtools.segmentation.options import pack_user_words
from hmmtools.segmenter import Segmenter
lazy from hmmtools.formats import wordlist

Token = tuple[str, int, int]

# Guards all changes. It is acquired around a fork, or the child could inherit it locked.
_LOCK = threading.RLock()
os.register_at_fork(
    before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release
)


def _remove_duplicates[T](items: list[T]) -> list[T]:
    """Keep the last occurrence of each item, since later entries override earlier ones."""
    return list(dict.fromkeys(reversed(items)))[::-1]


class Counts:
    """The frequencies that the user gave. Dictionaries are parsed for them on the first lookup.

    The attribute names are stored in pickles.
    """

    def __init__(self) -> None:
        self._known: dict[str, int] = {}
        self._unread: list[tuple[str, bytes | int]] = []  # (file name, content) or (word, count)

    def add(self, name: str, value: bytes | int) -> None:
        self._unread.append((name, value))

    def merge(self, other: Counts) -> None:
        self._unread = _remove_duplicates([*self._unread, *other._known.items(), *other._unread])

    def get(self, word: str) -> int | None:
        for name, value in self._unread:
            if isinstance(value, int):
                self._known[name] = value
                continue
            source = make_chunk_source(name, [value])
            for entry in filter(None, wordlist.map_entries(source, lambda entry: entry)):
                number = entry.number or ""
                self._known[entry.word] = int(number) if number.isdecimal() else 1
        self._unread.clear()
        return self._known.get(word)


class Tokenizer:
    """The counterpart of jieba.Tokenizer. The argument HMM is ignored: the model always runs.

    The instance attribute names are stored in pickles.
    """

    lock = _LOCK
    tmp_dir = cache_file = None  # hmmtools writes no cache
    FREQ = unsupported.UnsupportedAttribute(unsupported.FREQUENCIES_HINT)
    total = unsupported.UnsupportedAttribute(unsupported.FREQUENCIES_HINT)
    user_word_tag_tab = unsupported.UnsupportedAttribute(unsupported.TAGS_HINT)
    gen_pfdict = staticmethod(
        unsupported.make_unsupported_function("gen_pfdict", unsupported.FREQUENCIES_HINT)
    )
    calc = unsupported.make_unsupported_function("calc", unsupported.ROUTES_HINT)
    get_DAG = unsupported.make_unsupported_function("get_DAG", unsupported.ROUTES_HINT)

    def __init__(self, dictionary: Path | None = None) -> None:
        self.dictionary = dictionary and os.path.abspath(dictionary)
        self._reset()

    def _reset(self) -> None:
        self._segmenter: Segmenter | None = None
        self._named: tuple[Segmenter, Segmenter] | None = None  # without and with `names`
        self._counts = Counts()

    def __repr__(self) -> str:
        return f"<Tokenizer dictionary={self.dictionary!r}>"

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[object, ...]:
        with _LOCK:
            return type(self), (), vars(self) | {"_named": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if vars(self).pop("_splits", None):  # version 0.5 stored them apart from the entries
            options = self.segmenter._segmenter_state.options
            merged = options._replace(entries=options.entries + options.splits, splits=())
            self._segmenter = self.segmenter._with_options(merged)

    @property
    def initialized(self) -> bool:
        return self._segmenter is not None

    @initialized.setter
    def initialized(self, value: bool) -> None:
        """As in jieba, False discards the added words, and the dictionary is read again."""
        with _LOCK:
            if value:
                self.initialize()
            else:
                self._reset()

    @property
    def segmenter(self) -> Segmenter:
        """The current Segmenter. As in jieba, a main dictionary is read on first use.

        Its tags are ignored: it has one for each word, and the tagger does better from context.
        """
        with _LOCK:
            if self._segmenter is None and self.dictionary:
                self._segmenter = self._load_dictionary(Segmenter(), self.dictionary, tags=False)
            self._segmenter = self._segmenter or Segmenter()
            return self._segmenter

    @property
    def with_names(self) -> Segmenter:
        """The segmenter with `names`, since jieba's tags and keywords have whole entities."""
        segmenter, cached = self._segmenter or self.segmenter, self._named
        if not cached or cached[0] is not segmenter:
            state = segmenter._segmenter_state.with_entities()
            cached = self._named = segmenter, segmenter._copy_with_state(state)
        return cached[1]

    def _load_dictionary(
        self, segmenter: Segmenter, source: Path | Iterable[str], tags: bool
    ) -> Segmenter:
        """Return `segmenter` with a dictionary added. `source` may be a pipe, so read it once."""
        if isinstance(source, str | os.PathLike):
            with files.open_source(source) as file:
                name, data = file.name, b"".join(iter(lambda: file.read(1 << 20), b""))
        else:
            lines = make_line_source("dictionary", source)
            name, data = lines.name, b"".join(iter(lambda: lines.read(0), b""))
        extended = segmenter._with_wordlist(make_chunk_source(name, [data]), tags)
        self._counts.add(name, data)
        return extended

    def _update_segmenter(self, change: Callable[[Segmenter], Segmenter]) -> None:
        with _LOCK:
            self._segmenter = change(self._segmenter or self.segmenter)

    def _merge(self, other: Tokenizer) -> None:
        """Add the entries of `other`, which override those for the same words."""
        with _LOCK:
            options = self.segmenter._segmenter_state.options
            other_entries = other.segmenter._segmenter_state.options.entries
            lines = b"".join(options.entries + other_entries).split(b"\n")[:-1]
            entries = b"".join(line + b"\n" for line in _remove_duplicates(lines))
            self._segmenter = self.segmenter._with_options(options._replace(entries=(entries,)))
            self._counts.merge(other._counts)

    def initialize(self, dictionary: Path | None = None) -> None:
        if dictionary and os.path.abspath(dictionary) != self.dictionary:
            self.set_dictionary(dictionary)
        self._update_segmenter(lambda segmenter: segmenter)

    def check_initialized(self) -> None:
        self.initialize()

    def get_dict_file(self) -> BinaryIO:
        if not self.dictionary:
            unsupported.raise_unsupported("default dictionary", unsupported.DICTIONARY_HINT)
        return open(self.dictionary, "rb")

    def set_dictionary(self, dictionary_path: Path) -> None:
        """Replace the main dictionary. As in jieba, this discards the words added so far."""
        other = Tokenizer(dictionary_path)
        other.initialize()
        with _LOCK:
            vars(self).update(vars(other))

    def load_userdict(self, f: Path | Iterable[Text]) -> None:
        source = f if isinstance(f, str | os.PathLike) else (strdecode(x, "strict") for x in f)
        self._update_segmenter(
            lambda segmenter: self._load_dictionary(segmenter, source, tags=True)
        )

    def add_word(self, word: Text, freq: int | str | None = None, tag: str | None = None) -> None:
        text, count = strdecode(word), 1 if freq is None else int(freq)
        with _LOCK:
            if count:
                self._update_segmenter(lambda segmenter: segmenter.with_words(text, tag))
            else:
                self._update_segmenter(lambda segmenter: segmenter.without_words(text))
            self._counts.add(text, count)

    def del_word(self, word: Text) -> None:
        self.add_word(word, 0)

    def get_FREQ(self, word: str, default: int | None = None) -> int | None:
        """Return the frequency that the user gave `word`; the model itself has none."""
        with _LOCK:
            self.initialize()
            count = self._counts.get(word)
        return default if count is None else count

    def suggest_freq(self, segment: Text | Iterable[Text], tune: bool = False) -> int:
        """Return the frequency for `add_word`: 1 to join a word, and 0 to split one."""
        words = list(map(strdecode, [segment] if isinstance(segment, Text) else segment))
        joined, count = "".join(words), int(len(words) == 1)
        if tune:
            with _LOCK:
                self.add_word(joined, count)
                if not count and self.lcut(joined) != words:
                    # As an entry, it is indexed incrementally, and a later entry overrides it.
                    # The TAB says that the last word is not a tag.
                    packed = pack_user_words([" ".join(words) + "\t"], "split")
                    self._update_segmenter(lambda segmenter: segmenter._with_entries(packed))
        return count

    def lcut(
        self, sentence: Text, cut_all: bool = False, HMM: bool = True, use_paddle: bool = False
    ) -> list[str]:
        if use_paddle:
            unsupported.raise_unsupported("use_paddle", unsupported.PADDLE_HINT)
        if cut_all:
            return self.lcut_for_search(sentence)
        text = sentence if isinstance(sentence, str) else strdecode(sentence)
        segmenter = self._segmenter or self.segmenter
        return split_punctuation_runs(segmenter.cut(text, whitespace=True))

    def cut(
        self, sentence: Text, cut_all: bool = False, HMM: bool = True, use_paddle: bool = False
    ) -> Iterator[str]:
        yield from self.lcut(sentence, cut_all, HMM, use_paddle)

    def lcut_for_search(self, sentence: Text, HMM: bool = True) -> list[str]:
        return [word for word, _, _ in self._find_spans(strdecode(sentence), "search")]

    def cut_for_search(self, sentence: Text, HMM: bool = True) -> Iterator[str]:
        yield from self.lcut_for_search(sentence)

    def _find_spans(self, text: str, mode: str) -> list[Token]:
        segmenter = self._segmenter or self.segmenter
        tokens = (segmenter.spans if mode == "default" else segmenter.search)(text, whitespace=True)
        return split_punctuation_runs(tokens)

    def tokenize(
        self, unicode_sentence: str, mode: str = "default", HMM: bool = True
    ) -> Iterator[Token]:
        if not isinstance(unicode_sentence, str):
            raise ValueError(
                "tokenize takes a str, since its offsets count characters; "
                f"got {type(unicode_sentence).__name__}"
            )
        yield from self._find_spans(unicode_sentence, mode)


dt = Tokenizer()
