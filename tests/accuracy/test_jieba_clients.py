"""Packages that import jieba run on hmmtools.jieba."""

import json
import re
from pathlib import Path

import pytest
from helpers import (
    require_dependencies,
    run_text,
    write_file,
)
from jieba_helpers import REVIEW, run_script


@pytest.mark.slow
def test_sphinx_builds_a_search_index():
    require_dependencies(modules=["sphinx"])
    write_file("conf.py", "language = 'zh_CN'\n")
    write_file("index.rst", "标题\n====\n\n他不是在高速公路上。\n")
    run_script("from sphinx.cmd.build import main; assert main(['-q', '.', 'html']) == 0")
    index = json.loads(re.search(r"\((.*)\)", Path("html/searchindex.js").read_text("utf-8"))[1])
    assert {"高速公路", "公路"} <= index["terms"].keys() and "不是" not in index["terms"]


@pytest.mark.slow
def test_mkdocs_material_builds_a_search_index():
    require_dependencies(modules=["material"])
    run_text("mkdir docs; echo 我们学习中文，不是英文 > docs/index.md; echo 学习中文 > d")
    write_file(
        "mkdocs.yml", "site_name: x\ntheme: material\nplugins:\n- search:\n    jieba_dict_user: d\n"
    )
    run_script("from mkdocs.__main__ import cli; cli(['build', '-q'])")
    text = json.loads(Path("site/search/search_index.json").read_text("utf-8"))["docs"][0]["text"]
    assert {"我们", "学习中文", "不", "是"} <= set(text.split("\u200b"))


@pytest.mark.slow
def test_spacy_jieba_segmenter():
    require_dependencies(modules=["spacy"])
    config = {"nlp": {"tokenizer": {"segmenter": "jieba"}}}
    code = f"import spacy; print(*spacy.blank('zh', config={config})('不是 中文'))"
    assert run_script(code) == "不 是 中文\n"


@pytest.mark.slow
def test_textrank4zh_extracts_keywords():
    require_dependencies(modules=["textrank4zh"])
    code = f"""from textrank4zh import TextRank4Keyword
ranker = TextRank4Keyword()
ranker.analyze({REVIEW!r})
print(ranker.get_keywords(1, word_min_len=2)[0].word)"""
    assert run_script(code) in ("房间\n", "早餐\n")
