"""Reads and writes first-order models as text: JSON, and the format of cppjieba."""

import json
import re
from collections import Counter

from hmmtools.errors import HmmError
from hmmtools.hmm.model import IMPOSSIBLE, Hmm, parse_hmm
from hmmtools.io.text_reader import Source, read_blocks

MAX_TEXT_SIZE = 256 << 20  # bytes
JIEBA_STATES = ["B", "E", "M", "S"]
JIEBA_IMPOSSIBLE = -3.14e100
# Exported even if unseen, because cppjieba and its ports cannot decode past an unlisted character.
COMMON_HAN = range(0x4E00, 0xA000)
CPPJIEBA_RESERVED = {*",:#\ufeff"}


def format_json(hmm: Hmm) -> str:
    fields = {"log": True, "states": hmm.states, "symbols": hmm.get_symbols(), **hmm._asdict()}
    return json.dumps(fields, ensure_ascii=False, indent=2) + "\n"


def format_cppjieba(hmm: Hmm) -> str:
    """Return a BMES model in cppjieba's format.

    The format has no smoothing, so every state lists every symbol. It cannot represent the symbols
    in CPPJIEBA_RESERVED, which are omitted.
    """
    lines = ["#prob_start"]
    for row in [hmm.start, *(hmm.transition[state] for state in JIEBA_STATES)]:
        lines.append(" ".join(repr(row.get(state, JIEBA_IMPOSSIBLE)) for state in JIEBA_STATES))
    lines.insert(2, "#prob_trans")
    unseen_symbols = map(chr, COMMON_HAN if hmm.unseen else ())
    symbols = sorted({*hmm.get_symbols(), *unseen_symbols} - CPPJIEBA_RESERVED)
    for state in JIEBA_STATES:
        unseen = hmm.unseen.get(state, IMPOSSIBLE)
        emissions = [(symbol, hmm.emission[state].get(symbol, unseen)) for symbol in symbols]
        entries = [f"{symbol}:{value!r}" for symbol, value in emissions if value > IMPOSSIBLE]
        lines += [f"#prob_emit {state}", ",".join(entries) or f"的:{JIEBA_IMPOSSIBLE}"]
    return "\n".join(lines) + "\n"


def read_model(source: Source) -> Hmm:
    """Read a model as JSON if it starts with a brace or a bracket, or else as cppjieba's format."""
    data = bytearray()
    for block in read_blocks(source):
        data += block.data
        if len(data) > MAX_TEXT_SIZE:
            raise HmmError(f"{source.name}: over {MAX_TEXT_SIZE >> 20}M; give a smaller model")
    text = data.decode()
    try:
        if not text.lstrip().startswith(("{", "[")):
            return parse_hmm(_parse_cppjieba(text, source.name), is_log=True)
        fields = json.loads(text, object_pairs_hook=_build_json_object)
        return parse_hmm(fields, is_log=isinstance(fields, dict) and fields.get("log") is True)
    except json.JSONDecodeError as error:
        cause = f"not JSON at column {error.colno}: {error.msg}; fix it"
        raise HmmError(f"{source.name}:{error.lineno}: {cause}") from None
    except (ValueError, RecursionError) as error:
        raise HmmError(f"{source.name}: {error}") from None


def _build_json_object(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Build a JSON object, or raise ValueError if a key is duplicated."""
    for key, count in Counter(key for key, _ in pairs).most_common(1):
        if count > 1:
            raise ValueError(f"a map has {key!r:.40} twice; remove one")
    return dict(pairs)


def _parse_cppjieba(text: str, name: str) -> dict[str, object]:
    """Return the fields for `parse_hmm`. `name` is the file name for error messages.

    Apart from comments, the text has one line of starts, four of transitions and four of emissions.
    """
    rows: list[dict[str, float]] = []
    line_number = 0
    for line_number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        try:
            if len(rows) < 5:
                rows.append(dict(zip(JIEBA_STATES, map(float, line.split()), strict=True)))
            else:
                entries = line.rstrip(",").split(",")
                pairs = (re.split("(?<=.):", entry.strip()) for entry in entries)
                rows.append({symbol: float(value) for symbol, value in pairs})
        except ValueError:
            expected = "four numbers" if len(rows) < 5 else "character:number,..."
            raise HmmError(
                f"{name}:{line_number}: neither JSON nor cppjieba's format, "
                f"which has {expected} here; see hmm-model(1)"
            ) from None
    if len(rows) != 9:
        raise HmmError(
            f"{name}:{line_number}: {len(rows)} lines of numbers; cppjieba's format has 9"
        )
    return {"states": JIEBA_STATES, "start": rows[0], "transition": rows[1:5], "emission": rows[5:]}
