"""Writes word/TAG for each line of standard input, as Baidu's LAC segments and tags it."""

import sys

import paddle
from simplified import simplify  # type: ignore[import-not-found]  # hmmtools needs Python 3.15

BATCH_SIZE = 256  # lines


def main() -> None:
    # LAC was written for the names that paddle had before version 2.6.
    sys.modules["paddle.fluid"] = paddle.fluid = paddle.base
    sys.modules["paddle.fluid.core"] = paddle.base.core
    from LAC import LAC

    teacher = LAC(mode="lac")
    lines = [simplify("".join(line.split())) for line in sys.stdin]
    for start in range(0, len(lines), BATCH_SIZE):
        for words, tags in teacher.run(lines[start : start + BATCH_SIZE]):
            print(*map("{}/{}".format, words, tags))


if __name__ == "__main__":
    main()
