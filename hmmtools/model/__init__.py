"""The model file and the layout of its tables; see hmm-model(5)."""
