"""The small helpers that jieba shares among its modules, and that some packages import."""

import logging
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from hmmtools.jieba import unsupported

Text = str | bytes | bytearray

PY2, text_type, string_types, xrange = False, str, (str,), range
default_encoding = sys.getfilesystemencoding()
check_paddle_install = {"is_paddle_installed": False}
log_console = logging.StreamHandler(sys.stderr)
default_logger = logging.getLogger("hmmtools.jieba")  # hmmtools logs nothing to it
setLogLevel = default_logger.setLevel
enable_paddle = unsupported.make_unsupported_function("enable_paddle", unsupported.PADDLE_HINT)
get_module_res = unsupported.make_unsupported_function(
    "get_module_res", unsupported.DICTIONARY_HINT
)


def strdecode(sentence: Text, errors: str = "ignore") -> str:
    """Decode bytes as UTF-8, or else as GBK; jieba drops the bytes that are invalid in GBK."""
    if not isinstance(sentence, (bytes, bytearray)):
        return sentence
    try:
        return sentence.decode()
    except UnicodeDecodeError:
        return sentence.decode("gb18030", errors)


def resolve_filename(f: object) -> str:
    return str(getattr(f, "name", None) or repr(f))


def iterkeys(d: Mapping[Any, Any]) -> Iterator[Any]:
    return iter(d)


def itervalues(d: Mapping[Any, Any]) -> Iterator[Any]:
    return iter(d.values())


def iteritems(d: Mapping[Any, Any]) -> Iterator[Any]:
    return iter(d.items())
