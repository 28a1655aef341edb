"""The Python interface to segmentation; see hmmtools(3)."""

import io
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any, BinaryIO, Self

from hmmtools.io import files
from hmmtools.io.files import Path
from hmmtools.io.text_reader import Source, check_encoding, make_line_source
from hmmtools.segmentation import file_segmenter, serialization
from hmmtools.segmentation._string_api import SegmenterBase
from hmmtools.segmentation.fold_tables import load_output_folding
from hmmtools.segmentation.model import SegmentationModel, load_model
from hmmtools.segmentation.options import SegmenterOptions, pack_user_words, read_wordlists
from hmmtools.segmentation.state import SegmenterState
from hmmtools.segmentation.tagger_config import Tags
lazy from hmmtools.formats import wordlist
lazy from hmmtools.integrations import arrow
lazy from hmmtools.ner.finder import get_finder
lazy from hmmtools.segmentation import sentences
lazy from hmmtools.terms import extractor
lazy from hmmtools.terms.two_pass import spool_text

Pattern = str | re.Pattern[str]
Wordlists = Path | Iterable[Path]  # file names, or the words themselves


def _to_list(value: object) -> list[Any]:
    """Return the values of a parameter that accepts one value or an iterable of them."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _to_typed_list(name: str, value: object, *other_types: type) -> list[Any]:
    """Like `_to_list`, for the parameter `name`, whose values are strings or of `other_types`."""
    items = _to_list(value)
    for item in items:
        if not isinstance(item, (str, *other_types)):
            expected = " or ".join(item_type.__name__ for item_type in (str, *other_types))
            raise TypeError(f"each value of {name} must be a {expected}, not {type(item).__name__}")
    return items


def _pack_wordlists(name: str, wordlists: Wordlists, entry_type: str) -> tuple[bytes, ...]:
    """Pack `splits` or `stopwords` for a Lexicon.

    A single string is a file name. In a collection, `is_file_name` decides for each item.
    """
    if isinstance(wordlists, str | os.PathLike):
        return read_wordlists([wordlists], entry_type)
    items = _to_typed_list(name, wordlists, os.PathLike)
    paths = [item for item in items if files.is_file_name(item)]
    words = [item for item in items if not files.is_file_name(item)]
    return *read_wordlists(paths, entry_type), pack_user_words(words, entry_type)


class Segmenter(SegmenterBase):
    """Segments text into words. It is immutable, thread-safe and picklable."""

    if TYPE_CHECKING:  # SegmenterBase defines these, but its Cython decorators hide their types

        def cut(self, text: str, *, whitespace: bool = False) -> list[str]: ...
        def tag(
            self, text: str | Iterable[str], *, whitespace: bool = False
        ) -> list[tuple[str, str]]: ...
        def spans(
            self,
            text: str,
            *,
            whitespace: bool = False,
            pos: bool = False,
            confidence: bool = False,
        ) -> list[tuple[Any, ...]]: ...
        def names(self, text: str) -> list[tuple[str, int, int, str]]: ...
        def search(self, text: str, *, whitespace: bool = False) -> list[tuple[str, int, int]]: ...
        def confidence(self, text: str) -> list[tuple[str, int, int, float]]: ...

    def __init__(
        self,
        path: Path | None = None,
        *,
        user_dicts: Wordlists = (),
        words: str | Iterable[str] = (),
        splits: Wordlists = (),
        keep: Pattern | Iterable[Pattern] = (),
        stopwords: Wordlists = (),
        punctuation: bool = True,
        names: bool = False,
        fold: bool = False,
    ) -> None:
        """Load the model at `path`, or the built-in model. The options are those of hmm-cut(1)."""
        patterns = tuple(map(re.compile, _to_typed_list("keep", keep, re.Pattern)))
        model = load_model(path)
        options = SegmenterOptions(
            entries=(
                *read_wordlists(_to_typed_list("user_dicts", user_dicts, os.PathLike), "entry"),
                pack_user_words(_to_typed_list("words", words), "entry"),
            ),
            splits=_pack_wordlists("splits", splits, "split"),
            stop_words=_pack_wordlists("stopwords", stopwords, "stop"),
            keep=patterns,
            punctuation=bool(punctuation),
            names=bool(names),
            fold=bool(fold),
        )
        self._bind_state(SegmenterState(model, options))

    @classmethod
    def load(cls, path: Path | None = None, **options: Any) -> Segmenter:
        """Return `cls(path, **options)`."""
        return cls(path, **options)

    def _bind_state(self, state: SegmenterState) -> Self:
        self._segmenter_state, options = state, state.options
        compute_constraints = options.compute_keep_constraints if options.keep else None
        SegmenterBase.__init__(self, state.get_decoder_pool, compute_constraints, options.names)
        return self

    def _copy_with_state(self, state: SegmenterState) -> Self:
        """Return an object of the same class, with the same added attributes, that uses `state`."""
        copy = type(self).__new__(type(self))
        if type(self) is not Segmenter or len(vars(self)) > 1:
            copy.__setstate__(self.__getstate__())
        return copy._bind_state(state)

    def _with_options(self, options: SegmenterOptions) -> Self:
        return self._copy_with_state(SegmenterState(self._segmenter_state.model, options))

    def _with_entries(self, packed: bytes) -> Self:
        return self._copy_with_state(self._segmenter_state.with_entries(packed))

    def with_words(self, words: str | Iterable[str], tag: str | None = None) -> Self:
        """Return a segmenter with `words` added to its dictionary. The model is shared."""
        return self._with_entries(pack_user_words(_to_list(words), "entry", tag or ""))

    def without_words(self, words: str | Iterable[str]) -> Self:
        """Return a segmenter that never outputs `words`, like dictionary entries with count 0."""
        return self._with_entries(pack_user_words(_to_list(words), "forbidden"))

    def with_splits(self, phrases: str | Iterable[str]) -> Self:
        """Return a segmenter that splits each of `phrases` at its spaces and nowhere else."""
        options = self._segmenter_state.options
        splits = *options.splits, pack_user_words(_to_list(phrases), "split")
        return self._with_options(options._replace(splits=splits))

    def with_dictionary(self, source: Path | Iterable[str], *, tags: bool = True) -> Self:
        """Return a segmenter with one more dictionary. `source` is a file name or its lines."""
        if isinstance(source, str | os.PathLike):
            with files.open_source(source) as file:
                return self._with_wordlist(file, tags)
        return self._with_wordlist(make_line_source("dictionary", source), tags)

    def _with_wordlist(self, source: Source, keep_tags: bool) -> Self:
        packed = wordlist.pack_source(source, "entry")
        return self._with_entries(packed if keep_tags else re.sub(rb"\t.*", b"", packed))

    def known_tags(self) -> list[str]:
        """Return the part-of-speech tags that this segmenter can output."""
        return sorted(set(self._segmenter_state.get_tagger_config(False).tag_names[1:]))

    def __getstate__(self) -> dict[str, Any]:
        """Return the attributes that a subclass or a user has added."""
        slots = (
            name for cls in type(self).__mro__ for name in _to_list(getattr(cls, "__slots__", ()))
        )
        names = {*vars(self), *slots} - {"_segmenter_state"}
        return {name: getattr(self, name) for name in sorted(names) if hasattr(self, name)}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        for name, value in attributes.items():
            object.__setattr__(self, name, value)

    def _to_msgpack(self) -> bytes:
        state = self._segmenter_state
        return serialization.serialize_segmenter(state.model.file, state.options)

    def __reduce__(self) -> tuple[object, ...]:
        data, attributes = self._to_msgpack(), self.__getstate__()
        if type(self) is Segmenter and not attributes:
            return restore, (data,)
        return restore, (data, type(self)), attributes

    def __copy__(self) -> Segmenter:
        return self

    def __deepcopy__(self, memo: object) -> Segmenter:
        return self

    def _fold_output(self, text: str) -> str:
        """Return the output form of a term: with the option `fold`, each word is folded."""
        if not self._segmenter_state.options.fold:
            return text
        fold_word, previous_end = load_output_folding().fold_word, 0
        chunks: list[str] = []
        for word, start, end in self.spans(text):  # `spans` omits spaces and stop words
            chunks += fold_word(text[previous_end:start]), word
            previous_end = end
        return "".join([*chunks, fold_word(text[previous_end:])])

    def terms(
        self,
        text: str | Iterable[str],
        n: int = 50,
        *,
        new: bool = False,
        only: Tags = None,
        jobs: int | None = None,
    ) -> list[tuple[str, int]]:
        """Return the top `n` terms of a text or its lines, with counts; with `new`, new words."""
        extractor.validate_term_options(n, new, only)
        term_extractor = extractor.TermExtractor(self._segmenter_state, only, new=new)
        extract = term_extractor.extract_new_words if new else term_extractor.extract_terms
        source = make_line_source("text", [text] if isinstance(text, str) else text)
        with spool_text([source], jobs=jobs) as spooled_text:
            terms = extract(spooled_text, n)
        counts: Counter[str] = Counter()
        for term, count in terms:  # two surface forms may have the same folded form
            counts[self._fold_output(term)] += count
        return list(counts.items())

    def keywords(
        self, text: str, n: int = 5, *, only: Tags = None, single_words: bool = False
    ) -> list[str]:
        """Return the top `n` keywords of `text`, the best first."""
        return list(self.keyword_weights(text, n, only=only, single_words=single_words))

    def keyword_weights(
        self, text: str, n: int = 5, *, only: Tags = None, single_words: bool = False
    ) -> dict[str, float]:
        """Return the top `n` keywords of `text` with their weights. The best has the weight 1."""
        if not isinstance(text, str):
            raise TypeError(f"the text must be a str, not {type(text).__name__}")
        state = self._segmenter_state
        only = only if only is None or isinstance(only, str) else tuple(only)
        idle_rankers = state.idle_rankers.setdefault((only, single_words), [])
        try:
            ranker = idle_rankers.pop()
        except IndexError:
            term_extractor = extractor.TermExtractor(state, only, single_words=single_words)
            ranker = term_extractor.create_keyword_ranker()
        keywords = ranker.extract_keywords(text, n)
        idle_rankers.append(ranker)
        if not state.options.fold:
            return dict(keywords)
        weights: dict[str, float] = {}
        for keyword, weight in keywords:
            weights.setdefault(self._fold_output(keyword), weight)
        return weights

    def find_entities(self, text: str, types: Tags = None) -> list[tuple[str, int, int, str]]:
        """Return each entity that hmm-ner(1) finds in `text`, with its offsets and its type."""
        return get_finder(self._segmenter_state, types).find_entities(text)

    def find_column_entities(
        self, column: object, types: Tags = None, *, jobs: int | None = None
    ) -> Any:
        """Return a column with the entities of each row of an Arrow column of strings.

        The result is a polars Series if `column` is one, and otherwise a Column.
        """
        return arrow.find_column_entities(get_finder(self._segmenter_state, types), column, jobs)

    def cut_for_bm25(self, text: str) -> list[str]:
        """Return the folded tokens of a document or a query, for ranked retrieval."""
        return self._segmenter_state.bm25_segmenter._segment_for_bm25(text)

    def split_sentences(self, text: str) -> list[tuple[str, int, int]]:
        """Return each sentence of `text` with its offsets."""
        return sentences.split_sentences(text)

    def cut_lines(self, lines: str | Iterable[str]) -> Iterator[list[str]]:
        """Return a lazy iterator over the words of each line."""
        return map(self.cut, io.StringIO(lines) if isinstance(lines, str) else lines)

    def cut_column(
        self,
        column: object,
        *,
        search: bool = False,
        bm25: bool = False,
        pos: bool = False,
        names: bool = False,
        only: Tags = None,
        delimiter: str | None = None,
        jobs: int | None = None,
    ) -> Any:
        """Segment an Arrow column of strings into a column with the words of each row.

        The result is a polars Series if `column` is one, and otherwise a Column.
        """
        state = self._segmenter_state.bm25_state if bm25 else self._segmenter_state
        tagger_config = state.get_output_tagger_config(pos, names, only)
        style = arrow.ColumnStyle(search, pos, delimiter, bm25)
        return arrow.cut_column(
            state.get_config(), tagger_config, state.options, column, style, jobs
        )

    def cut_file(
        self,
        path: Path,
        output: BinaryIO,
        *,
        format: file_segmenter.Format = "words",
        delimiter: str = " ",
        field: int | str | Iterable[int | str] | None = None,
        search: bool = False,
        bm25: bool = False,
        confidence: bool = False,
        pos: bool = False,
        only: Tags = None,
        encoding: str = "utf-8",
        bad_bytes: file_segmenter.BadBytes = "error",
        jobs: int | None = None,
    ) -> None:
        """Segment the file at `path`, and write the same bytes as hmm-cut(1) to `output`."""
        fields = [] if field is None else _to_list(field)
        style = file_segmenter.OutputStyle(
            format, delimiter, fields, bad_bytes, search, confidence, pos, bm25
        )
        style.validate()
        sources = files.open_sources([path], check_encoding(encoding))
        write = partial(files.write_fully, output.write)
        state = self._segmenter_state.bm25_state if bm25 else self._segmenter_state
        tagger_config = state.get_output_tagger_config(pos, False, only)
        file_segmenter.segment_files(
            state.get_config(), tagger_config, state.options, sources, write, style, jobs
        )


def _create_segmenter(
    cls: type[Segmenter], model: SegmentationModel, options: SegmenterOptions
) -> Segmenter:
    """Create an instance of `cls` without calling its `__init__`."""
    return cls.__new__(cls)._bind_state(SegmenterState(model, options))


@lru_cache(maxsize=2)  # a worker of a process pool receives the same segmenter with each batch
def _restore_cached(data: bytes) -> Segmenter:
    return _create_segmenter(Segmenter, *serialization.deserialize_segmenter(data))


def restore(data: bytes, cls: type[Segmenter] | None = None) -> Segmenter:
    """Deserialize a segmenter. Pickles refer to this function by name.

    With `cls`, the result is a new object, since pickle then sets its attributes.
    """
    if cls is None:
        return _restore_cached(data)
    return _create_segmenter(cls, *serialization.deserialize_segmenter(data))


def restore_version_1(
    cls: type[Segmenter], model_data: bytes | None, options: SegmenterOptions
) -> Segmenter:
    """Restore a segmenter from a pickle of hmmtools 0.2; see pickle_compat.py."""
    return _create_segmenter(cls, *serialization.migrate_version_1(model_data, options))


@cache
def get_default_segmenter() -> Segmenter:
    return Segmenter()


def cut(text: str) -> list[str]:
    """Return the words of `text`, using the built-in model, which is loaded on first use."""
    return get_default_segmenter().cut(text)


def tag(text: str | Iterable[str]) -> list[tuple[str, str]]:
    """Return the words of `text` with their parts of speech, using the built-in model."""
    return get_default_segmenter().tag(text)
