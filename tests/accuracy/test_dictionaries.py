"""Dictionary entries whose effect depends on the scores of the built-in model."""

from importlib.util import find_spec
from pathlib import Path

import pytest
from helpers import (
    require_dependencies,
    run_text,
    write_file,
)

from hmmtools import Segmenter


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("不是", "房间 不是 很 干净"),
        ("很好", "服务 很好"),
        ("虚函数\n函数实现", "多态 靠 虚函数 实现"),
        ("机器学习\n机器学习算法", "研究 机器学习算法"),
        ("头发", "他 从头 发现 问题"),
        ("美的", "完美 的 选择"),
        ("美的", "我 买 了 美的 空调"),
        ("工作 3 n", "员工 作息 很 规律"),
        ("和服", "商品 和 服务"),
        ("长安", "部长 安排 了 工作"),
        ("华为", "中华 为什么"),
        ("大学", "他 是 大学生"),
        ("学", "我们 学习"),
        ("雪豹谷", "到 雪豹谷 底 去"),
        ("饿了么", "用 饿了么 点 咖啡"),
        ("过拟合", "防止 过拟合"),
        ("维生素C", "补充 维生素Ｃ"),
        ("机器学习", "研究 機器學習"),
        ("機器學習", "研究 机器学习"),
        ("iPhone手机", "买 iphone手机"),
    ],
)
def test_entry_applies_only_where_plausible(entry, expected):
    write_file("d", entry)
    assert Segmenter(user_dicts="d").cut(expected.replace(" ", "")) == expected.split()


@pytest.mark.parametrize(
    ("entry", "text"),
    [
        ("月经", "8月经批准"),
        ("日电", "新华社北京1月28日电（记者王明）"),
        ("年底", "到1997年底为止"),
        ("万日元", "价值300万日元"),
    ],
)
def test_entry_does_not_separate_a_unit_from_its_number(entry, text):
    assert Segmenter(words=entry).cut(text) == Segmenter().cut(text)


def test_jieba_dictionary_does_not_merge_units_with_the_next_word():
    require_dependencies(modules=["jieba"])
    path = Path(find_spec("jieba").origin).with_name("dict.txt")
    assert run_text(f"hmm-cut -u {path}", "8月经批准") == "8 月 经 批准\n"
