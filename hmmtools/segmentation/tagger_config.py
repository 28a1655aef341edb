"""The configuration of part-of-speech tagging: the tagger's tags and those of the user's lists."""

from array import array
from collections.abc import Callable, Iterable
from functools import partial
from itertools import compress
from typing import NamedTuple, Protocol

from hmmtools.errors import HmmError, format_parameter
from hmmtools.segmentation._workspace import BUFFER_CAPACITY, ENTITY_TAGS, DecoderConfigOwner
from hmmtools.segmentation.model import ADAPTED_TAG_PREFIX, SegmentationModel
lazy from hmmtools.model import ner_tables
lazy from hmmtools.model._pos_lexicon import PosLexicon
lazy from hmmtools.model.character_tables import get_tagger_folds
lazy from hmmtools.model.pos_tables import PosTables
lazy from hmmtools.tagging._entity_passes import BaseEntityScorer, Recognizer
lazy from hmmtools.tagging._ner_model import NerModelOwner

Tags = str | Iterable[str] | None  # the parts of speech to keep; None for all


class EntityPassOwner(Protocol):
    buffer: bytearray  # starts with the EntityPass of tagging/entity_pass.pxd


def parse_tags(tags: str | Iterable[str], known: list[str]) -> set[str]:
    """Return the names in `tags`, which may be one comma-separated string."""
    if isinstance(tags, str):
        tags = [tags] if tags in known else tags.split(",")  # a comma can be a tag
    return {tag.strip() for tag in tags}


def get_entity_types(model: SegmentationModel) -> list[str]:
    return model.entity_model.crf.types if model.entity_model else list(ENTITY_TAGS)


class TaggerConfig(NamedTuple):
    """The tables for tagging. Tag id 0 is no tag; the tagger's tags precede the user's."""

    # NamedTuple evaluates annotations, so without the quotes it would trigger the lazy imports.
    pos_lexicon: "PosLexicon"  # noqa: UP037
    tag_names: list[str]  # by tag id
    user_tag_ids: array[int]  # the tag id for each tag index in the user's lexicon
    selected_tags: bytes = b""  # by tag id: whether to output words with the tag; empty for all
    coarse_tags: bytes = b""  # by tag id, for term extraction
    ner_model: "NerModelOwner | None" = None  # set if entities are merged  # noqa: UP037
    entity_types: tuple[str, ...] = ENTITY_TAGS
    create_entity_pass: Callable[[], EntityPassOwner] | None = None  # called once for each thread

    @classmethod
    def from_tables(
        cls, tables: PosTables, model: SegmentationModel, config: DecoderConfigOwner
    ) -> TaggerConfig:
        names = ["", *tables.tags]
        names += sorted(set(config.user_tags) - set(names))
        tag_ids = {name: tag_id for tag_id, name in enumerate(names)}
        return cls(
            pos_lexicon=model.get_pos_lexicon(tables),
            tag_names=[name.removeprefix(ADAPTED_TAG_PREFIX) for name in names],
            user_tag_ids=array("H", [0, *(tag_ids[tag] for tag in config.user_tags)]),
        )

    def with_entities(
        self, model: SegmentationModel, tables: ner_tables.NerTables | None = None
    ) -> TaggerConfig:
        """Add the NER model, or `tables`, whose features are the tags of the built-in tagger."""
        if model.own_tagger:
            raise HmmError(
                f"{model.file.name}: names need the built-in parts of speech, and this model has "
                f"its own; train it without {format_parameter('pos', True)}"
            )
        if model.entity_model:
            tables = model.entity_model.base_entities
        tables = tables or ner_tables.load_built_in_ner_tables()
        ner_ids = {tag: tag_id for tag_id, tag in enumerate(tables.tags, 1)}
        ner_ids_by_tag = bytes(ner_ids.get(name, ner_ids["nz"]) for name in self.tag_names)
        entity_tag_ids = [self.tag_names.index(tag) for tag in (*ENTITY_TAGS, "nz")]
        ner_model = NerModelOwner(self.pos_lexicon, tables, ner_ids_by_tag, entity_tag_ids)
        return self._replace(ner_model=ner_model)

    def with_entity_types(self, model: SegmentationModel) -> TaggerConfig:
        """Add a tag for each type of the entity model of `model`, if it has one."""
        if not model.entity_model:
            return self
        types = model.entity_model.crf.types
        tag_names = self.tag_names + [name for name in types if name not in self.tag_names]
        return self._replace(tag_names=tag_names, entity_types=tuple(types))

    def with_output_entities(
        self, model: SegmentationModel, confidence: bool = False
    ) -> TaggerConfig:
        """Add the NER model and, if `model` has one, the CRF that is stacked on it.

        With `confidence`, the token of each entity gets the entity's probability.
        """
        create_pass: Callable[[], EntityPassOwner] | None = None
        if model.entity_model:
            type_tags = [self.tag_names.index(name) for name in self.entity_types]
            arguments = model.entity_model.crf, type_tags, get_tagger_folds(), BUFFER_CAPACITY
            create_pass = partial(Recognizer, *arguments, confidence)
        elif confidence:
            transitions = ner_tables.load_built_in_ner_tables().transitions
            create_pass = partial(BaseEntityScorer, transitions, BUFFER_CAPACITY)
        return self.with_entities(model)._replace(create_entity_pass=create_pass)

    def for_output(self, model: SegmentationModel, names: bool, only: Tags) -> TaggerConfig:
        """Apply `names` and `only`. An entity tag in `only` implies `names` if `model` allows."""
        config = self.with_entity_types(model).select_tags(only)
        selects_entities = not config.get_selected_tag_names().isdisjoint(config.entity_types)
        if names or (selects_entities and not model.own_tagger):
            return config.with_output_entities(model)
        return config

    def get_selected_tag_names(self) -> set[str]:
        """Return the tags that `select_tags` has selected, or an empty set without a filter."""
        return set(compress(self.tag_names, self.selected_tags))

    def select_tags(self, tags: Tags) -> TaggerConfig:
        """Restrict the output to words with `tags`, which may be one comma-separated string."""
        if tags is None:
            return self
        selected = parse_tags(tags, self.tag_names)
        if unknown := selected - set(self.tag_names[1:]):
            known = ",".join(sorted(set(self.tag_names[1:])))
            raise ValueError(f"the model has no tag {min(unknown)!r}; choose from {known:.300}")
        return self._replace(selected_tags=bytes(name in selected for name in self.tag_names))
