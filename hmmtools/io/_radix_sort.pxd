from hmmtools.io.key_value_record cimport KeyValueRecord
from hmmtools.native.types cimport isize

cdef void radix_sort(KeyValueRecord* records, isize count) noexcept nogil
