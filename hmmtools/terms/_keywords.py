# build: optimize glue
"""Ranks the keywords of each line."""

from __future__ import annotations

from array import array
from typing import Any

import cython
from cython import (
    address, bint, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer, void,
)  # fmt: skip
from cython.cimports.hmmtools.decoder.types import TEXT_START
from cython.cimports.hmmtools.io._radix_sort import radix_sort
from cython.cimports.hmmtools.io.key_value_record import KeyValueRecord
from cython.cimports.hmmtools.native.id_table import (
    IdTable, clear_id_table, create_id_table, find_id, resize_id_table,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import (
    f64p, get_buffer_pointer, isize, retain_buffer, u32, u32p, u64, u8p,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import LF, TAB
from cython.cimports.hmmtools.segmentation.types import (
    BUFFER_LENGTH, KEEP_TERMS_WHOLE, LIST_CONTROLS, MIN_NOGIL_LENGTH, TAGGING, DecodeBuffer,
)  # fmt: skip
from cython.cimports.hmmtools.terms._candidates import (
    configure_finder, find_candidates, read_next_tokens,
)  # fmt: skip
from cython.cimports.hmmtools.terms._features import (
    compute_features, initialize_term, record_occurrence, score_term,
)  # fmt: skip
from cython.cimports.hmmtools.terms.types import (
    FEATURE_COUNT, MAX_TERM_LENGTH, Candidate, CandidateFinder, Features, Term, to_string,
)  # fmt: skip
from cython.cimports.libc.math import exp
from cython.cimports.libc.string import memcmp, memcpy

from hmmtools.errors import format_parameter
from hmmtools.native.memory import allocate_zeros
from hmmtools.terms._candidates import CandidateFinderOwner

MAX_TERMS = 20_000  # the highest number of terms that can be requested
MAX_LINE_TERMS = declare(isize, 1 << 17)  # distinct terms of a line; then the rarest are evicted
INITIAL_SLOT_COUNT = declare(u64, 2048)  # of the id table, which grows for a long line
OUTPUT_CHUNK_LENGTH = declare(isize, 1 << 15)  # characters written per release of the GIL
MAX_COMPARED_KEYWORDS = declare(isize, 100)  # a term is tested for redundancy with only the best


def check_term_count(max_count: Any) -> None:  # in Cython, `int` would reject numpy's integers
    if not 1 <= max_count <= MAX_TERMS:
        raise ValueError(f"{format_parameter('n')} must be from 1 to {MAX_TERMS}, got {max_count}")


@cfunc
@inline
@nogil
@exceptval(check=False)
def has_substring(term: pointer[Term], part: pointer[Term]) -> bint:
    for i in range(term[0].length - part[0].length + 1):
        if term[0].surface[i] == part[0].surface[0]:
            if not memcmp(term[0].surface + i, part[0].surface, 4 * part[0].length):
                return True
    return False


@cython.final
@cclass
class KeywordRanker:
    """Collects the terms of a line and selects its keywords. Each thread needs its own."""

    owned_buffers: list[object]
    buffer: pointer[DecodeBuffer]
    finder: pointer[CandidateFinder]
    weights: f64p
    term_ids: IdTable  # by hash, for the current line
    terms: pointer[Term]  # by id, from 1
    # After `rank_terms`, each key has a cost (a negated score in millionths) above a 32-bit id.
    ranking: pointer[KeyValueRecord]
    keyword_count: isize  # of the last complete line
    output: u32p  # code points
    output_length: isize
    line_start: isize  # an index into `buffer`; negative if the line began in an earlier chunk
    examples = declare(list[tuple[str, list[float]]], visibility="public")
    """If it is a list, each candidate is appended with its features, for fitting the weights."""

    def __init__(self, owner: CandidateFinderOwner, weights: array[float]) -> None:
        assert len(weights) == FEATURE_COUNT, "refit the weights with recipe/fit_terms.py"
        owned_buffers = self.owned_buffers = [owner]
        self.finder = configure_finder(owner, LIST_CONTROLS | TAGGING | KEEP_TERMS_WHOLE)
        self.buffer = self.finder[0].buffer
        self.weights = cast(f64p, retain_buffer(owned_buffers, weights))
        self.term_ids = create_id_table(owned_buffers, allocate_zeros, MAX_LINE_TERMS)
        resize_id_table(address(self.term_ids), INITIAL_SLOT_COUNT)
        terms = allocate_zeros((MAX_LINE_TERMS + 1) * cython.sizeof(Term), False)
        self.terms = cast(pointer[Term], retain_buffer(owned_buffers, terms))
        ranking = allocate_zeros(MAX_LINE_TERMS * cython.sizeof(KeyValueRecord), False)
        self.ranking = cast(pointer[KeyValueRecord], retain_buffer(owned_buffers, ranking))
        # A chunk may end a long line, and each of its own characters is in at most ten candidates.
        capacity = OUTPUT_CHUNK_LENGTH + (MAX_TERM_LENGTH + 1) * MAX_TERMS + 16 * BUFFER_LENGTH
        self.output = cast(u32p, retain_buffer(owned_buffers, allocate_zeros(4 * capacity, False)))
        self.line_start = TEXT_START

    @cfunc
    @nogil
    @exceptval(check=False)
    def evict_rare_terms(self) -> void:
        """Remove the half of the terms with the lowest counts. Among ties, the earlier stay."""
        count, records = self.term_ids.count, self.ranking
        for i in range(count):
            records[i].key, records[i].value = ~self.terms[i + 1].count << 32 | i + 1, 0
        radix_sort(records, count)
        for i in range(count // 2):
            old_id: u32 = cast(u32, records[i].key)
            records[i].key, records[i].value = old_id, self.term_ids.keys[old_id]
        radix_sort(records, count // 2)
        clear_id_table(address(self.term_ids))
        for i in range(count // 2):
            new_id = find_id(address(self.term_ids), records[i].value, True)
            self.terms[new_id] = self.terms[records[i].key]

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def add_candidate(self, ngram: Candidate) -> void:
        if self.term_ids.count == MAX_LINE_TERMS:
            self.evict_rare_terms()
        previous_count = self.term_ids.count
        if 2 * previous_count == cast(isize, self.term_ids.slot_count):
            resize_id_table(address(self.term_ids), 4 * self.term_ids.slot_count)
        term = self.terms + find_id(address(self.term_ids), ngram.hash, True)
        if self.term_ids.count > previous_count:
            term[0].count = 0
            term[0].offset = self.buffer[0].tokens[ngram.first].start - self.line_start
            initialize_term(term, self.finder, ngram)
        record_occurrence(term, self.finder, ngram)

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def add_candidates_before(self, token_index: isize, index: isize, count: isize) -> isize:
        """Add the candidates from `index` on that start before a token. Return the next index."""
        candidates = self.finder[0].candidates
        while index < count and candidates[index].first < token_index:
            self.add_candidate(candidates[index])
            index += 1
        return index

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def is_eligible(self, term: pointer[Term]) -> bint:
        """A noun of one character is a keyword only if it is repeated, or selected by its tag."""
        return term[0].length > 1 or term[0].count > 1 or self.finder[0].has_tag_filter

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def is_redundant(self, term: pointer[Term], keyword_count: isize) -> bint:
        """Test whether `term` and a better keyword nest, or overlap at their first occurrences."""
        may_nest: bint = self.finder[0].max_words == 1 or self.finder[0].has_tag_filter
        for i in range(min(keyword_count, MAX_COMPARED_KEYWORDS)):
            keyword = self.terms + self.ranking[i].value
            if (
                term[0].offset < keyword[0].offset + keyword[0].length
                and keyword[0].offset < term[0].offset + term[0].length
            ):
                return True
            if not may_nest and (has_substring(term, keyword) or has_substring(keyword, term)):
                return True
        return False

    @cfunc
    @nogil
    @exceptval(check=False)
    def rank_terms(self) -> void:
        """Sort the line's terms by descending score, to a millionth, and then by position."""
        count = self.term_ids.count
        for i in range(count):
            term = self.terms + i + 1
            for side in range(2):  # an unknown word has the id 0, whose count is 0
                edge_id = find_id(address(self.term_ids), term[0].edge_hashes[side], False)
                term[0].edge_counts[side] = self.terms[edge_id].count
        for i in range(count):
            cost: u64 = cast(u64, (1000 - score_term(self.terms + i + 1, self.weights)) * 1e6)
            self.ranking[i].key = cost << 32 | i + 1
        radix_sort(self.ranking, count)

    @cfunc
    def add_examples(self) -> void:
        features = declare(Features)
        for i in range(self.term_ids.count):
            term = self.terms + cast(u32, self.ranking[i].key)
            if self.is_eligible(term):
                compute_features(term, features.values)
                values = [features.values[k] for k in range(FEATURE_COUNT)]
                self.examples.append((to_string(term[0].surface, term[0].length), values))

    @cfunc
    @nogil
    @exceptval(check=False)
    def select_keywords(self, max_count: isize) -> void:
        """Finish a line: move its keywords to the front of `ranking`, with their ids as values."""
        self.rank_terms()
        if self.examples is not None:
            with cython.gil:
                self.add_examples()
        ranking, count = self.ranking, cast(isize, 0)
        for i in range(self.term_ids.count):
            if count == max_count:
                break
            term_id: u32 = cast(u32, ranking[i].key)
            term = self.terms + term_id
            if self.is_eligible(term) and not self.is_redundant(term, count):
                ranking[count].key, ranking[count].value = ranking[i].key, term_id
                count += 1
        self.keyword_count = count
        clear_id_table(address(self.term_ids))
        resize_id_table(address(self.term_ids), INITIAL_SLOT_COUNT)

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def write_keywords(self) -> void:
        """Append the selected keywords to `output`, as a TAB-separated line."""
        cursor: u32p = self.output + self.output_length
        for i in range(self.keyword_count):
            term = self.terms + self.ranking[i].value
            memcpy(cursor, term[0].surface, 4 * MAX_TERM_LENGTH)
            cursor[term[0].length] = TAB
            cursor += term[0].length + 1
        cursor -= self.keyword_count > 0  # the LF replaces the last TAB
        cursor[0] = LF
        self.output_length = cursor + 1 - self.output

    @cfunc
    @nogil
    @exceptval(check=False)
    def scan_text(self, cursor: pointer[u8p], end: u8p, max_count: isize, writes: bint) -> void:
        """Select the keywords of each line, up to `end` or until `output` is full.

        They are written to `output` only if `writes` is true.
        """
        buffer, finder, self.output_length = self.buffer, self.finder, 0
        while self.output_length < OUTPUT_CHUNK_LENGTH and read_next_tokens(finder, cursor, end):
            candidate_count, index = find_candidates(finder), cast(isize, 0)
            for k in range(buffer[0].token_count):
                if buffer[0].text.source[buffer[0].tokens[k].start] == LF:
                    index = self.add_candidates_before(k, index, candidate_count)
                    self.select_keywords(max_count)
                    if writes:
                        self.write_keywords()
                    self.line_start = buffer[0].tokens[k].stop
            self.add_candidates_before(buffer[0].token_count, index, candidate_count)
            self.line_start -= buffer[0].source_end - TEXT_START

    @cfunc
    def process_text(self, cursor: pointer[u8p], end: u8p, max_count: isize, writes: bint) -> void:
        """Call `scan_text`, without the GIL if the text is long enough to pay for releasing it."""
        if end - cursor[0] > MIN_NOGIL_LENGTH:
            with nogil:
                self.scan_text(cursor, end, max_count, writes)
        else:
            self.scan_text(cursor, end, max_count, writes)

    def feed(self, data: bytes, max_count: Any) -> str:
        """Return a line of TAB-separated keywords for each line that the UTF-8 `data` completes."""
        check_term_count(max_count)
        cursor, lines = get_buffer_pointer(data), ""
        end = cursor + len(data)
        while cursor < end:
            self.process_text(address(cursor), end, max_count, True)
            lines += to_string(self.output, self.output_length)
        return lines

    def extract_keywords(self, text: Any, max_count: Any) -> list[tuple[str, float]]:
        """Return the keywords of the whole string `text`, the best first, with their weights.

        A weight is the odds of being a keyword, relative to the odds of the best.
        """
        data: bytes = text.replace("\n", "\t").encode("utf-8", "replace") + b"\n"
        check_term_count(max_count)
        cursor = get_buffer_pointer(data)
        self.process_text(address(cursor), cursor + len(data), max_count, False)
        min_cost: float = self.ranking[0].key >> 32
        keywords = []
        for i in range(self.keyword_count):
            term = self.terms + self.ranking[i].value
            weight = exp((min_cost - (self.ranking[i].key >> 32)) / 1e6)
            keywords.append((to_string(term[0].surface, term[0].length), weight))
        return keywords
