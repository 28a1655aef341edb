"""Runs the entity CRF over the output of the base models: words, parts of speech and entities.

A sequence is the text between two control characters (TAB to CR), less the whitespace around it.
"""

from __future__ import annotations

from array import array

import cython
from cython import (
    address, bint, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer, void,
)  # fmt: skip
from cython.cimports.hmmtools.decoder.types import CONTROL, TEXT_START, Text, Token, is_whole_word
from cython.cimports.hmmtools.native.types import (
    copy_bytes, doubles, get_buffer_pointer, isize, retain_buffer, u16p, u32p, u8, u8p, u8s,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import (
    ASCII_SPACE, COMBINING_MARK, LETTER, LINKER, PREPEND, REGIONAL, SPACE,
)  # fmt: skip
from cython.cimports.hmmtools.tagging._crf import (
    allocate_array, compute_entity_probability, compute_marginals, init_lattice,
)  # fmt: skip
from cython.cimports.hmmtools.tagging._crf_features import extract_features, init_extractor
from cython.cimports.hmmtools.tagging._crf_viterbi import decode_entities, init_decoder
from cython.cimports.hmmtools.tagging.crf_input_types import (
    CONTEXT_SIZE, FORBIDDEN_SCORE, UPPERCASE, Annotator, BaseScorer, Character, CrfRecognizer,
    is_uppercase,
)  # fmt: skip
from cython.cimports.hmmtools.tagging.crf_types import (
    AFTER_ENTITY, BEFORE_ENTITY, BEGIN, END, FEATURE_COUNT, GROUP_SIZE, MAY_CONTINUE, MAY_END,
    MAY_START, MIDDLE, SINGLE, TWO_POSITIONS,
)  # fmt: skip
from cython.cimports.hmmtools.tagging.entity_pass import Entity, EntityPass
from cython.cimports.hmmtools.tagging.ner_types import (
    ANY_LABEL, NO_CONTINUATION, ONLY_OUTSIDE, NerColumn,
)  # fmt: skip
from cython.cimports.libc.string import memset

from hmmtools.model.crf_tables import CrfTables

BASE_TEMPERATURE = 1.65  # calibrates the base model's probabilities; set on development data
# A position's edges are 1 if it is the first, plus 2 if it is the last.
BMES_POSITIONS = declare(u8s[4], [MIDDLE, BEGIN, END, SINGLE])  # by edges
EDGES = declare(u8s[4], [1, 0, 2, 3])  # by BMES position


@cfunc
@inline
@nogil
@exceptval(check=False)
def continues_grapheme(text: pointer[Text], index: isize) -> bint:
    """Return whether a character that is not the first of its word joins the one before it."""
    own, before = text[0].classes[index], text[0].classes[index - 1]
    return (COMBINING_MARK <= own <= REGIONAL and own != PREPEND) or LINKER <= before <= PREPEND


@cfunc
@inline
@nogil
@exceptval(check=False)
def annotate_characters(
    annotator: pointer[Annotator],
    text: pointer[Text],
    tokens: pointer[Token],
    columns: pointer[NerColumn],
    token_count: isize,
) -> void:
    """Fill `characters` and `length` from the words of one sequence."""
    start, end = tokens[0].start, tokens[token_count - 1].stop
    characters: pointer[Character] = annotator[0].characters - start
    constraints: u8p = annotator[0].constraints - start
    code_points, classes, folds = text[0].code_points, text[0].classes, annotator[0].folds
    annotator[0].length = end - start
    memset(constraints + start, MAY_CONTINUE, end - start)  # for the whitespace between words
    memset(characters + end, 0, CONTEXT_SIZE * cython.sizeof(Character))
    index: isize = start
    for k in range(token_count):
        word, state = tokens[k], columns[k].label
        while index < word.start:
            characters[index] = Character(ASCII_SPACE, 0, SPACE, SINGLE, 0)
            index += 1
        base_label: u8 = state + 3  # of the word; the base model has no shared group
        constraint: u8 = (MAY_START | MAY_END | MAY_CONTINUE) * is_whole_word(word)
        while index < word.stop:
            code_point, character_type = code_points[index], classes[index]
            is_first, is_last = cast(bint, index == word.start), cast(bint, index == word.stop - 1)
            edges = is_first + 2 * is_last
            position = BMES_POSITIONS[edges]
            label: u8 = base_label & ~3 | BMES_POSITIONS[EDGES[base_label & 3] & edges]
            label *= state != 0
            constraints[index] = constraint
            if character_type == SPACE:
                constraints[index] &= MAY_CONTINUE
            elif character_type == LETTER and is_uppercase(code_point):
                character_type = UPPERCASE
            if continues_grapheme(text, index) and not is_first:
                constraints[index] &= ~MAY_START
                constraints[index - 1] &= ~MAY_END
            folded = code_point + folds[code_point]
            characters[index] = Character(folded, word.tag, character_type, position, label)
            index += 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def find_sequence_end(tokens: pointer[Token], first: isize, token_count: isize) -> isize:
    while first < token_count and not tokens[first].flags & CONTROL:
        first += 1
    return first


@cfunc
@inline
@nogil
@exceptval(check=False)
def relabel_tokens(
    entity_pass: pointer[EntityPass],
    tokens: pointer[Token],
    columns: pointer[NerColumn],
    token_count: isize,
) -> void:
    """Make each column say whether its token overlaps an entity, so no long line is split there."""
    index: isize = 0
    entities, entity_count = entity_pass[0].entities, entity_pass[0].entity_count
    for k in range(token_count):
        while index < entity_count and entities[index].end <= tokens[k].start:
            index += 1
        columns[k].label = index < entity_count and entities[index].start < tokens[k].stop
        columns[k].constraint = ANY_LABEL if columns[k].label else columns[k].constraint


@cfunc
@nogil
@exceptval(check=False)
def find_entities(
    entity_pass: pointer[EntityPass],
    text: pointer[Text],
    tokens: pointer[Token],
    columns: pointer[NerColumn],
    token_count: isize,
) -> void:
    """Run the CRF over each sequence, and list the entities in `entity_pass`."""
    recognizer = cast(pointer[CrfRecognizer], entity_pass)
    first: isize = 0
    entity_pass[0].entity_count = 0
    while first < token_count:
        end = find_sequence_end(tokens, first, token_count)
        if end > first:
            annotator = address(recognizer[0].annotator)
            annotate_characters(annotator, text, tokens + first, columns + first, end - first)
            entities = entity_pass[0].entities + entity_pass[0].entity_count
            offsets, length = recognizer[0].offsets, annotator[0].length
            extractor, decoder = address(recognizer[0].extractor), address(recognizer[0].decoder)
            extract_features(extractor, annotator[0].characters, length, offsets)
            count = decode_entities(decoder, offsets, annotator[0].constraints, length, entities)
            for k in range(count):
                entities[k].start += tokens[first].start
                entities[k].end += tokens[first].start
            entity_pass[0].entity_count += count
        first = end + 1
    relabel_tokens(entity_pass, tokens, columns, token_count)


@cfunc
@nogil
@exceptval(check=False)
def record_sequence(
    entity_pass: pointer[EntityPass],
    text: pointer[Text],
    tokens: pointer[Token],
    columns: pointer[NerColumn],
    token_count: isize,
) -> void:
    """Annotate a line that is one sequence, and so has the LF as its only control character."""
    annotator = cast(pointer[Annotator], entity_pass)
    annotator[0].length = 0
    if token_count > 1:
        annotate_characters(annotator, text, tokens, columns, token_count - 1)
    has_ignorables: bint = text[0].code_points != text[0].source
    for k in range(annotator[0].length):
        index = tokens[0].start + k
        offset = text[0].source_offsets[index] if has_ignorables else index
        annotator[0].source_offsets[k] = offset - TEXT_START


@cfunc
@nogil
@exceptval(check=False)
def score_base_entities(
    entity_pass: pointer[EntityPass],
    text: pointer[Text],
    tokens: pointer[Token],
    columns: pointer[NerColumn],
    token_count: isize,
) -> void:
    """Give the first word of each base entity the probability of that entity."""
    scorer, transition_counts = cast(pointer[BaseScorer], entity_pass), declare(doubles[16])
    lattice = address(scorer[0].lattice)
    memset(transition_counts, 0, cython.sizeof(transition_counts))
    first: isize = 0
    while first < token_count:
        length = find_sequence_end(tokens, first, token_count) - first
        for k in range(length):
            tokens[first + k].probability = 1  # stays for a word that a correction has tagged
            column, scores = columns[first + k], lattice[0].scores + 16 * k
            scores[BEGIN] = scores[SINGLE] = FORBIDDEN_SCORE * (column.constraint >= ONLY_OUTSIDE)
            scores[MIDDLE] = scores[END] = FORBIDDEN_SCORE * (column.constraint >= NO_CONTINUATION)
            for label in range(4, 16):
                score = (column.scores[label - 3] - column.scores[0]) * scorer[0].quantization_step
                scores[label] = score + scorer[0].label_scores[label]
        compute_marginals(lattice, length, transition_counts)
        start: isize = 0
        for k in range(length):
            state = columns[first + k].label
            type_id, position = (state + 3) // GROUP_SIZE, (state + 3) % GROUP_SIZE
            start = k if position in (BEGIN, SINGLE) else start
            if state and position >= END:
                entity = Entity(start, k + 1, type_id, 0)
                tokens[first + start].probability = compute_entity_probability(lattice, entity)
        first += length + 1


@cython.final
@cclass
class SequenceRecorder:
    """An entity pass that finds nothing, and keeps the Characters of the last line for training."""

    buffer = declare(bytearray, visibility="readonly")
    owned_buffers: list[object]
    annotator: pointer[Annotator]

    def __init__(self, folds: memoryview, max_length: isize) -> None:
        self.buffer, self.owned_buffers = bytearray(cython.sizeof(Annotator)), []
        self.annotator = cast(pointer[Annotator], get_buffer_pointer(self.buffer))
        init_annotator(self.annotator, folds, max_length, self.owned_buffers)
        self.annotator[0].entity_pass.run = record_sequence
        self.annotator[0].source_offsets = cast(
            u32p, allocate_array(self.owned_buffers, 4 * max_length)
        )

    def get_sequence(self) -> tuple[bytes, memoryview]:
        """Return the Characters with their context, and the offset of each in the line."""
        annotator = self.annotator[0]
        size = cython.sizeof(Character) * (annotator.length + 2 * CONTEXT_SIZE)
        offsets = memoryview(copy_bytes(annotator.source_offsets, 4 * annotator.length)).cast("I")
        return copy_bytes(annotator.characters - CONTEXT_SIZE, size), offsets


@cfunc
def init_annotator(
    annotator: pointer[Annotator], folds: object, max_length: isize, owned_buffers: list[object]
) -> None:
    size = cython.sizeof(Character) * (max_length + 2 * CONTEXT_SIZE)
    characters = cast(pointer[Character], allocate_array(owned_buffers, size))
    annotator[0].characters = characters + CONTEXT_SIZE
    annotator[0].constraints = cast(u8p, allocate_array(owned_buffers, max_length))
    annotator[0].folds = cast(u32p, retain_buffer(owned_buffers, folds))


@cython.final
@cclass
class Recognizer:
    """The entity pass of a trained model, for one thread. `buffer` starts with its EntityPass."""

    buffer = declare(bytearray, visibility="readonly")
    owned_buffers: list[object]

    def __init__(
        self,
        tables: CrfTables,
        type_tags: list[int],
        folds: memoryview,
        max_length: isize,
        confidence: bint,
    ) -> None:
        """`type_tags` has the tag of each type. With `confidence`, entities get probabilities."""
        self.buffer, self.owned_buffers = bytearray(cython.sizeof(CrfRecognizer)), []
        recognizer = cast(pointer[CrfRecognizer], get_buffer_pointer(self.buffer))
        owned, type_count = self.owned_buffers, len(tables.types)
        init_annotator(address(recognizer[0].annotator), folds, max_length, owned)
        entity_pass = address(recognizer[0].annotator.entity_pass)
        entity_pass[0].run = find_entities
        entity_pass[0].type_tags = cast(u16p, retain_buffer(owned, array("H", [0, *type_tags])))
        size = cython.sizeof(Entity) * max_length
        entity_pass[0].entities = cast(pointer[Entity], allocate_array(owned, size))
        size = cython.sizeof(Token) * max_length
        entity_pass[0].merged_tokens = cast(pointer[Token], allocate_array(owned, size))
        recognizer[0].offsets = cast(u32p, allocate_array(owned, 4 * FEATURE_COUNT * max_length))
        init_extractor(
            address(recognizer[0].extractor), type_count, len(tables.weights), max_length, owned
        )
        if confidence:
            init_lattice(address(recognizer[0].decoder.lattice), type_count, max_length, owned)
        init_decoder(address(recognizer[0].decoder), tables, max_length, owned)


@cython.final
@cclass
class BaseEntityScorer:
    """An entity pass that leaves the base model's entities, and gives them probabilities."""

    buffer = declare(bytearray, visibility="readonly")
    owned_buffers: list[object]

    def __init__(self, base_transitions: bytes | memoryview, max_length: isize) -> None:
        """The base model has a weight for each pair of its 13 states, which this factorizes.

        That is exact but for adjacent entities, whose weights become means by type.
        """
        self.buffer, self.owned_buffers = bytearray(cython.sizeof(BaseScorer)), []
        scorer = cast(pointer[BaseScorer], get_buffer_pointer(self.buffer))
        scorer[0].entity_pass.run = score_base_entities
        init_lattice(address(scorer[0].lattice), 3, max_length, self.owned_buffers)
        scorer[0].quantization_step = step = 0.125 / BASE_TEMPERATURE
        matrix = array("b", bytes(base_transitions))
        weights = [[step * (matrix[16 * a + b] - matrix[0]) for b in range(13)] for a in range(13)]
        adjacent = [  # [first type][second type]
            [weights[e][b] - weights[e][0] - weights[0][b] for b in (1, 5, 9)] for e in (3, 7, 11)
        ]
        mean = sum(map(sum, adjacent)) / 9
        for index in range(3):
            b, m, e, s = range(4 * index + 1, 4 * index + 5)
            inner = weights[b][m] + weights[m][e] - weights[m][m]
            scores = scorer[0].label_scores + GROUP_SIZE * (index + 1)
            scores[BEGIN], scores[MIDDLE] = weights[0][b] + inner, weights[m][m]
            scores[END], scores[SINGLE] = weights[e][0], weights[0][s] + weights[s][0]
            transitions = scorer[0].lattice.transitions + GROUP_SIZE * (index + 1)
            transitions[TWO_POSITIONS] = weights[b][e] - inner
            transitions[BEFORE_ENTITY] = sum(adjacent[index]) / 3
            transitions[AFTER_ENTITY] = sum([row[index] for row in adjacent]) / 3 - mean
