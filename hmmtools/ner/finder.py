"""Finds the entities of strings and of the rows of columns, for a Segmenter."""

from hmmtools.ner._writer import EntityWriter
from hmmtools.ner.entity_types import select_types
from hmmtools.ner.writer_factory import create_writer
from hmmtools.segmentation.state import SegmenterState
from hmmtools.segmentation.tagger_config import Tags


class EntityFinder:
    """Finds the entities of the selected `types`. It is thread-safe."""

    def __init__(self, state: SegmenterState, types: Tags) -> None:
        if any(state.options.stop_words) or not state.options.punctuation:  # patterns need them
            options = state.options._replace(stop_words=(), punctuation=True)
            state = SegmenterState(state.model, options)
        self.types = select_types(state.model, types)
        self._state = state
        self._idle_writers = [create_writer(state, "spans", self.types)]

    def _acquire_writer(self) -> EntityWriter:
        try:
            return self._idle_writers.pop()
        except IndexError:
            return create_writer(self._state, "spans", self.types)

    def _compute_constraints(self, data: bytes) -> bytes | None:
        options = self._state.options
        return options.compute_keep_constraints(data.decode()) if options.keep else None

    def find_spans(self, data: bytes) -> bytearray:
        """Return an EntitySpan for each entity of `data`, which is valid UTF-8 and ends in LF."""
        writer, spans = self._acquire_writer(), bytearray()
        writer.process_text(data, spans.extend, self._compute_constraints(data))
        self._idle_writers.append(writer)
        return spans

    def find_entities(self, text: str) -> list[tuple[str, int, int, str]]:
        if not isinstance(text, str):
            raise TypeError(f"the text must be a str, not {type(text).__name__}")
        writer, data = self._acquire_writer(), text.encode("utf-8", "replace") + b"\n"
        entities = writer.find_entities(text, data, self._compute_constraints(data))
        self._idle_writers.append(writer)
        return entities


def get_finder(state: SegmenterState, types: Tags) -> EntityFinder:
    """Return the finder of `types`, which `state` caches."""
    key = types if types is None or isinstance(types, str) else tuple(types)
    finder: EntityFinder | None = state.entity_finders.get(key)
    if finder is None:
        finder = state.entity_finders[key] = EntityFinder(state, key)
    return finder
