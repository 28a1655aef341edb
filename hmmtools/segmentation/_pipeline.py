# build: avx2
"""Runs the passes of segmentation over a stream of text, in a buffer of fixed size.

The passes are: symbol lookup, text rules, split entries, Viterbi decoding, word entries, and then,
if a token list is needed, tagging, probabilities, search tokens, filtering and BM25 tokens.

The buffer starts with the last two final characters, as context. Complete lines are segmented
together. A line that fills the buffer is decoded to the buffer's end and is final up to
LOOKAHEAD_LENGTH characters before it, where the best paths have merged; the rest is decoded again.
Buffers are aligned to the line's start, so neither read sizes nor threads can change the output.
"""

import cython
from cython import address, bint, cfunc, declare, exceptval, inline, nogil, pointer, void
from cython.cimports.hmmtools.decoder._forward_backward import (
    compute_line_marginals, compute_token_probabilities,
)  # fmt: skip
from cython.cimports.hmmtools.decoder._viterbi import decode_boundaries
from cython.cimports.hmmtools.decoder.types import (
    CHUNK_LENGTH, CONTROL, DROPPED, FORBIDDEN_BOUNDARY, FORCED_BOUNDARY, IN_ENTRY, TEXT_START,
    UNCONSTRAINED, Text,
)  # fmt: skip
from cython.cimports.hmmtools.formats.entry_types import FORBIDDEN_ENTRY, SPLIT_ENTRY, WORD_ENTRY
from cython.cimports.hmmtools.io._utf8 import read_chars
from cython.cimports.hmmtools.native.types import isize, u32, u32s, u8p
from cython.cimports.hmmtools.native.unicode import IGNORABLE, LF, SENTENCE_BOUNDARY, SPACE
from cython.cimports.hmmtools.segmentation._bm25_tokens import build_bm25_tokens
from cython.cimports.hmmtools.segmentation._dictionary_matching import (
    apply_split_entries, apply_word_entries,
)  # fmt: skip
from cython.cimports.hmmtools.segmentation._folding import mark_folded_stop_words
from cython.cimports.hmmtools.segmentation._ignorables import remove_ignorables
from cython.cimports.hmmtools.segmentation._search_tokens import add_search_tokens
from cython.cimports.hmmtools.segmentation._tagging_pass import tag_buffer, tag_search_tokens
from cython.cimports.hmmtools.segmentation._text_rules import apply_text_rules
from cython.cimports.hmmtools.segmentation._tokens import (
    list_tokens, mark_by_tag, mark_punctuation, remove_tokens,
)  # fmt: skip
from cython.cimports.hmmtools.segmentation._trie import mark_stop_words
from cython.cimports.hmmtools.segmentation.types import (
    BM25, BUFFER_LENGTH, CONFIDENCE, LIST_CONTROLS, LOOKAHEAD_LENGTH, ONLY_ENTITIES, PADDING,
    READ_CHUNK_LENGTH, SEARCH, TAGGING, DecodeBuffer,
)  # fmt: skip
from cython.cimports.hmmtools.tagging._pos_viterbi import reset_pos_decoder
from cython.cimports.libc.string import memcpy, memmove, memset


@cfunc
@nogil
@exceptval(check=False)
def start_line(buffer: pointer[DecodeBuffer]) -> void:
    """Empty the buffer, and set its context to the end of a line."""
    text = address(buffer[0].text)
    for i in range(TEXT_START):
        text[0].source[i], text[0].symbols[i], text[0].classes[i] = LF, SENTENCE_BOUNDARY, SPACE
    memset(text[0].boundaries, 1, TEXT_START + 1)
    buffer[0].length = buffer[0].end = buffer[0].source_end = TEXT_START
    if buffer[0].output_flags & TAGGING:
        reset_pos_decoder(address(buffer[0].tagging.pos_decoder))


