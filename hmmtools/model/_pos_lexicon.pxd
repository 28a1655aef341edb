from hmmtools.model.pos_layout cimport RecordTable

cdef RecordTable bind_record_table(object slots, object records, list[object] owned_buffers)
