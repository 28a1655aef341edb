"""The training pipeline in one call."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import PurePath
from typing import Literal, cast, get_args

from hmmtools.errors import format_parameter
from hmmtools.formats import corpus
from hmmtools.formats._count_record_writer import CountRecordWriter
from hmmtools.io import files
from hmmtools.io.files import Path
from hmmtools.io.text_reader import (
    Block,
    Source,
    check_encoding,
    make_line_source,
)
from hmmtools.training import adaptation, counting, fitting

Item = Path | Sequence[str]  # a file, a line, or a list of words
Corpus = Path | Iterable[Item]


def _iterate_items(source: Corpus, corpus_format: corpus.Format | None) -> Iterator[Item]:
    """Return an iterator over `source`, with each file name converted to a path object."""
    if isinstance(source, str | os.PathLike):
        return iter([PurePath(source)])
    if not isinstance(source, list | tuple | set):
        return iter(source)
    items = [PurePath(item) if files.is_file_name(item) else item for item in source]
    ambiguous_items = [
        item for item in items if isinstance(item, str) and re.fullmatch(r"[\w./~-]+", item)
    ]
    is_word_list = corpus_format == "freq" and not all(map(str.isascii, ambiguous_items))
    if ambiguous_items and len(ambiguous_items) == len(items) and not is_word_list:
        raise ValueError(
            f"{ambiguous_items[0]!r:.40} may be a file or a word; write Path(name) for a file, "
            "or [word] for a sentence of one word"
        )
    return iter(items)


def _get_item_type(item: Item) -> str:
    return "file" if isinstance(item, os.PathLike) else "line" if isinstance(item, str) else "words"


def train(
    source: Corpus,
    model: Path,
    *,
    format: corpus.Format | None = None,
    pos: bool = False,
    delimiter: str = " ",
    encoding: str = "utf-8",
    order: Literal[1, 2] = 2,
    plain: bool = False,
    base: Path | None = None,
    new_standard: bool = False,
    max_size: int | None = None,
) -> None:
    """Write the model that `bmes-tag | hmm-count | hmm-fit` makes of files, or of sentences.

    A sentence is a line of text or a list of words. `base` is a model's path, or "builtin".
    Each correction that the adapted model does not reproduce is named in a UserWarning.
    """
    if format not in (None, *get_args(corpus.Format)):
        choices = ", ".join(get_args(corpus.Format))
        raise ValueError(f"{format_parameter('format')} must be one of {choices}, got {format!r}")
    if delimiter != " ":
        corpus.check_delimiter(format, delimiter)
    corpus.check_format_has_pos(format, pos)
    check_encoding(encoding)
    messages: list[str] = []
    settings = fitting.Settings(
        order,
        not plain,
        adaptation.load_base(base),
        new_standard,
        max_size,
        report_warning=messages.append,
    )
    settings.validate()

    def count_corpus(
        text: Source, text_format: corpus.Format | None, text_delimiter: str = delimiter
    ) -> tuple[str, Iterator[counting.Batch]]:
        """Return the name of `text` and its summed count records."""
        writer = CountRecordWriter()
        chunks = corpus.convert_corpus(text, writer, text_format, text_delimiter.encode(), pos)
        location = Block(b"", text, 1)  # an error in a sum names the file, but no line
        batches = ((location, records) for records in chunks)
        sums = counting.sum_records(batches, counting.DEFAULT_MEMORY)
        return text.name, ((location, records) for records in sums)

    def count_inputs() -> Iterator[tuple[str, Iterator[counting.Batch]]]:
        for item_type, items in groupby(_iterate_items(source, format), _get_item_type):
            if item_type == "file":
                paths = cast(list[Path], list(items))
                files.check_output_is_not_input(model, paths)
                for text in files.open_sources(paths, encoding):
                    yield count_corpus(text, format)
            elif item_type == "line":
                lines = cast(Iterator[str], items)
                yield count_corpus(make_line_source("sentences", lines), format)
            else:  # lists of words need no format detection, and `delimiter` does not split them
                lines = map(" ".join, cast(Iterator[Sequence[str]], items))
                yield count_corpus(make_line_source("sentences", lines), format or "words", " ")

    files.write_atomically(model, fitting.fit_batches(count_inputs(), settings, "sentences"))
    for message in messages:
        warnings.warn(message, stacklevel=2)
