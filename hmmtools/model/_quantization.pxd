from hmmtools.native.types cimport f64p, isize, u64, u8p
from hmmtools.io.key_value_record cimport KeyValueRecord

cdef u64 quantize_importance(double importance) noexcept nogil
cdef void quantize_costs(f64p scores, isize count, u8p output) noexcept nogil
cdef u64 quantize_cost_reduction(double score, isize transition) noexcept nogil
cdef double dequantize_score(KeyValueRecord record, isize transition) noexcept nogil
