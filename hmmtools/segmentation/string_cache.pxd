# Creates the Python strings of tokens. Frequent short words, and (word, tag) tuples, are interned
# in a direct-mapped cache: a list then needs 8 bytes for a repeated word instead of 80.
#
# A slot has the key beside the object, so that a lookup reads one cache line. The key 0 means "not
# cacheable", and marks an empty slot.

from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.ref cimport Py_INCREF, Py_XDECREF, Py_XINCREF, PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND, PyUnicode_New, PyUnicode_Substring

from hmmtools.native.types cimport (
    HASH_MULTIPLIER, isize, likely, prefetch, select_pointer, u16p, u64, u64p,
)

cdef enum:
    CACHE_SLOT_BITS = 16  # log2 of the slot count

cdef struct CacheSlot:
    u64 key
    PyObject* token  # an owned reference, or null

cdef struct StringCache:
    CacheSlot* slots  # null until they are allocated
    u64 collision_count

cdef inline u64 make_word_key(str source, isize start, isize stop) noexcept:
    # Pack the characters and the length of a word of up to three UCS-2 characters; 0 for others.
    cdef u16p units = <u16p>PyUnicode_DATA(source) + start
    cdef u64 size = stop - start
    if PyUnicode_KIND(source) != 2 or size > 3:
        return 0
    return units[0] | <u64>units[size >> 1] << 16 | <u64>units[size - 1] << 32 | size << 48

cdef inline object create_word(str source, isize start, isize stop, u64 key):
    # A short word that starts outside Latin-1 is built from `key`, with no scan for its width.
    if key & 0xFFFF < 256:
        return PyUnicode_Substring(source, start, stop)
    cdef isize size = stop - start
    word = PyUnicode_New(size, 0xFFFF)
    cdef u16p units = <u16p>PyUnicode_DATA(word)
    units[0] = key & 0xFFFF
    units[size >> 1] = key >> 16 & 0xFFFF
    units[size - 1] = key >> 32 & 0xFFFF
    return word

cdef inline u64 make_tagged_key(u64 key, u64 tag) noexcept:
    return key | tag << 50 if key and 0 < tag < 1 << 14 else 0

cdef inline CacheSlot* get_slot(CacheSlot* slots, u64 key) noexcept:
    return slots + (key * HASH_MULTIPLIER >> (64 - CACHE_SLOT_BITS))

cdef inline void prefetch_cache_entries(StringCache* cache, u64p keys, isize count) noexcept:
    # Prefetch the slots of `count` keys, and then the objects of those that are cached.
    cdef CacheSlot* slots = cache.slots
    cdef CacheSlot* slot
    cdef isize k
    if slots:
        cache.collision_count += 1  # without a side effect, GCC would remove the call
        for k in range(count):
            prefetch(get_slot(slots, keys[k]))
        for k in range(count):
            slot = get_slot(slots, keys[k])
            prefetch(select_pointer(slot.key == keys[k], <char*>slot.token, <char*>slot))

cdef inline bint copy_cached_token(CacheSlot* slots, u64 key, list items, isize index) noexcept:
    # Set an item of a new list to the cached token of `key`, or return false if there is none.
    if not likely(key and slots and get_slot(slots, key).key == key):
        return False
    cdef PyObject* token = get_slot(slots, key).token
    Py_XINCREF(token)
    PySequence_Fast_ITEMS(items)[index] = token
    return True

cdef inline object create_token(
    StringCache* cache, u64 key, str source, isize start, isize stop, object tag
):
    # Return source[start:stop] or, unless `tag` is None, the tuple of that word and `tag`. Only one
    # collision in eight replaces a cached token, so that frequent words stay cached.
    cdef CacheSlot* slot
    token = create_word(source, start, stop, key)
    if tag is not None:
        token = token, tag
    if key and cache.slots:
        slot = get_slot(cache.slots, key)
        cache.collision_count += slot.key != 0
        if not slot.key or cache.collision_count % 8 == 0:
            Py_INCREF(token)
            Py_XDECREF(slot.token)
            slot.key, slot.token = key, <PyObject*>token
    return token

cdef inline void release_cached_tokens(StringCache* cache) noexcept:
    cdef isize i
    for i in range(1 << CACHE_SLOT_BITS if cache.slots else 0):
        Py_XDECREF(cache.slots[i].token)

cdef inline list allocate_list(isize size):
    # The caller must set each item exactly once, with `set_list_item` or `copy_cached_token`.
    return PyList_New(size)

cdef inline void set_list_item(list items, isize index, object item) noexcept:
    Py_INCREF(item)
    PyList_SET_ITEM(items, index, item)
