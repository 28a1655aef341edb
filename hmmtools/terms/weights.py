"""The weights of keywords and of new words, which recipe/fit_terms.py has fitted."""

import json
import os
from functools import cache

from hmmtools.model.character_tables import DATA_DIRECTORY

WEIGHTS_PATH = os.path.join(DATA_DIRECTORY, "term_weights.json")


@cache
def load_weights(task: str) -> dict[str, float]:
    """Return the weights by feature name for the `task` "keywords" or "new words"."""
    with open(WEIGHTS_PATH, encoding="utf-8") as file:
        return dict(json.load(file)[task])
