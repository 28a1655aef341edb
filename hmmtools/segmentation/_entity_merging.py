"""Merges the tagged tokens of each named entity into one token.

Split entries and forbidden words can prevent an entity; the user's tags cannot.
"""

import cython
from cython import address, bint, cast, cfunc, declare, exceptval, inline, nogil, pointer, void
from cython.cimports.hmmtools.decoder.types import (
    CONTROL, ENDS_WORD, FORBIDDEN_BOUNDARY, FORCED_BOUNDARY, IN_ENTRY, STARTS_ENTRY, STARTS_WORD,
    TEXT_START, UNCONSTRAINED, Text, Token,
)  # fmt: skip
from cython.cimports.hmmtools.formats.entry_types import FORBIDDEN_ENTRY
from cython.cimports.hmmtools.model.pos_layout import NO_TAG
from cython.cimports.hmmtools.native.types import (
    isize, likely, load64, u16, u16p, u16s, u32, u32p, u32s, u64, u8, u8p,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import ASCII_SPACE, LETTER, PUNCTUATION
from cython.cimports.hmmtools.segmentation._trie import get_entry_flags, get_entry_tag
from cython.cimports.hmmtools.segmentation.types import (
    KEEP_TERMS_WHOLE, ONLY_ENTITIES, DecodeBuffer, Trie,
)  # fmt: skip
from cython.cimports.hmmtools.tagging._ner_viterbi import decode_entity_labels
from cython.cimports.hmmtools.tagging.ner_types import (
    ANY_LABEL, ENDS_SENTENCE, NO_CONTINUATION, ONLY_OUTSIDE, OUTSIDE, NerColumn,
)  # fmt: skip
from cython.cimports.libc.string import memcpy

SENTENCE_END_CHARACTERS = "。！？；!?;"
SENTENCE_ENDS = declare(u32s[7], list(map(ord, SENTENCE_END_CHARACTERS)))
OTHER_PROPER_NOUN_INDEX = declare(isize, 3)  # in `entity_tag_ids`, after the three entity types


@cfunc
@inline
@nogil
@exceptval(check=False)
def ends_sentence(code_point: u32) -> bint:
    is_found: bint = False
    for i in range(7):  # with no branch, so that a loop of calls is vectorized
        is_found |= code_point == SENTENCE_ENDS[i]
    return is_found


@cfunc
@inline
@nogil
@exceptval(check=False)
def has_nonzero_byte(data: u8p, size: isize) -> bint:
    """Return whether any of `size` bytes, at least one, is nonzero. This may read 7 more."""
    bits: u64 = 0
    while not likely(size <= 8):
        bits, data, size = bits | load64(data), data + 8, size - 8
    return bits | load64(data) << 64 - 8 * size != 0


def contains_sentence_end(word: str) -> bool:
    """Return whether the entity decoder ends a sentence at `word`; the recipe does the same."""
    return not set(SENTENCE_END_CHARACTERS).isdisjoint(word)


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_entity_tag(tag_ids: u16p, tag: u16) -> bint:
    return tag == tag_ids[0] or tag == tag_ids[1] or tag == tag_ids[2]


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_user_tag(buffer: pointer[DecodeBuffer], token: Token) -> u16:
    """Return the tag that a word list or a correction gives the token's text, or NO_TAG."""
    trie = address(buffer[0].config[0].entries)
    if not trie[0].tags:
        return NO_TAG
    code_points = buffer[0].text.code_points + token.start
    entry_tag = get_entry_tag(trie, code_points, token.stop - token.start)
    return buffer[0].tagger.user_tag_ids[entry_tag]


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_user_constraint(buffer: pointer[DecodeBuffer], index: isize) -> cython.int:
    """Return the constraint that the matches of `keep` put on the boundary before `index`."""
    if not buffer[0].has_user_constraints:
        return UNCONSTRAINED
    text = address(buffer[0].text)
    offset = text[0].source_offsets[index] if text[0].code_points != text[0].source else index
    return buffer[0].user_constraints[offset]


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_latin_letter(text: pointer[Text], index: isize) -> bint:
    code_point = text[0].code_points[index]
    is_latin: bint = code_point < 0x250 or 0x1E00 <= code_point < 0x1F00
    return is_latin and text[0].classes[index] == LETTER


@cfunc
@nogil
@exceptval(check=False)
def may_span_space(buffer: pointer[DecodeBuffer], index: isize) -> bint:
    """Return whether an entity may contain the space at `index`, as in Sam Altman.

    The space must be between two Latin letters, and not beside a split entry or a kept match.
    """
    text = address(buffer[0].text)
    return (
        is_latin_letter(text, index - 1)
        and is_latin_letter(text, index + 1)
        and not text[0].reserved[index]
        and get_user_constraint(buffer, index) != FORCED_BOUNDARY
        and get_user_constraint(buffer, index + 1) != FORCED_BOUNDARY
    )


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_depth_change(text: pointer[Text], index: isize) -> isize:
    """Return 1 if the character at `index` is an opening bracket, -1 if a closing one, else 0."""
    if likely(text[0].classes[index] != PUNCTUATION):
        return 0
    code_point = text[0].code_points[index]
    if code_point in (ord("("), ord("（"), ord("["), ord("［"), ord("【"), ord("〔"), ord("《")):
        return 1
    if code_point in (ord(")"), ord("）"), ord("]"), ord("］"), ord("】"), ord("〕"), ord("》")):
        return -1
    return 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def has_unpaired_bracket(text: pointer[Text], start: isize, stop: isize) -> bint:
    depth: isize = 0
    for index in range(start, stop):
        depth += get_depth_change(text, index)
        if depth < 0:
            break
    return depth != 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def find_last_token(columns: pointer[NerColumn], index: isize, count: isize) -> isize:
    """Return the index of the last token of the entity that starts at the token `index`."""
    while index + 1 < count and columns[index].label % 4 in (1, 2):  # B or M
        index += 1
    return index


@cfunc
@nogil
@exceptval(check=False)
def relabel_sentence(buffer: pointer[DecodeBuffer], stop: isize) -> isize:
    """Decode again the sentence that the token `stop` ends, and return its first token's index."""
    columns, pos_columns = buffer[0].tagging.ner_columns, buffer[0].tagging.pos_decoder.columns
    start = stop
    while start and columns[start - 1].constraint != ENDS_SENTENCE:
        start -= 1
    next_column = columns[stop]  # the decoder overwrites it
    decode_entity_labels(
        buffer[0].tagger.ner_model, columns + start, pos_columns + start,
        buffer[0].text.code_points, buffer[0].tokens + start, stop - start,
    )  # fmt: skip
    columns[stop] = next_column
    return start


@cfunc
@nogil
@exceptval(check=False)
def exclude_unpaired_brackets(buffer: pointer[DecodeBuffer], count: isize) -> void:
    """Relabel each sentence that has an entity with an unpaired bracket, until none has one.

    The brackets of such an entity are constrained to be outside any entity.
    """
    text, tokens, columns = address(buffer[0].text), buffer[0].tokens, buffer[0].tagging.ner_columns
    has_changed: bint = False  # whether a constraint in the current sentence has changed
    k: isize = 0
    while k <= count:  # the column at `count` ends a sentence
        if likely(columns[k].label == OUTSIDE):
            if has_changed and columns[k].constraint == ENDS_SENTENCE:
                k, has_changed = relabel_sentence(buffer, k), False
            else:
                k += 1
            continue
        last_index = find_last_token(columns, k, count)
        if has_unpaired_bracket(text, tokens[k].start, tokens[last_index].stop):
            has_changed = True
            for i in range(k, last_index + 1):
                if has_unpaired_bracket(text, tokens[i].start, tokens[i].stop):
                    columns[i].constraint = ONLY_OUTSIDE
        k = last_index + 1


@cfunc
@nogil
@exceptval(check=False)
def label_entities(buffer: pointer[DecodeBuffer], count: isize) -> void:
    """Set the entity label in the NER column of each of the first `count` tokens.

    No entity continues across a boundary that whitespace, a rule or a split entry forces, except
    where `may_span_space` allows it. No entity has an unpaired bracket.
    """
    text, tokens, columns = buffer[0].text, buffer[0].tokens, buffer[0].tagging.ner_columns
    sentence_ends = cast(u8p, text.backpointers)  # unused after decoding
    for i in range(TEXT_START, tokens[count - 1].stop if count else 0):
        sentence_ends[i] = ends_sentence(text.code_points[i])
    for k in range(count):
        start, flags = tokens[k].start, tokens[k].flags
        constraint: u8 = NO_CONTINUATION * (text.constraints[start] == FORCED_BOUNDARY)
        if not likely(text.code_points[start - 1] != ASCII_SPACE):
            constraint = ANY_LABEL if may_span_space(buffer, start - 1) else NO_CONTINUATION
        if not likely(flags == STARTS_WORD | ENDS_WORD):
            constraint = ENDS_SENTENCE if flags & CONTROL else ONLY_OUTSIDE
        is_sentence_end = has_nonzero_byte(sentence_ends + start, tokens[k].stop - start)
        columns[k].constraint = constraint | ENDS_SENTENCE * is_sentence_end
    model, pos_columns = buffer[0].tagger.ner_model, buffer[0].tagging.pos_decoder.columns
    decode_entity_labels(model, columns, pos_columns, text.code_points, tokens, count)
    exclude_unpaired_brackets(buffer, count)
    if entity_pass := buffer[0].tagging.entity_pass:
        entity_pass[0].run(entity_pass, address(buffer[0].text), tokens, columns, count)


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_forbidden(trie: pointer[Trie], code_points: u32p, start: isize, stop: isize) -> bint:
    if not trie[0].entry_types & FORBIDDEN_ENTRY:
        return False
    return get_entry_flags(trie, code_points + start, stop - start) & FORBIDDEN_ENTRY


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_tag_filter(buffer: pointer[DecodeBuffer]) -> u8p:
    """Return an array by tag, nonzero if its tokens are output; null if all tokens are."""
    if buffer[0].output_flags & ONLY_ENTITIES:
        return buffer[0].tagger.entity_tags
    if buffer[0].output_flags & KEEP_TERMS_WHOLE:
        return buffer[0].tagger.coarse_tags
    return buffer[0].tagger.selected_tags


@cfunc
@inline
@nogil
@exceptval(check=False)
def choose_entity_tag(buffer: pointer[DecodeBuffer], entity: Token, entity_type: u16) -> u16:
    """Return the user's tag for the whole entity, if it has one, and otherwise `entity_type`.

    A filter on tags selects the entity by either. A user's tag that is itself an entity type
    replaces `entity_type`.
    """
    user_tag, tag_filter = get_user_tag(buffer, entity), get_tag_filter(buffer)
    if user_tag == NO_TAG:
        return entity_type
    if not tag_filter or tag_filter[user_tag] or buffer[0].tagger.entity_tags[user_tag]:
        return user_tag
    return entity_type


@cfunc
@inline
@nogil
@exceptval(check=False)
def splits_user_word(buffer: pointer[DecodeBuffer], index: isize) -> bint:
    """Return whether a boundary before `index` is inside a dictionary entry or a kept match."""
    text = address(buffer[0].text)
    if text[0].boundaries[index]:
        return False
    is_kept: bint = get_user_constraint(buffer, index) == FORBIDDEN_BOUNDARY
    return text[0].reserved[index] == IN_ENTRY or is_kept


@cfunc
@inline
@nogil
@exceptval(check=False)
def merge_crf_entities(buffer: pointer[DecodeBuffer], count: isize) -> isize:
    """Like merge_entities, for those of a CRF, which may start or end inside a token."""
    entity_pass, tokens = buffer[0].tagging.entity_pass, buffer[0].tokens
    entities, merged = entity_pass[0].entities, entity_pass[0].merged_tokens
    trie, code_points = address(buffer[0].config[0].entries), buffer[0].text.code_points
    entity_count: isize = 0
    for k in range(entity_pass[0].entity_count):
        start, end = entities[k].start, entities[k].end
        is_inside_word: bint = splits_user_word(buffer, start) or splits_user_word(buffer, end)
        entities[entity_count] = entities[k]
        entity_count += not (is_inside_word or is_forbidden(trie, code_points, start, end))
    entity_index: isize = 0
    merged_count: isize = 0
    covered_end: isize = 0
    for k in range(count):
        while covered_end < tokens[k].stop:
            token, entity = tokens[k], entities[entity_index]
            token.start = max(token.start, covered_end)
            if entity_index < entity_count and entity.start <= token.start:
                token.stop, token.probability = min(entity.end, buffer[0].end), entity.probability
                type_tag = entity_pass[0].type_tags[entity.type_id]
                token.tag = choose_entity_tag(buffer, token, type_tag)
                buffer[0].text.reserved[token.start] = STARTS_ENTRY
                entity_index += 1
            else:
                if entity_index < entity_count:
                    token.stop = min(token.stop, entity.start)
                has_entity_tag: bint = buffer[0].tagger.entity_tags[token.tag]
                if has_entity_tag and get_user_tag(buffer, token) == NO_TAG:
                    token.tag = (
                        buffer[0].tagger.ner_model[0].entity_tag_ids[OTHER_PROPER_NOUN_INDEX]
                    )
            merged[merged_count] = token
            merged_count, covered_end = merged_count + 1, token.stop
    for k in range(merged_count):
        tokens[k] = merged[k]
    return merged_count


@cfunc
@nogil
@exceptval(check=False)
def merge_entities(buffer: pointer[DecodeBuffer], count: isize) -> isize:
    """Merge the tokens of each labeled entity in place, and return the new token count.

    A token with an entity's tag that is in no entity gets the tag of other proper nouns, unless it
    has a user's tag.
    """
    if buffer[0].tagging.entity_pass and buffer[0].tagging.entity_pass[0].entities:
        return merge_crf_entities(buffer, count)
    tokens, columns = buffer[0].tokens, buffer[0].tagging.ner_columns
    trie, code_points = address(buffer[0].config[0].entries), buffer[0].text.code_points
    tag_ids = declare(u16s[4])  # a copy, which the compiler can keep in registers
    memcpy(tag_ids, buffer[0].tagger.ner_model[0].entity_tag_ids, cython.sizeof(tag_ids))
    output_count: isize = 0
    k: isize = 0
    while k < count:
        if likely(columns[k].label == OUTSIDE and not is_entity_tag(tag_ids, tokens[k].tag)):
            tokens[output_count] = tokens[k]
            output_count, k = output_count + 1, k + 1
            continue
        token, label, last_index = tokens[k], columns[k].label, find_last_token(columns, k, count)
        stop = tokens[last_index].stop
        if label != OUTSIDE and not is_forbidden(trie, code_points, token.start, stop):
            token.stop, k = stop, last_index
            token.tag = choose_entity_tag(buffer, token, tag_ids[(label - 1) // 4])
            # The token's probability then depends only on the boundaries at its ends.
            buffer[0].text.reserved[token.start] = STARTS_ENTRY
        else:
            for i in range(k, last_index + 1):
                columns[i].label = OUTSIDE
            if is_entity_tag(tag_ids, token.tag) and get_user_tag(buffer, token) == NO_TAG:
                token.tag = tag_ids[OTHER_PROPER_NOUN_INDEX]
        tokens[output_count] = token
        output_count, k = output_count + 1, k + 1
    return output_count
