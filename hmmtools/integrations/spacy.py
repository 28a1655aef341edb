"""A tokenizer for spaCy, which finds it through an entry point; see hmmtools-recipes(7)."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

lazy from spacy.scorer import Scorer
lazy from spacy.tokens import Doc, Span

from hmmtools.segmentation.sentences import mark_sentence_starts
from hmmtools.segmenter import Segmenter, restore

ENTITY_LABELS = {"nr": "PERSON", "ns": "LOC", "nt": "ORG"}


class Tokenizer:
    """A spaCy tokenizer. Set `segmenter` to use your own model or words.

    They are saved with the pipeline. The instance attribute names are stored in pickles.
    """

    def __init__(self, vocab: Any) -> None:
        self.vocab, self.segmenter = vocab, Segmenter()

    @property
    def segmenter(self) -> Segmenter:
        return self._segmenter

    @segmenter.setter
    def segmenter(self, segmenter: Segmenter) -> None:
        """Also derive a segmenter that drops no words, since a Doc holds all of its text."""
        options = segmenter._segmenter_state.options._replace(stop_words=(), punctuation=True)
        self._segmenter, self._keeping_all = segmenter, segmenter._with_options(options)

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        """Use `setattr`, since a pickle of version 0.2 has `segmenter` as a plain attribute."""
        for name, value in attributes.items():
            setattr(self, name, value)

    def __call__(self, text: str) -> Any:
        words: list[str] = []
        spaces: list[bool] = []
        previous_end, entities = 0, []
        segmenter = self._keeping_all
        names = segmenter.names(text) if segmenter._segmenter_state.options.names else []
        labels = {start: ENTITY_LABELS.get(tag, tag) for _, start, _, tag in names}
        for word, start, end in [*segmenter.spans(text), ("", len(text), len(text))]:
            whitespace = text[previous_end:start]
            if words and whitespace.startswith(" "):
                spaces[-1], whitespace = True, whitespace[1:]
            for token in filter(None, [whitespace, word]):
                words.append(token)
                spaces.append(False)
            if start in labels:
                entities.append((len(words) - 1, len(words), labels[start]))
            previous_end = end
        sentence_starts = mark_sentence_starts(text, words, spaces)
        doc = Doc(self.vocab, words=words, spaces=spaces, sent_starts=sentence_starts)
        if entities:
            doc.ents = [Span(doc, *entity) for entity in entities]
        return doc

    def pipe(self, texts: Iterable[str], batch_size: int = 1000) -> Iterator[Any]:
        return map(self, texts)

    def score(self, examples: Iterable[Any], **options: object) -> dict[str, Any]:
        return dict(Scorer.score_tokenization(examples))

    def to_bytes(self, **options: object) -> bytes:
        """Serialize without pickle, so that a shared pipeline is safe to load."""
        return self.segmenter._to_msgpack()

    def from_bytes(self, data: bytes, **options: object) -> Tokenizer:
        self.segmenter = restore(data)
        return self

    def to_disk(self, path: str | Path, **options: object) -> None:
        Path(path).write_bytes(self.to_bytes())

    def from_disk(self, path: str | Path, **options: object) -> Tokenizer:
        return self.from_bytes(Path(path).read_bytes())


def factory() -> Callable[[Any], Tokenizer]:
    return lambda nlp: Tokenizer(nlp.vocab)
