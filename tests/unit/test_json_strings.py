"""A selected string of a JSON record is unescaped as the json module does it."""

import json
import random
from collections import Counter
from json.decoder import scanstring

import pytest

from hmmtools.errors import LineError
from hmmtools.formats._jsonl import JsonLinesRewriter

VALID_PARTS = r"""a 好 é 😀 \" \\ \/ \b \f \n \r \t \u000a \u0000 \u007F \u0080 \u07ff \u0800 \uFFFF
    \ud7ff \ue000 \ud800\udc00 \uDBFF\uDFFF u 00""".split()
INVALID_PARTS = [*r"""\ \x \u \u12 \u00g0 \U0041 \好 " \ud800 \udc00""".split(), "\t", "\x1f"]


def test_string_or_error_matches_json_module():
    rng, rewriter, outcomes = random.Random(1), JsonLinesRewriter(["text"]), Counter()
    for _ in range(3000):
        parts = rng.choices([*VALID_PARTS, "好" * 100], k=rng.randrange(8))
        parts += rng.choices(INVALID_PARTS, k=rng.randrange(3))
        rng.shuffle(parts)
        line = f'{{"text":"{"".join(parts)}"}}\n'.encode()
        try:
            # An error in the string is reported before one in the rest of the record.
            expected = scanstring(line.decode(), len('{"text":"'))[0].encode()
            json.loads(line)
            cause = None
        except UnicodeEncodeError:
            cause = "half of a surrogate pair"
        except ValueError:
            cause = "not a JSON object"
        outcomes[cause] += 1
        if cause:
            with pytest.raises(LineError, match=cause):
                rewriter.extract_strings(line)
        else:
            rewriter.extract_strings(line)
            assert rewriter.text == expected + b"\n"
            assert memoryview(rewriter.inner_lf_counts).cast("I")[0] == expected.count(b"\n")
    assert len(outcomes) == 3 and min(outcomes.values()) > 100
