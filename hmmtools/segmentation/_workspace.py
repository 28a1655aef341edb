"""Allocates and owns the structs of types.pxd.

Each struct is stored in a bytearray, the `buffer` attribute of its owner, from which other compiled
modules take a pointer.
"""

from __future__ import annotations

from collections.abc import Buffer
from typing import TYPE_CHECKING

import cython
from cython import address, bint, cast, cclass, cfunc, declare, pointer
from cython.cimports.hmmtools.decoder._forward_backward import compute_cost_weights
from cython.cimports.hmmtools.decoder.types import FORBIDDEN_BOUNDARY, FORCED_BOUNDARY, Token
from cython.cimports.hmmtools.hmm.types import bind_parameters
from cython.cimports.hmmtools.model.pos_layout import MAX_TAG_CANDIDATES, PosModel, TagCandidate
from cython.cimports.hmmtools.model.table_layout import (
    STATE_COUNT, TRANSITION_COUNT, TrigramModel,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import (
    f32p, f64p, get_buffer_pointer, i16p, isize, retain_buffer, u16p, u32p, u64p, u8p,
)  # fmt: skip
from cython.cimports.hmmtools.segmentation._pipeline import start_line
from cython.cimports.hmmtools.segmentation.dictionary_types import Matches
from cython.cimports.hmmtools.segmentation.search_types import (
    BM25_TEXT_FACTOR, MAX_SEARCH_TOKEN_LENGTH, SUBWORD_CACHE_SIZE,
)  # fmt: skip
from cython.cimports.hmmtools.segmentation.types import (
    BM25, BUFFER_LENGTH, CONFIDENCE, MERGE_ENTITIES, PADDING, SEARCH, TAGGING, DecodeBuffer,
    DecoderConfig, FoldTable, Trie,
)  # fmt: skip
from cython.cimports.hmmtools.tagging._pos_viterbi import reset_pos_decoder
from cython.cimports.hmmtools.tagging.entity_pass import EntityPass
from cython.cimports.hmmtools.tagging.ner_types import NerColumn, NerModel
from cython.cimports.hmmtools.tagging.pos_types import PosColumn
from cython.cimports.libc.math import log2

from hmmtools.segmentation._folding import OutputFolding
from hmmtools.segmentation._trie import Lexicon
from hmmtools.native.memory import allocate_zeros

if TYPE_CHECKING:
    from hmmtools.model._decoder_tables import TrigramModelOwner
    from hmmtools.segmentation.tagger_config import TaggerConfig

BUFFER_CAPACITY = BUFFER_LENGTH + PADDING  # characters
ENTITY_TAGS = "nr", "ns", "nt"  # person, location, organization
# The user's constraints on the boundary before a character. A text rule overrides a forced one.
FORBIDDEN_BOUNDARY_BYTE = bytes([FORBIDDEN_BOUNDARY])
FORCED_BOUNDARY_BYTE = bytes([FORCED_BOUNDARY])


@cython.final
@cclass
class DecoderConfigOwner:
    """Owns a DecoderConfig and the buffers that it points to."""

    buffer = declare(bytearray, visibility="readonly")
    user_tags = declare(list[str], visibility="readonly")
    config: pointer[DecoderConfig]
    owned_buffers: list[object]

    def __init__(
        self, symbol_table: memoryview, drop_punctuation: bint, temperature: float
    ) -> None:
        self.buffer = bytearray(cython.sizeof(DecoderConfig))
        self.config = cast(pointer[DecoderConfig], get_buffer_pointer(self.buffer))
        self.owned_buffers = []
        self.config[0].symbol_table = cast(u32p, retain_buffer(self.owned_buffers, symbol_table))
        weights = compute_cost_weights(temperature)
        self.config[0].scorer.cost_weights = cast(f64p, retain_buffer(self.owned_buffers, weights))
        self.config[0].drop_punctuation = drop_punctuation

    def set_trigram_model(self, owner: TrigramModelOwner, training_size: float) -> None:
        """Use a trigram model that was trained on `training_size` characters."""
        self.config[0].scorer.log_training_size = log2(training_size + 1)
        self.owned_buffers.append(owner)
        model = cast(pointer[TrigramModel], get_buffer_pointer(owner.buffer))
        self.config[0].scorer.trigram_model = model[0]

    def set_first_order_model(self, parameters: Buffer) -> None:
        """Use a first-order HMM with the four BMES states."""
        self.owned_buffers.append(parameters)
        self.config[0].scorer.hmm = bind_parameters(4, parameters)

    def use_folding(self, folding: OutputFolding) -> None:
        """Fold each word on output, and before it is looked up among the stop words."""
        self.owned_buffers.append(folding)
        self.config[0].folds = cast(pointer[FoldTable], get_buffer_pointer(folding.buffer))[0]

    def set_lexicons(self, entries: Lexicon | None, stop_words: Lexicon | None) -> None:
        """Copy the Trie structs; call it again whenever `Lexicon.get_summary` changes."""
        self.owned_buffers += [entries, stop_words]
        self.user_tags = list(entries.tags) if entries else []
        if entries:
            self.config[0].entries = cast(pointer[Trie], get_buffer_pointer(entries.buffer))[0]
        if stop_words:
            trie = cast(pointer[Trie], get_buffer_pointer(stop_words.buffer))
            self.config[0].stop_words = trie[0]


@cython.final
@cclass
class Workspace:
    """Owns a DecodeBuffer and its arrays. Those of an optional pass are allocated on demand."""

    buffer = declare(bytearray, visibility="readonly")
    decode_buffer: pointer[DecodeBuffer]
    owned_buffers: list[object]

    def __init__(self, config_owner: DecoderConfigOwner) -> None:
        self.buffer, self.owned_buffers = bytearray(cython.sizeof(DecodeBuffer)), [config_owner]
        buffer = self.decode_buffer = cast(pointer[DecodeBuffer], get_buffer_pointer(self.buffer))
        buffer[0].config = config_owner.config
        text = address(buffer[0].text)
        text[0].source = cast(u32p, self.allocate_array(4))
        buffer[0].visible_text = cast(u32p, self.allocate_array(4))
        buffer[0].output.scratch_text = cast(u32p, self.allocate_array(4))
        text[0].symbols = cast(u16p, self.allocate_array(2))
        text[0].source_offsets = cast(u16p, self.allocate_array(2))
        text[0].classes = self.allocate_array(1)
        text[0].constraints = self.allocate_array(1)
        text[0].boundaries = self.allocate_array(1)
        text[0].reserved = self.allocate_array(1)
        buffer[0].user_constraints = self.allocate_array(1)
        text[0].backpointers = cast(u64p, self.allocate_array(8))
        buffer[0].transition_costs = cast(i16p, self.allocate_array(2 * TRANSITION_COUNT))
        buffer[0].tokens = cast(pointer[Token], self.allocate_array(cython.sizeof(Token)))
        if max_length := config_owner.config[0].entries.max_length:
            dictionary = address(buffer[0].dictionary)
            dictionary[0].boundary_matches = self.allocate_matches(max_length)
            dictionary[0].inner_matches = self.allocate_matches(max_length)
            dictionary[0].start_mask = self.allocate_array(1)
            dictionary[0].deferred_lengths = self.allocate_array(1)
            dictionary[0].length_masks = self.allocate_array(1)
            dictionary[0].rule_constraints = self.allocate_array(1)
        start_line(buffer)

    @cfunc
    def allocate_array(self, item_size: isize) -> u8p:
        """Return a zeroed array with `item_size` bytes for each index of the buffer."""
        memory = allocate_zeros(item_size * (BUFFER_LENGTH + PADDING), dense=False)
        return cast(u8p, retain_buffer(self.owned_buffers, memory))

    @cfunc
    def allocate_matches(self, max_length: isize) -> Matches:
        matches = declare(Matches)
        matches.items = cast(u64p, self.allocate_array(8 * max_length))
        matches.cursors = cast(u64p, self.allocate_array(8))
        matches.ends, matches.max_length = cast(u32p, self.allocate_array(1)), 0
        return matches

    def set_output_flags(self, flags: cython.int) -> None:
        """Select what the following calls compute, and allocate the arrays that `flags` needs."""
        buffer = self.decode_buffer
        buffer[0].output_flags = flags
        if flags & (SEARCH | CONFIDENCE) and not buffer[0].lattice.state_marginals:
            lattice = address(buffer[0].lattice)
            lattice[0].next_boundary_probabilities = cast(
                f32p, self.allocate_array(4 * STATE_COUNT)
            )
            lattice[0].state_marginals = cast(f32p, self.allocate_array(4 * STATE_COUNT))
        if flags & (SEARCH | BM25) and not buffer[0].search.subword_cache:
            # For each character: a token of each length, a best token, and a copy of that.
            token_bytes = cython.sizeof(Token) * (MAX_SEARCH_TOKEN_LENGTH + 2)
            buffer[0].tokens = cast(pointer[Token], self.allocate_array(token_bytes))
            buffer[0].search.rule_constraints = self.allocate_array(1)
            cache = self.allocate_array(8 * SUBWORD_CACHE_SIZE // BUFFER_LENGTH)
            buffer[0].search.subword_cache = cast(u64p, cache)
            buffer[0].search.bm25_text = cast(u32p, self.allocate_array(4 * BM25_TEXT_FACTOR))

    def get_tagging_flags(self) -> int:
        """Return the output flags for tags, and for entities if `set_tagger` got an NER model."""
        return TAGGING | (MERGE_ENTITIES if self.decode_buffer[0].tagger.ner_model else 0)

    def set_tagger(self, tagger_config: TaggerConfig) -> None:
        """Bind the tagger's tables and allocate its state. Call it before TAGGING is set."""
        tables = address(self.decode_buffer[0].tagger)
        state = address(self.decode_buffer[0].tagging)
        self.owned_buffers.append(tagger_config)
        pos_model = get_buffer_pointer(tagger_config.pos_lexicon.buffer)
        tables[0].pos_model = cast(pointer[PosModel], pos_model)
        tables[0].user_tag_ids = cast(u16p, get_buffer_pointer(tagger_config.user_tag_ids))
        tables[0].coarse_tags = get_buffer_pointer(tagger_config.coarse_tags)
        selected_tags = tagger_config.selected_tags
        tables[0].selected_tags = cython.NULL
        if selected_tags:
            tables[0].selected_tags = get_buffer_pointer(selected_tags)
        decoder = address(state[0].pos_decoder)
        if not decoder[0].columns:
            decoder[0].columns = cast(
                pointer[PosColumn], self.allocate_array(cython.sizeof(PosColumn))
            )
            size = MAX_TAG_CANDIDATES * cython.sizeof(TagCandidate)
            decoder[0].oov_candidates = cast(pointer[TagCandidate], self.allocate_array(size))
        if tagger_config.ner_model:
            ner_model = get_buffer_pointer(tagger_config.ner_model.buffer)
            tables[0].ner_model = cast(pointer[NerModel], ner_model)
            entity_tags = tagger_config.select_tags(tagger_config.entity_types).selected_tags
            tables[0].entity_tags = cast(u8p, retain_buffer(self.owned_buffers, entity_tags))
            columns = cast(pointer[NerColumn], self.allocate_array(cython.sizeof(NerColumn)))
            state[0].ner_columns = columns + 1  # a column of padding precedes index 0
        if tagger_config.create_entity_pass:
            self.owned_buffers.append(owner := tagger_config.create_entity_pass())
            state[0].entity_pass = cast(pointer[EntityPass], get_buffer_pointer(owner.buffer))
        reset_pos_decoder(decoder)
