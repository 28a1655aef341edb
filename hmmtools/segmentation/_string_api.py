# build: optimize glue
"""Segments Python strings into lists of Python objects.

There are three layers, in this order:

- StringDecoder runs the pipeline on one string at a time, and converts its tokens to objects.
- DecoderPool has the idle decoders of one configuration, so that each thread gets its own.
- SegmenterBase has the public methods. Each acquires a decoder, runs it and releases it.

They share a module so that the calls between them are direct C calls, which matters for short
strings.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import cython
from cython import address, bint, cast, cclass, cfunc, declare, inline, nogil, pointer
from cython.cimports.cpython.unicode import (
    PyUnicode_DATA, PyUnicode_FromKindAndData, PyUnicode_KIND, PyUnicode_READ,
)  # fmt: skip
from cython.cimports.hmmtools.decoder.types import (
    CONTROL, ENDS_WORD, SEARCH_TOKEN, STARTS_WORD, TEXT_START, Token,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import (
    get_buffer_pointer, isize, likely, u16p, u32p, u64p, u64s,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import IGNORABLE, LF, SPACE
from cython.cimports.hmmtools.segmentation._folding import fold_string
from cython.cimports.hmmtools.segmentation._pipeline import segment_buffer, shift_buffer, start_line
from cython.cimports.hmmtools.segmentation._tagging_pass import tag_tokens
from cython.cimports.hmmtools.segmentation.string_cache import (
    CACHE_SLOT_BITS, CacheSlot, StringCache, allocate_list, copy_cached_token, create_token,
    make_tagged_key, make_word_key, prefetch_cache_entries, release_cached_tokens, set_list_item,
)  # fmt: skip
from cython.cimports.hmmtools.segmentation.types import (
    BM25, BUFFER_LENGTH, CONFIDENCE, LIST_TOKENS, LOOKAHEAD_LENGTH, MERGE_ENTITIES,
    MIN_NOGIL_LENGTH, ONLY_ENTITIES, SEARCH, TAGGING, WITH_OFFSETS, WITH_TAG, DecodeBuffer,
    FoldTable, to_ten_thousandths,
)  # fmt: skip
from cython.cimports.libc.string import memcpy

from hmmtools.segmentation._workspace import DecoderConfigOwner, Workspace
from hmmtools.native.memory import allocate_zeros

if TYPE_CHECKING:
    from hmmtools.segmentation.tagger_config import TaggerConfig

CACHE_THRESHOLD = declare(isize, 10000)  # characters that a decoder reads before it caches strings


@cfunc
def fold_tokens(table: FoldTable, tokens: list[Any]) -> None:
    """Fold in place each token, which is a word or a tuple that starts with one."""
    for k in range(len(tokens)):
        token = tokens[k]
        if not isinstance(token, tuple):
            tokens[k] = fold_string(table, token)
        elif (word := fold_string(table, token[0])) is not token[0]:
            tokens[k] = (word, *token[1:])


@cython.final
@cython.no_gc_clear  # `__dealloc__` reads `cache_memory`
@cclass
class StringDecoder:
    """The state with which one thread segments strings."""

    workspace: Workspace
    buffer: pointer[DecodeBuffer]
    next_idle: StringDecoder | None
    pool: DecoderPool | None  # while the decoder is in use
    cache_memory: object  # not a memoryview, which the garbage collector could release first
    cache: StringCache
    uncached_length: isize  # characters read before the cache was allocated
    tag_names: list[str] | None
    open_token_start: isize  # the source offset of a token that started in an earlier buffer
    emitted_end: isize  # the source offset up to which words and whitespace have been returned

    def __init__(self, config_owner: DecoderConfigOwner) -> None:
        self.workspace = Workspace(config_owner)
        self.buffer = cast(pointer[DecodeBuffer], get_buffer_pointer(self.workspace.buffer))

    def __dealloc__(self) -> None:
        release_cached_tokens(address(self.cache))

    @cfunc
    def allocate_cache_if_needed(self, length: isize) -> None:
        """Count `length` more characters, and allocate the string cache past CACHE_THRESHOLD."""
        self.uncached_length += length
        if self.uncached_length > CACHE_THRESHOLD:
            self.cache_memory = allocate_zeros(cython.sizeof(CacheSlot) << CACHE_SLOT_BITS).obj
            self.cache.slots = cast(pointer[CacheSlot], get_buffer_pointer(self.cache_memory))

    @cfunc
    def set_tagger(self, tagger_config: TaggerConfig) -> None:
        self.workspace.set_tagger(tagger_config)
        self.tag_names = tagger_config.tag_names

    @cfunc
    def segment_string(
        self, source: str, constraints: bytes | None, flags: cython.int, with_whitespace: bint
    ) -> list[object]:
        """Return the tokens of `source`, as the strings or tuples that `flags` selects."""
        length, unicode_kind, data = len(source), PyUnicode_KIND(source), PyUnicode_DATA(source)
        buffer = self.buffer
        code_points = buffer[0].text.source
        if not self.cache.slots:
            self.allocate_cache_if_needed(length)
        if with_whitespace or length >= BUFFER_LENGTH - TEXT_START:
            flags |= LIST_TOKENS
        if buffer[0].output_flags != flags:
            self.workspace.set_output_flags(flags)
        buffer[0].has_user_constraints = constraints is not None
        start_line(buffer)
        self.emitted_end = 0
        result: list[object] | None = None
        read_count: isize = 0  # characters, and after them one LF
        while True:
            added_count = min(BUFFER_LENGTH - buffer[0].length, length + 1 - read_count)
            origin = read_count - buffer[0].length  # the source offset of buffer index 0
            for i in range(read_count, min(read_count + added_count, length)):
                code_points[i - origin] = PyUnicode_READ(unicode_kind, data, i)
            if constraints is not None:
                memcpy(
                    buffer[0].user_constraints + buffer[0].length,
                    get_buffer_pointer(constraints) + read_count,
                    added_count,
                )
            read_count += added_count
            if read_count > length:
                code_points[length - origin] = LF
            if added_count > MIN_NOGIL_LENGTH:
                with nogil:
                    segment_buffer(buffer, added_count)
            else:
                segment_buffer(buffer, added_count)
            if not buffer[0].has_token_list:
                return self.collect_from_boundaries(source)
            if flags & BM25:
                search = buffer[0].search
                folded = PyUnicode_FromKindAndData(4, search.bm25_text, search.bm25_length)
                items = self.collect_tokens(folded, 0)
            else:
                items = self.collect_tokens(source, origin)
            if with_whitespace:
                items = self.insert_whitespace(source, items, origin, read_count > length)
            if result is None:
                result = items
            else:
                result.extend(items)
            if read_count > length:
                return result
            shift_buffer(buffer)

    @cfunc
    def strip_ignorables(self, value: object) -> str:
        """Return a word without its ignorables, which the tagger does not see in a text either."""
        word: str = "".join([value])  # type: ignore[list-item]  # TypeError unless it is a str
        symbol_table = self.buffer[0].config[0].symbol_table
        for character in word:
            if symbol_table[ord(character)] >> 16 == IGNORABLE:
                characters = [c for c in word if symbol_table[ord(c)] >> 16 != IGNORABLE]
                return "".join(characters) or word
        return word

    @cfunc
    def tag_words(self, words: list[str]) -> list[object]:
        """Return a (word, tag) tuple for each of `words`, which are tagged as one line."""
        buffer, tag_names = self.buffer, cast(list[str], self.tag_names)
        self.workspace.set_output_flags(LIST_TOKENS | TAGGING)
        start_line(buffer)
        result: list[object] = []
        while len(result) < len(words):
            batch = words[len(result) : len(result) + BUFFER_LENGTH - 1]
            is_last: bint = len(result) + len(batch) == len(words)
            visible_words = [self.strip_ignorables(word) for word in batch]
            utf32 = ("".join(visible_words) + "\n\n\n\n").encode("utf-32-le", "surrogatepass")
            tokens, start = buffer[0].tokens, cast(isize, 0)
            for k, word in enumerate([*visible_words, "\n"]):
                tokens[k].start, tokens[k].stop = start, start + len(word)
                tokens[k].flags = STARTS_WORD | ENDS_WORD | (CONTROL if k == len(batch) else 0)
                start += len(word)
            final_count: isize = len(batch) if is_last else len(batch) - LOOKAHEAD_LENGTH
            code_points = cast(u32p, get_buffer_pointer(utf32))
            tag_tokens(buffer, code_points, tokens, len(batch) + is_last, final_count)
            result += [(batch[k], tag_names[tokens[k].tag]) for k in range(final_count)]
        return result

    @cfunc
    def collect_from_boundaries(self, source: str) -> list[object]:
        """Return the words of a text that fits in the buffer, if no pass needed a token list."""
        text = self.buffer[0].text
        boundaries, classes = text.boundaries + TEXT_START, text.classes + TEXT_START
        stops = cast(u16p, text.backpointers)  # reused after decoding
        stop_count: isize = 0
        for i in range(1, self.buffer[0].end - TEXT_START + 1):
            stops[stop_count] = i
            stop_count += boundaries[i]
        starts = stops + BUFFER_LENGTH
        keys = cast(u64p, self.buffer[0].transition_costs)  # also reused
        count: isize = 0
        start: isize = 0
        for k in range(stop_count):
            stop: isize = stops[k]
            if likely(classes[stop - 1] != SPACE):
                starts[count], stops[count] = start, stop
                keys[count] = make_word_key(source, start, stop)
                count += 1
            start = stop
        cache, slots = address(self.cache), self.cache.slots
        prefetch_cache_entries(cache, keys, count)
        words: list[object] = allocate_list(count)
        for k in range(count):
            if not copy_cached_token(slots, keys[k], words, k):
                word = create_token(cache, keys[k], source, starts[k], stops[k], None)
                set_list_item(words, k, word)
        return words

    @cfunc
    @inline
    def make_item(self, text: object, start: isize, stop: isize, token: pointer[Token]) -> object:
        """Return `text`, or its tuple with the selected fields. `token` is null for whitespace."""
        flags = self.buffer[0].output_flags
        if not flags & (WITH_OFFSETS | WITH_TAG):
            return text
        tag = None
        if flags & WITH_TAG:
            tag = cast(list[str], self.tag_names)[token[0].tag] if token else "w"
            if not flags & WITH_OFFSETS:
                return text, tag
        if not flags & CONFIDENCE:
            return (text, start, stop) if tag is None else (text, start, stop, tag)
        probability = to_ten_thousandths(token[0].probability if token else 1) / 1e4
        if tag is None:
            return text, start, stop, probability
        return text, start, stop, tag, probability

    @cfunc
    def collect_tokens(self, source: str, origin: isize) -> list[object]:
        """Return the items of the tokens that end in the buffer, whose offset is `origin`."""
        tokens, count = self.buffer[0].tokens, self.buffer[0].token_count
        open_start = self.open_token_start
        cache, slots = address(self.cache), self.cache.slots
        tag_names = cast(list[str], self.tag_names)
        is_tagged_word: bint = self.buffer[0].output_flags & (WITH_OFFSETS | WITH_TAG) == WITH_TAG
        has_offsets: bint = self.buffer[0].output_flags & WITH_OFFSETS
        if count and not tokens[count - 1].flags & ENDS_WORD:
            count -= 1
            if tokens[count].flags & STARTS_WORD:
                self.open_token_start = origin + tokens[count].start
        items: list[object] = allocate_list(count)
        query_keys = declare(u64s[256])
        for chunk_index in range((count + 255) // 256):
            chunk, size = tokens + 256 * chunk_index, min(count - 256 * chunk_index, 256)
            for k in range(size):
                key = make_word_key(source, origin + chunk[k].start, origin + chunk[k].stop)
                key = key if chunk[k].flags & STARTS_WORD else 0
                query_keys[k] = make_tagged_key(key, chunk[k].tag) if is_tagged_word else key
            prefetch_cache_entries(cache, query_keys, size)
            for k in range(size):
                index, key = 256 * chunk_index + k, query_keys[k]
                starts_word: bint = chunk[k].flags & STARTS_WORD
                start: isize = origin + chunk[k].start if starts_word else open_start
                stop: isize = origin + chunk[k].stop
                if not copy_cached_token(slots, key, items, index):
                    tag = tag_names[chunk[k].tag] if is_tagged_word else None
                    set_list_item(items, index, create_token(cache, key, source, start, stop, tag))
                if has_offsets:
                    items[index] = self.make_item(items[index], start, stop, chunk + k)
        return items

    @cfunc
    def append_whitespace(self, source: str, stop: isize, output: list[object]) -> None:
        """Append a token for each whitespace character before `stop`; CR LF is one token."""
        while self.emitted_end < stop:
            start = self.emitted_end
            is_crlf: bint = source[start] == "\r" and start + 1 < stop and source[start + 1] == "\n"
            self.emitted_end += 2 if is_crlf else 1
            token = source[start : self.emitted_end]
            if token.isspace() or token == "\ufeff":  # and not part of a word that was dropped
                output.append(self.make_item(token, start, self.emitted_end, cython.NULL))

    @cfunc
    def insert_whitespace(
        self, source: str, items: list[object], origin: isize, is_last: bint
    ) -> list[object]:
        """Return the `items` of `collect_tokens`, with the whitespace between them."""
        tokens, count = self.buffer[0].tokens, self.buffer[0].token_count
        output: list[object] = []
        for k in range(count):
            if origin + tokens[k].start > self.emitted_end:
                self.append_whitespace(source, origin + tokens[k].start, output)
            if not tokens[k].flags & SEARCH_TOKEN:
                self.emitted_end = origin + tokens[k].stop
            if k < len(items):
                output.append(items[k])
        if is_last:
            self.append_whitespace(source, len(source), output)
        return output


@cython.final
@cclass
class DecoderPool:
    """The idle StringDecoders of a configuration, whose entries may change while none is in use."""

    version: object  # identifies the current entries; compared by identity
    config_owner: DecoderConfigOwner
    get_tagger_config: Callable[[bool], TaggerConfig]  # the argument: whether entities are needed
    first_idle: StringDecoder | None  # the head of a linked list
    active_count: isize

    def set_config(
        self, config_owner: DecoderConfigOwner, get_tagger_config: Callable[[bool], TaggerConfig]
    ) -> None:
        """Use another configuration, and discard the idle decoders."""
        self.config_owner, self.get_tagger_config = config_owner, get_tagger_config
        self.first_idle = None

    def try_lock(self) -> bool:
        """Make `acquire` fail until `unlock`. Return False if a decoder is in use."""
        with cython.critical_section(self):
            is_free: bint = not self.active_count
            if is_free:
                self.version, self.active_count = self, 1
        return bool(is_free)

    def unlock(self, version: object) -> None:
        """End `try_lock`; `version` identifies the entries that the configuration now has."""
        with cython.critical_section(self):
            self.version, self.active_count = version, 0

    @cfunc
    def acquire(self, version: object, flags: cython.int) -> StringDecoder | None:
        """Return a decoder that supports `flags`, or None if the pool has another `version`."""
        with cython.critical_section(self):
            if self.version is not version:
                return None
            decoder: StringDecoder | None = self.first_idle
            self.active_count += 1
            if decoder is not None:
                self.first_idle = decoder.next_idle
        if decoder is None:
            decoder = StringDecoder(self.config_owner)
        needs_ner_model: bint = flags & MERGE_ENTITIES and not decoder.buffer[0].tagger.ner_model
        if needs_ner_model or (flags & TAGGING and decoder.tag_names is None):
            decoder.set_tagger(self.get_tagger_config(bool(needs_ner_model)))
        decoder.pool = self
        return decoder


@cfunc
def release_decoder(decoder: StringDecoder) -> None:
    """Return `decoder` to the pool from which it was acquired."""
    pool = cast(DecoderPool, decoder.pool)
    decoder.pool = None
    with cython.critical_section(pool):
        decoder.next_idle, pool.first_idle = pool.first_idle, decoder
        pool.active_count -= 1


@cclass
class SegmenterBase:
    """Gives each call a StringDecoder of its own, so that any number of threads can segment."""

    _pool: DecoderPool | None
    _version: object
    _get_pool: Callable[[], tuple[DecoderPool, object]]
    _find_constraints: Callable[[str], bytes] | None
    _base_flags: cython.int  # the output flags of every call

    def __init__(
        self,
        get_pool: Callable[[], tuple[DecoderPool, object]],
        find_constraints: Callable[[str], bytes] | None,
        merge_entities: bint,
    ) -> None:
        """`get_pool` returns a pool and its version; it is called again when the version changes.

        `find_constraints`, if given, returns a constraint byte for each character of a text.
        """
        self._pool, self._get_pool, self._find_constraints = None, get_pool, find_constraints
        self._base_flags = MERGE_ENTITIES if merge_entities else 0

    @cfunc
    def _acquire_decoder(self, flags: cython.int) -> StringDecoder:
        pool: DecoderPool | None
        decoder: StringDecoder | None
        while True:
            with cython.critical_section(self):
                pool, version = self._pool, self._version
            if pool is not None and (decoder := pool.acquire(version, flags)) is not None:
                return decoder
            pool, version = self._get_pool()
            with cython.critical_section(self):
                self._pool, self._version = pool, version

    @cfunc
    def _segment(self, source: object, flags: cython.int, with_whitespace: bint) -> list[Any]:
        if not isinstance(source, str):
            raise TypeError(f"the text must be a str, not {type(source).__name__}")
        text = cast(str, source)
        constraints = None if self._find_constraints is None else self._find_constraints(text)
        flags |= self._base_flags
        flags |= TAGGING if flags & (WITH_TAG | MERGE_ENTITIES) else 0
        decoder = self._acquire_decoder(flags)
        items = decoder.segment_string(text, constraints, flags, with_whitespace)
        if decoder.buffer[0].config[0].folds.words and not flags & BM25:
            fold_tokens(decoder.buffer[0].config[0].folds, items)
        release_decoder(decoder)
        return items

    @cython.annotation_typing(False)
    def tag(self, text: str | Iterable[str], *, whitespace: bool = False) -> list[tuple[str, str]]:
        """Return each word with its POS tag. Words that are given in a list are not segmented."""
        if isinstance(text, (str, bytes)):
            return self._segment(text, WITH_TAG, whitespace)
        decoder = self._acquire_decoder(TAGGING)
        tagged_words: list[Any] = decoder.tag_words(list(text))
        release_decoder(decoder)
        return tagged_words

    @cython.annotation_typing(False)  # otherwise Cython rejects subclasses of str
    def cut(self, text: str, *, whitespace: bool = False) -> list[str]:
        """Return the words of `text` and, with `whitespace`, its whitespace."""
        return self._segment(text, 0, whitespace)

    @cython.annotation_typing(False)
    def spans(
        self, text: str, *, whitespace: bool = False, pos: bool = False, confidence: bool = False
    ) -> list[tuple[Any, ...]]:
        """Return each word with its offsets and, if requested, its tag and its probability."""
        flags = WITH_OFFSETS | (WITH_TAG if pos else 0) | (CONFIDENCE if confidence else 0)
        return self._segment(text, flags, whitespace)

    @cython.annotation_typing(False)
    def names(self, text: str) -> list[tuple[str, int, int, str]]:
        """Return each person, location and organization, with its offsets and its tag."""
        return self._segment(text, MERGE_ENTITIES | ONLY_ENTITIES | WITH_OFFSETS | WITH_TAG, False)

    @cython.annotation_typing(False)
    def search(self, text: str, *, whitespace: bool = False) -> list[tuple[str, int, int]]:
        """Return the spans, and among them subwords and likely alternative words."""
        return self._segment(text, WITH_OFFSETS | SEARCH, whitespace)

    @cython.annotation_typing(False)
    def _segment_for_bm25(self, text: str) -> list[str]:
        """Return the tokens for BM25. The configuration must fold its output."""
        return self._segment(text, BM25, False)

    @cython.annotation_typing(False)
    def confidence(self, text: str) -> list[tuple[str, int, int, float]]:
        """Return each word with its offsets and the probability that it is correct."""
        return self._segment(text, WITH_OFFSETS | CONFIDENCE, False)
