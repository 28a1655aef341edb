"""Converts text to simplified characters, on which the teacher models are most accurate."""

import sys

import opencc

CONVERTER = opencc.OpenCC("tw2s")


def simplify(line: str) -> str:
    """Return `line` in simplified characters, with the same length."""
    # The line is traditional if over 5% of its characters are not in GB 2312.
    if line.encode("gb2312", "replace").count(b"?") * 20 > len(line):
        converted = str(CONVERTER.convert(line))
        if len(converted) == len(line):
            line = converted
    return line.translate(str.maketrans("「」『』", "“”‘’"))


if __name__ == "__main__":
    sys.stdout.writelines(map(simplify, sys.stdin))
