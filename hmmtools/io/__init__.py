"""Reading, writing, worker threads and external sorting."""
