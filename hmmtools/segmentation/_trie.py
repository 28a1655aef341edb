"""The trie of the user's dictionary entries, and the search for its entries in a text.

The trie is one hash table with linear probing, and a node is the index of its slot. From the high
bits down, a slot has 1 + the parent node (0 for the root), the code point (21 bits) and flags (8
bits). A split entry has a child SPLIT_OFFSET_BASE + k for each offset k at which it is split.

A batch of entries is UTF-8 with one line for each entry: a byte for the entry type, the text, and
optionally a TAB and a tag.
"""

import cython
from cython import (
    address, bint, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer, void,
)  # fmt: skip
from cython.cimports.hmmtools.decoder.types import DROPPED, TEXT_START, Text, Token, is_whole_word
from cython.cimports.hmmtools.formats.entry_types import (
    FORBIDDEN_ENTRY, MAX_ENTRY_LENGTH, SPLIT_ENTRY, STOP_ENTRY, WORD_ENTRY,
)  # fmt: skip
from cython.cimports.hmmtools.io._utf8 import read_chars
from cython.cimports.hmmtools.native.id_table import IdTable, create_id_table, find_id
from cython.cimports.hmmtools.native.types import (
    HASH_MULTIPLIER, copy_bytes, get_buffer_pointer, isize, isizes, likely, prefetch, retain_buffer,
    u16p, u32, u32p, u32s, u64, u64p, u64s, u8p,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import ASCII_SPACE, CODE_POINT_COUNT, LF, TAB
from cython.cimports.hmmtools.segmentation.dictionary_types import Matches
from cython.cimports.hmmtools.segmentation.types import Trie
from cython.cimports.libc.string import memchr

from hmmtools.errors import HmmError
from hmmtools.native.memory import round_to_huge_pages, allocate_zeros

DIRECT_SLOT_COUNT = declare(u64, 0x10000)  # the root's children, indexed by code point
ROOT = declare(isize, -1)
HAS_CHILDREN = declare(u64, 16)  # flag: the node has children
OVERFLOW = declare(u64, 32)  # flag: some key probed past this slot
MATCH_TYPE_MASK = declare(u64, WORD_ENTRY | SPLIT_ENTRY | FORBIDDEN_ENTRY)
OBSOLETE_TYPE_FLAG = declare(u32, 64)  # ignored; releases up to 0.5 stored it for large lists
MAX_TAG_COUNT = declare(isize, 30000)
SPLIT_OFFSET_BASE = declare(u32, CODE_POINT_COUNT)


@cfunc
@inline
@nogil
@exceptval(check=False)
def make_edge_key(node: isize, code_point: u32) -> u64:
    return cast(u64, node + 1) << 21 | code_point


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_home_slot(trie: Trie, key: u64) -> u64:
    """Return the slot at which the probe sequence of `key` starts."""
    if key < DIRECT_SLOT_COUNT:
        return key
    hash_value: u64 = (key ^ key >> 23) * HASH_MULTIPLIER >> 32
    return DIRECT_SLOT_COUNT + (hash_value * (trie.slot_count - DIRECT_SLOT_COUNT) >> 32)


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_next_slot(trie: Trie, i: u64) -> u64:
    return i + 1 if i + 1 < trie.slot_count else DIRECT_SLOT_COUNT


@cfunc
@inline
@nogil
@exceptval(check=False)
def should_probe_next(slot: u64, key: u64) -> bint:
    """Return whether `key` is not in a slot with the value `slot`, but may be in a later one."""
    return (slot & OVERFLOW != 0) & (slot >> 8 != key)


@cfunc
@inline
@nogil
@exceptval(check=False)
def probe_slots(trie: Trie, key: u64, i: u64) -> u64:
    """Return the slot that has `key`, probing from slot `i`; or another slot if `key` is absent."""
    while should_probe_next(trie.slots[i], key):
        i = get_next_slot(trie, i)
    return i


@cfunc
@nogil
@exceptval(check=False)
def find_child(trie: Trie, node: isize, code_point: u32) -> isize:
    """Return the child of `node` for `code_point`, or -1."""
    key = make_edge_key(node, code_point)
    i = probe_slots(trie, key, get_home_slot(trie, key))
    return cast(isize, i) if trie.slots[i] >> 8 == key else -1


@cfunc
@nogil
@exceptval(check=False)
def insert_child(trie: Trie, node: isize, code_point: u32) -> u64:
    """Return the child of `node` for `code_point`, creating it if necessary."""
    key = make_edge_key(node, code_point)
    i = get_home_slot(trie, key)
    while trie.slots[i] and trie.slots[i] >> 8 != key:
        trie.slots[i] |= OVERFLOW
        i = get_next_slot(trie, i)
    trie.slots[i] |= key << 8
    if node != ROOT:
        trie.slots[node] |= HAS_CHILDREN
    return i


@cfunc
@nogil
@exceptval(check=False)
def insert_entry(trie: Trie, entry_type: u32, code_points: u32p, length: isize) -> isize:
    """Return the node of an entry, creating it if necessary. Skip a split entry's spaces."""
    node = ROOT
    for i in range(length):
        if entry_type != SPLIT_ENTRY or code_points[i] != ASCII_SPACE:
            node = insert_child(trie, node, code_points[i])
    return node


@cfunc
@nogil
@exceptval(check=False)
def set_entry_type(
    trie: Trie, node: isize, entry_type: u32, code_points: u32p, length: isize
) -> void:
    """Set the type of the entry at `node`. It replaces an earlier one, except for STOP_ENTRY."""
    if trie.slots[node] & SPLIT_ENTRY and entry_type != STOP_ENTRY:
        for offset in range(MAX_ENTRY_LENGTH):
            if (split_node := find_child(trie, node, SPLIT_OFFSET_BASE + offset)) >= 0:
                trie.slots[split_node] &= ~cast(u64, SPLIT_ENTRY)
    if entry_type != STOP_ENTRY:
        trie.slots[node] &= ~MATCH_TYPE_MASK
    if entry_type == SPLIT_ENTRY:
        space_count: isize = 0
        for i in range(length):
            if code_points[i] == ASCII_SPACE:
                split_node = insert_child(trie, node, SPLIT_OFFSET_BASE + i - space_count)
                trie.slots[split_node] |= SPLIT_ENTRY
                space_count += 1
    trie.slots[node] |= entry_type


@cfunc
@inline
@nogil
@exceptval(check=False)
def fold_code_point(trie: Trie, code_point: u32) -> u32:
    return code_point + trie.folds[code_point] if trie.folds else code_point


@cclass
class Lexicon:
    """Owns a Trie and the buffers that it points to."""

    buffer = declare(bytearray, visibility="readonly")
    tags = declare(list[str], visibility="readonly")
    """The distinct tags of the entries; the id of a tag is its index plus 1."""
    owned_buffers: list[object]
    trie: pointer[Trie]
    tag_ids: IdTable
    spare_capacity: isize
    undo_logs: list[list[tuple[int, int, int]]]  # for each push: (node, old flags, old tag id)

    def __init__(
        self, batches: list[bytes], folds: memoryview | None = None, spare_capacity: isize = 0
    ) -> None:
        """Build the trie of `batches`. With `folds`, the variants of an entry match too.

        `spare_capacity` is the number of characters that `push_entries` may add later.
        """
        self.buffer, self.owned_buffers, self.tags = bytearray(cython.sizeof(Trie)), [], []
        self.spare_capacity, self.undo_logs = spare_capacity, []
        trie = self.trie = cast(pointer[Trie], get_buffer_pointer(self.buffer))
        node_count = spare_capacity + sum([count_max_nodes(batch) for batch in batches])
        trie[0].slot_count = DIRECT_SLOT_COUNT + 3 * node_count // 2 + 4096
        size = round_to_huge_pages(8 * trie[0].slot_count)
        slots = allocate_zeros(size, dense=node_count > DIRECT_SLOT_COUNT)
        trie[0].slots = cast(u64p, retain_buffer(self.owned_buffers, slots))
        if folds is not None:
            trie[0].folds = cast(u32p, retain_buffer(self.owned_buffers, folds))
        if spare_capacity or sum([b"\t" in batch for batch in batches]):
            slot_tags = allocate_zeros(2 * trie[0].slot_count, dense=False)
            trie[0].tags = cast(u16p, retain_buffer(self.owned_buffers, slot_tags))
            self.tag_ids = create_id_table(self.owned_buffers, allocate_zeros, MAX_TAG_COUNT)
        for batch in batches:
            self.add_batch(batch, None, False)

    def push_entries(self, batch: bytes, preserve_splits: bint) -> bool:
        """Add entries so that `pop_entries` can undo it. Return False if they exceed the capacity.

        With `preserve_splits`, an entry does not override a split entry.
        """
        self.spare_capacity -= count_max_nodes(batch)
        if self.spare_capacity < 0:
            return False
        self.undo_logs.append([])
        self.add_batch(batch, self.undo_logs[len(self.undo_logs) - 1], preserve_splits)
        return True

    def pop_entries(self) -> None:
        """Undo the last `push_entries`. Its nodes remain, with their previous types and tags."""
        for node, flags, tag in reversed(self.undo_logs.pop()):
            self.trie[0].slots[node] = self.trie[0].slots[node] & ~MATCH_TYPE_MASK | flags
            self.trie[0].tags[node] = tag

    def get_summary(self) -> tuple[int, int, int]:
        """Return the values that a DecoderConfigOwner copies and that `push_entries` can change."""
        return self.trie[0].entry_types, self.trie[0].max_length, len(self.tags)

    @cfunc
    def log_split_offsets(
        self, node: isize, length: isize, mask: u64, undo_log: list[tuple[int, int, int]]
    ) -> None:
        """Make `pop_entries` reset the split offsets of `node` to their current flags in `mask`."""
        for offset in range(length):
            if (split_node := find_child(self.trie[0], node, SPLIT_OFFSET_BASE + offset)) >= 0:
                undo_log.append((split_node, self.trie[0].slots[split_node] & mask, 0))

    @cfunc
    def add_batch(
        self, batch: bytes, undo_log: list[tuple[int, int, int]] | None, preserve_splits: bint
    ) -> None:
        """Insert the entries of `batch`, and record the previous values in `undo_log` if given."""
        trie, cursor, code_points = self.trie, get_buffer_pointer(batch), declare(u32s[256])
        end = cursor + len(batch)
        while cursor < end and (stop := cast(u8p, memchr(cursor, LF, end - cursor))):
            entry_type = cursor[0] & ~OBSOLETE_TYPE_FLAG
            tab = cast(u8p, memchr(cursor, TAB, stop - cursor))
            cursor += 1
            text_end = tab if tab else stop
            length = read_chars(address(cursor), text_end, code_points, MAX_ENTRY_LENGTH, False)
            if not length or cursor != text_end or entry_type > STOP_ENTRY:
                raise ValueError("a saved word list is damaged: an entry is malformed")
            for i in range(length):
                code_points[i] = fold_code_point(trie[0], code_points[i])
            trie[0].entry_types |= entry_type
            trie[0].max_length = max(trie[0].max_length, length)
            node = insert_entry(trie[0], entry_type, code_points, length)
            if node == ROOT:
                raise ValueError("a saved word list is damaged: a split entry has only spaces")
            if undo_log is not None:
                undo_log.append((node, trie[0].slots[node] & MATCH_TYPE_MASK, trie[0].tags[node]))
                if trie[0].slots[node] & SPLIT_ENTRY:
                    self.log_split_offsets(node, length, SPLIT_ENTRY, undo_log)
            if not (preserve_splits and trie[0].slots[node] & SPLIT_ENTRY):
                set_entry_type(trie[0], node, entry_type, code_points, length)
            if undo_log is not None and entry_type == SPLIT_ENTRY:
                self.log_split_offsets(node, length, 0, undo_log)
            if tab:
                trie[0].tags[node] = self.intern_tag(tab + 1, stop - tab - 1)
            cursor = stop + 1

    @cfunc
    def intern_tag(self, tag: u8p, size: isize) -> u32:
        """Return the 1-based id of a tag of `size` bytes, adding it to `tags` if it is new."""
        key: u64 = 0
        for i in range(size):
            key = (key ^ tag[i]) * HASH_MULTIPLIER
        tag_id = find_id(address(self.tag_ids), key, True)
        if not tag_id:
            raise HmmError(
                f"the word lists have over {MAX_TAG_COUNT} tags; check the order of their columns"
            )
        if tag_id > len(self.tags):
            self.tags.append(copy_bytes(tag, size).decode())
        return tag_id


@cfunc
def count_max_nodes(batch: bytes) -> isize:
    """Return an upper bound on the nodes of `batch`: its characters, less types, tags and LFs."""
    data = get_buffer_pointer(batch)
    count: isize = 0
    in_tag: bint = False
    for i in range(len(batch)):
        in_tag = data[i] == TAB or (in_tag and data[i] != LF)
        count += (data[i] & 0xC0 != 0x80) & (not in_tag)
    return max(count - 2 * batch.count(b"\n"), 0)


@cfunc
@inline
@nogil
@exceptval(check=False)
def find_node(trie: pointer[Trie], code_points: u32p, length: isize) -> isize:
    """Return the node of `length` code points, or a negative number."""
    node = ROOT
    for i in range(length):
        node = find_child(trie[0], node, fold_code_point(trie[0], code_points[i]))
        if node < 0:
            break
    return node


@cfunc
@nogil
@exceptval(check=False)
def get_entry_flags(trie: pointer[Trie], code_points: u32p, length: isize) -> cython.int:
    """Return the entry type flags of `length` code points; 0 if they are not an entry."""
    node = find_node(trie, code_points, length)
    if node < 0:
        return 0
    return trie[0].slots[node] & (WORD_ENTRY | SPLIT_ENTRY | FORBIDDEN_ENTRY | STOP_ENTRY)


@cfunc
@nogil
@exceptval(check=False)
def mark_stop_words(
    trie: pointer[Trie], code_points: u32p, tokens: pointer[Token], count: isize
) -> void:
    """Flag as DROPPED each token that is a stop word.

    The first two characters decide most tokens, with no unpredictable branch.
    """
    table, keys, indices = trie[0], declare(u64s[256]), declare(u64s[256])
    for chunk_index in range((count + 255) // 256):
        chunk, size = tokens + 256 * chunk_index, min(count - 256 * chunk_index, 256)
        for k in range(size):
            first: u64 = fold_code_point(table, code_points[chunk[k].start])
            second = fold_code_point(table, code_points[chunk[k].start + 1])
            bigram_key = make_edge_key(first, second)
            single_mask: u64 = -cast(u64, chunk[k].stop - chunk[k].start == 1)
            keys[k] = first & single_mask | bigram_key & ~single_mask
            bigram_slot = get_home_slot(table, bigram_key)
            indices[k] = min(first, DIRECT_SLOT_COUNT) & single_mask | bigram_slot & ~single_mask
            # The top bit selects the slow path: the first node is not the code point itself.
            keys[k] |= cast(u64, first >= DIRECT_SLOT_COUNT) << 63
            prefetch(table.slots + indices[k])
        for k in range(size):
            slot, length = table.slots[indices[k]], chunk[k].stop - chunk[k].start
            is_found: bint = slot >> 8 == keys[k]
            flags: u64 = slot & -cast(u64, is_found)
            is_displaced: bint = should_probe_next(slot, keys[k])
            if not likely(keys[k] >> 63 | is_displaced | is_found & (length > 2) == 0):
                flags = get_entry_flags(trie, code_points + chunk[k].start, length)
            chunk[k].flags |= DROPPED * (is_whole_word(chunk[k]) & (flags & STOP_ENTRY != 0))


@cfunc
@nogil
@exceptval(check=False)
def get_entry_tag(trie: pointer[Trie], code_points: u32p, length: isize) -> u32:
    """Return the tag id of an entry, or 0. `trie.tags` must not be null."""
    node = find_node(trie, code_points, length)
    return trie[0].tags[node] if node >= 0 else 0


@cfunc
@nogil
@exceptval(check=False)
def has_split_at(trie: pointer[Trie], node: isize, offset: isize) -> bint:
    """Return whether the split entry at `node` has a boundary at `offset`."""
    split_node = find_child(trie[0], node, SPLIT_OFFSET_BASE + offset)
    return split_node >= 0 and trie[0].slots[split_node] & SPLIT_ENTRY != 0


@cfunc
@nogil
@exceptval(check=False)
def advance_cursors(
    trie: Trie,
    text: pointer[Text],
    cursors: u64p,
    cursor_count: isize,
    length: isize,
    matches: u64p,
    match_count: pointer[isize],
) -> isize:
    """Advance each cursor, (1 + node) << 32 | start, to `length` characters.

    Append the complete entries to `matches` and update `match_count[0]`. Keep the cursors that can
    continue, and return their count. The cursors advance together, in loops with no branch that
    depends on the text.
    """
    keys, nodes = declare(u64s[256]), declare(u64s[256])
    displaced = declare(isizes[256])
    code_points = text[0].code_points + length - 1
    type_mask: u64 = WORD_ENTRY | SPLIT_ENTRY | FORBIDDEN_ENTRY if length > 1 else SPLIT_ENTRY
    active_count: isize = 0
    match_end: isize = match_count[0]
    offset: isize
    for offset in range(0, cursor_count, 256):
        size: isize = min(256, cursor_count - offset)
        for k in range(size):
            start: u64 = cast(u32, cursors[offset + k])
            keys[k] = cursors[offset + k] >> 32 << 21 | fold_code_point(trie, code_points[start])
            nodes[k] = get_home_slot(trie, keys[k])
            prefetch(trie.slots + nodes[k])
        displaced_count: isize = 0
        for k in range(size):
            displaced[displaced_count] = k
            displaced_count += should_probe_next(trie.slots[nodes[k]], keys[k])
        for i in range(displaced_count):
            k = displaced[i]
            nodes[k] = probe_slots(trie, keys[k], get_next_slot(trie, nodes[k]))
        for k in range(size):
            slot = trie.slots[nodes[k]]
            flags = slot & -cast(u64, slot >> 8 == keys[k])
            cursor: u64 = nodes[k] + 1 << 32 | cast(u32, cursors[offset + k])
            cursors[active_count] = matches[match_end] = cursor
            active_count += flags & HAS_CHILDREN != 0
            match_end += flags & type_mask != 0
    match_count[0] = match_end
    return active_count


@cfunc
@inline
@nogil
@exceptval(check=False)
def start_cursors(trie: Trie, code_points: u32p, cursors: u64p, cursor_count: isize) -> isize:
    """Do the first step of `advance_cursors` faster: a common character is its own node index."""
    active_count: isize = 0
    for k in range(cursor_count):
        node: isize = fold_code_point(trie, code_points[cursors[k]])
        if (
            not likely(node < cast(isize, DIRECT_SLOT_COUNT))
            and (node := find_child(trie, ROOT, node)) < 0
        ):
            continue
        cursors[active_count] = cast(u64, node + 1) << 32 | cursors[k]
        active_count += trie.slots[node] & HAS_CHILDREN != 0
    return active_count


@cfunc
@nogil
@exceptval(check=False)
def find_matches(
    trie: pointer[Trie], text: pointer[Text], start_mask: u8p, end: isize, matches: pointer[Matches]
) -> void:
    """Fill `matches` with the entries that start where `start_mask` is 1."""
    cursors, code_points = matches[0].cursors, text[0].code_points
    cursor_count: isize = 0
    for i in range(TEXT_START, end):
        cursors[cursor_count] = i
        cursor_count += start_mask[i]
    match_count: isize = 0
    length: isize = 0
    if not trie[0].entry_types & SPLIT_ENTRY:  # only split entries match one character
        cursor_count = start_cursors(trie[0], code_points, cursors, cursor_count)
        length, matches[0].ends[1] = 1, 0
    while cursor_count and length < trie[0].max_length:
        length += 1
        cursor_count = advance_cursors(
            trie[0], text, cursors, cursor_count, length, matches[0].items, address(match_count)
        )
        matches[0].ends[length] = match_count
    matches[0].max_length = length
