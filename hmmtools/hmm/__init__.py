"""Any first-order hidden Markov model: estimation, inference and text formats."""