@cfunc
@inline
@nogil
@exceptval(check=False)
def look_up_symbols(buffer: pointer[DecodeBuffer], end: isize) -> isize:
    """Fill the symbols, classes and initial constraints; return `end` less the ignorables."""
    text, symbol_table = address(buffer[0].text), buffer[0].config[0].symbol_table
    source, symbols, classes = text[0].source, text[0].symbols, text[0].classes
    entry_bits: u32 = 0
    code_point_bits: u32 = 0
    entries = declare(u32s[512])
    for chunk_index in range((end - TEXT_START + CHUNK_LENGTH - 1) // CHUNK_LENGTH):
        start = TEXT_START + CHUNK_LENGTH * chunk_index
        length = min(CHUNK_LENGTH, end - start)
        for i in range(length):
            entries[i] = symbol_table[source[start + i]]
        for i in range(length):  # a separate loop, so that it is vectorized
            symbols[start + i], classes[start + i] = entries[i] & 0xFFFF, entries[i] >> 16
            entry_bits |= entries[i]
            code_point_bits |= source[start + i]
    buffer[0].code_point_bits = code_point_bits
    memset(classes + end, SPACE, PADDING)
    if buffer[0].has_user_constraints:
        memcpy(
            text[0].constraints + TEXT_START,
            buffer[0].user_constraints + TEXT_START,
            end - TEXT_START,
        )
    else:
        memset(text[0].constraints + TEXT_START, UNCONSTRAINED, end - TEXT_START)
    text[0].code_points = source
    if entry_bits >> 16 & IGNORABLE:
        text[0].code_points = buffer[0].visible_text
        memcpy(text[0].code_points, source, 4 * TEXT_START)
        end = remove_ignorables(text, TEXT_START, end)
        memset(classes + end, SPACE, PADDING)
        memset(text[0].code_points + end, 0, 4 * PADDING)
    starts_word: bint = text[0].boundaries[TEXT_START]
    text[0].constraints[TEXT_START] = FORCED_BOUNDARY if starts_word else FORBIDDEN_BOUNDARY
    text[0].constraints[end] = UNCONSTRAINED
    return end


@cfunc
@inline
@nogil
@exceptval(check=False)
def find_boundaries(buffer: pointer[DecodeBuffer], end: isize) -> void:
    """Choose the boundaries up to `end`, from the text rules, the model and the dictionary."""
    config, text = buffer[0].config, address(buffer[0].text)
    scorer, trie = address(config[0].scorer), address(config[0].entries)
    apply_text_rules(text, TEXT_START, end)
    if buffer[0].output_flags & SEARCH:
        memcpy(buffer[0].search.rule_constraints, text[0].constraints, end + 1)
    text[0].transition_costs = cython.NULL
    if trie[0].entry_types or buffer[0].output_flags & (SEARCH | CONFIDENCE):
        text[0].transition_costs = buffer[0].transition_costs
    if trie[0].entry_types or buffer[0].tagger.ner_model:
        memset(text[0].reserved + TEXT_START, 0, end + 1 - TEXT_START)
    if trie[0].entry_types & SPLIT_ENTRY:
        apply_split_entries(address(buffer[0].dictionary), trie, text, end)
    decode_boundaries(scorer, text, TEXT_START, end)
    if trie[0].entry_types & (WORD_ENTRY | FORBIDDEN_ENTRY):
        apply_word_entries(address(buffer[0].dictionary), config, text, end)


@cfunc
@inline
@nogil
@exceptval(check=False)
def find_final_end(text: pointer[Text], end: isize) -> isize:
    """Return the end of the final boundaries: of a line, or of a word before the lookahead."""
    if text[0].code_points[end - 1] == LF:
        return end
    max_end = end = end - LOOKAHEAD_LENGTH
    while end > TEXT_START and (not text[0].boundaries[end] or text[0].reserved[end] == IN_ENTRY):
        end -= 1
    return end if end > TEXT_START else max_end


@cfunc
@inline
@nogil
@exceptval(check=False)
def build_token_list(buffer: pointer[DecodeBuffer], decoded_end: isize) -> void:
    """Fill `tokens` with the final tokens, after the passes that `output_flags` selects."""
    config, text, flags = buffer[0].config, address(buffer[0].text), buffer[0].output_flags
    tokens = buffer[0].tokens
    count = list_tokens(text, TEXT_START, buffer[0].end, flags & (LIST_CONTROLS | TAGGING), tokens)
    if flags & TAGGING:
        count = tag_buffer(buffer, count, decoded_end)
    if flags & (SEARCH | CONFIDENCE):
        scorer = address(config[0].scorer)
        compute_line_marginals(scorer, text, TEXT_START, decoded_end, buffer[0].lattice)
        compute_token_probabilities(buffer[0].lattice, text[0].reserved, tokens, count)
    if flags & SEARCH:
        count = add_search_tokens(buffer, count, decoded_end)
        if flags & TAGGING:
            tag_search_tokens(buffer, count)
    if config[0].drop_punctuation:
        mark_punctuation(text[0].classes, tokens, count)
    if config[0].stop_words.entry_types and config[0].folds.words:
        mark_folded_stop_words(config, text[0].code_points, tokens, count)
    elif config[0].stop_words.entry_types:
        mark_stop_words(address(config[0].stop_words), text[0].code_points, tokens, count)
    tagger = address(buffer[0].tagger)
    tag_filter = tagger[0].entity_tags if flags & ONLY_ENTITIES else tagger[0].selected_tags
    is_filtered: bint = flags & TAGGING and tag_filter != cython.NULL
    if is_filtered:
        mark_by_tag(tag_filter, tokens, count)
    removed_flags: cython.int = DROPPED
    if flags & TAGGING and not flags & LIST_CONTROLS:
        removed_flags |= CONTROL
    drops_words: bint = config[0].drop_punctuation or config[0].stop_words.entry_types
    if removed_flags & CONTROL or is_filtered or drops_words:
        count = remove_tokens(tokens, count, removed_flags)
    if flags & BM25:
        count = build_bm25_tokens(buffer, count)
    if text[0].code_points != text[0].source:
        for k in range(count):
            if flags & BM25 and not tokens[k].flags & CONTROL:
                continue  # it does not index the source
            tokens[k].start = text[0].source_offsets[tokens[k].start]
            tokens[k].stop = text[0].source_offsets[tokens[k].stop]
    buffer[0].token_count = count


@cfunc
@nogil
@exceptval(check=False)
def segment_buffer(buffer: pointer[DecodeBuffer], added_count: isize) -> void:
    """Accept `added_count` more characters of `source`; segment complete lines or a full buffer."""
    config, text = buffer[0].config, address(buffer[0].text)
    old_length = buffer[0].length
    end = buffer[0].length = old_length + added_count
    memset(text[0].source + end, 0, 4 * PADDING)
    while end > old_length and text[0].source[end - 1] != LF:
        end -= 1
    buffer[0].token_count, buffer[0].has_token_list = 0, True
    if end == old_length and buffer[0].length < BUFFER_LENGTH:
        return
    decoded_end = look_up_symbols(buffer, end if end > old_length else BUFFER_LENGTH)
    find_boundaries(buffer, decoded_end)
    buffer[0].end = find_final_end(text, decoded_end)
    has_ignorables: bint = text[0].code_points != text[0].source
    drops_words: bint = config[0].drop_punctuation or config[0].stop_words.entry_types
    needs_tokens: bint = buffer[0].output_flags & ~LIST_CONTROLS
    buffer[0].has_token_list = needs_tokens or has_ignorables or drops_words
    if buffer[0].has_token_list:
        build_token_list(buffer, decoded_end)
    final_index = buffer[0].end
    buffer[0].source_end = text[0].source_offsets[final_index] if has_ignorables else final_index


@cfunc
@nogil
@exceptval(check=False)
def shift_buffer(buffer: pointer[DecodeBuffer]) -> void:
    """Remove the final characters from the buffer, except the last two, which become context."""
    text = address(buffer[0].text)
    shift = buffer[0].source_end - TEXT_START
    if not shift:
        return
    buffer[0].length -= shift
    memmove(text[0].source, text[0].source + shift, 4 * buffer[0].length)
    memmove(buffer[0].user_constraints, buffer[0].user_constraints + shift, buffer[0].length)
    shift = buffer[0].end - TEXT_START
    memmove(text[0].symbols, text[0].symbols + shift, 2 * TEXT_START)
    memmove(text[0].classes, text[0].classes + shift, TEXT_START)
    memmove(text[0].boundaries, text[0].boundaries + shift, TEXT_START + 1)
    buffer[0].end = buffer[0].source_end = TEXT_START


@cfunc
@nogil
@exceptval(check=False)
def segment_next_chunk(
    buffer: pointer[DecodeBuffer],
    source: pointer[u8p],
    end: u8p,
    constraints: pointer[u8p],
    keep_invalid: bint,
) -> bint:
    """Shift the buffer, and read and segment more UTF-8 from `source[0]`, which is advanced.

    `constraints[0]` is null or has the user's constraint before each character; it is advanced too.
    Return False at `end`, or at an invalid byte unless `keep_invalid` is set.
    """
    shift_buffer(buffer)
    length = buffer[0].length
    # The tagger's tables displace the word model from the caches, so they alternate less often.
    read_length: isize = READ_CHUNK_LENGTH * (3 if buffer[0].output_flags & TAGGING else 1)
    max_count: isize = min(BUFFER_LENGTH - length, read_length)
    added_count = read_chars(source, end, buffer[0].text.source + length, max_count, keep_invalid)
    buffer[0].has_user_constraints = constraints[0] != cython.NULL
    if constraints[0]:
        memcpy(buffer[0].user_constraints + length, constraints[0], added_count)
        constraints[0] += added_count
    segment_buffer(buffer, added_count)
    return added_count > 0
