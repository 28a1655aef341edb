"""Segmenter: its arguments and methods, threads and pickling."""

import copy
import io
import multiprocessing
import pickle
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from forked import invoke_text
from helpers import (
    BOM,
    CORPUS,
    generate_odd_lines,
    generate_random_corpus,
    measure_peak_memory,
    run_bytes,
    run_text,
    write_file,
)

import hmmtools
from hmmtools import HmmError, Segmenter, train
from hmmtools.segmentation.options import SegmenterOptions

TEXT = CORPUS.replace(" ", "")


def test_cut_matches_the_command():
    text = "\n".join([*generate_odd_lines(17, 1000), TEXT.replace("\n", "") * 200])
    segmenter = Segmenter.load("frozen.bin")
    assert segmenter.cut(text) == invoke_text("hmm-cut -m frozen.bin", text).split()
    assert all(text[start:end] == word for word, start, end in segmenter.spans(text))


def test_cut_accepts_any_string_and_rejects_other_types():
    class Text(str):
        pass

    segmenter = Segmenter.load(Path("small.bin"))
    assert segmenter.cut("") == segmenter.cut(" \n") == []
    assert segmenter.cut(Text("河水很清")) == ["河水", "很", "清"]
    assert segmenter.cut("café ok") == ["café", "ok"]
    assert segmenter.cut("山\ud800水") == ["山", "\ud800", "水"]
    assert segmenter.spans(BOM + "𠮷  ok 茶") == [("𠮷", 1, 2), ("ok", 4, 6), ("茶", 7, 8)]
    for invalid in b"bytes", None:
        with pytest.raises(TypeError):
            segmenter.cut(invalid)


def test_cut_lines_is_lazy():
    lines = iter(["河水很清\n", "\n", "山\n"])
    results = Segmenter.load("small.bin").cut_lines(lines)
    assert next(results) == ["河水", "很", "清"]
    assert next(lines) == "\n"


def test_options_match_the_command():
    write_file("d", "水很\n")
    write_file("s", "图书 馆\n")
    write_file("stop", "的\n")
    write_file("in", TEXT.encode("gb18030"))
    segmenter = Segmenter.load(
        "frozen.bin",
        user_dicts="d",
        splits=[Path("s")],
        keep=re.compile("今天."),
        stopwords="stop",
        punctuation=False,
    )
    options = "-u d --split s --keep '今天.' --stopwords stop --no-punct --encoding gb18030"
    command = f"hmm-cut -m frozen.bin {options} in"
    assert segmenter.cut(TEXT) == run_text(command).split()
    output = io.BytesIO()
    segmenter.cut_file("in", output, format="json", field=1, encoding="gb18030")
    assert output.getvalue() == run_bytes(command + " --format json --field 1")
    with pytest.raises(HmmError, match="in:1: "):
        segmenter.cut_file("in", output)
    with pytest.raises(ValueError, match="format"):
        segmenter.cut_file("in", output, format="xml")


def test_repeated_words_share_string_objects():
    segmenter, lines = Segmenter("small.bin"), 100 * TEXT.split()
    for method in segmenter.cut, segmenter.tag:
        tokens = [token for line in lines for token in method(line)]
        second_half = tokens[len(tokens) // 2 :]
        assert len(set(map(id, second_half))) < len(second_half) / 10


def test_string_cache_returns_the_correct_words():
    text = generate_random_corpus(3, 8000).replace(" ", "") + "\n".join(generate_odd_lines(3, 500))
    segmenter = Segmenter("frozen.bin")
    for line in text.split("\n"):
        expected = [(line[a:b], tag) for _, a, b, tag in segmenter.spans(line, pos=True)]
        assert segmenter.tag(line) == expected and segmenter.cut(line) == [
            word for word, _ in expected
        ]


def test_segmenter_is_thread_safe():
    segmenter = Segmenter.load("frozen.bin", words=["水很"], keep="今天.")
    texts = [TEXT[i:] * (1 + i % 60) for i in range(300)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(segmenter.cut, texts)) == [segmenter.cut(text) for text in texts]


def test_library_imports_neither_typer_numpy_nor_cython():
    code = "import hmmtools, sys; hmmtools.Segmenter.load(); print(*sys.modules)"
    assert not {"typer", "numpy", "cython"} & set(run_text(f"{sys.executable} -c '{code}'").split())


def test_default_model_needs_no_arguments():
    expected = invoke_text("hmm-cut", TEXT).split()
    assert hmmtools.cut(TEXT) == Segmenter().cut(TEXT) == Segmenter.load().cut(TEXT) == expected


def test_cut_lines_splits_a_string_into_lines():
    assert list(Segmenter("frozen.bin").cut_lines("我们学习\n中文")) == [["我们", "学习"], ["中文"]]


def test_list_argument_is_a_path_or_words_by_its_form_alone():
    write_file("的", "图书\n")
    write_file("stop.txt", "馆\n")
    stop_words = ["node.js", "的", ".", "/", "stop.txt"]
    segmenter = Segmenter("frozen.bin", words=["我的菜"], splits=("图书 馆",), stopwords=stop_words)
    assert segmenter.cut("我的菜的图书馆/ node.js") == ["我的菜", "图书"]
    assert Segmenter("frozen.bin", stopwords={"的"}).cut("图书的") == ["图书"]
    for missing in "无", ["missing.txt"], [Path("missing")], ["的", "了", "./stop"]:
        with pytest.raises(FileNotFoundError):
            Segmenter("frozen.bin", stopwords=missing)


@pytest.mark.parametrize("name", ["no-such.dict.txt", "dicts/user", "词典.TXT", "我的菜"])
def test_user_dicts_are_always_files(name):
    with pytest.raises(FileNotFoundError):
        Segmenter("frozen.bin", user_dicts=[name])


def test_words_added_one_by_one_are_indexed_once(monkeypatch):
    build_calls, build_config = [], SegmenterOptions.build_config
    monkeypatch.setattr(
        SegmenterOptions,
        "build_config",
        lambda *arguments: build_calls.append(1) or build_config(*arguments),
    )
    segmenter, new_words = (
        Segmenter("frozen.bin"),
        [f"鲲{chr(0x6C34 + i)}饺子" for i in range(4000)],
    )
    for word in new_words:
        segmenter = segmenter.with_words(word)
    assert segmenter.cut("，".join(new_words))[::2] == new_words and len(build_calls) == 1


class NamedSegmenter(Segmenter):
    __slots__ = ("size",)

    def __init__(self, name):
        super().__init__("frozen.bin", words="我的菜")
        self.name, self.size = name, len(name)


def test_subclass_attributes_survive_pickle_and_with_words():
    copies = [pickle.loads(pickle.dumps(NamedSegmenter(name))) for name in ("a", "bb")]
    copies.append(NamedSegmenter("ccc").with_words("图书"))
    assert [(type(x), x.name, x.size) for x in copies] == [
        (NamedSegmenter, name, len(name)) for name in ("a", "bb", "ccc")
    ]
    assert all(x.cut("我的菜") == ["我的菜"] for x in copies)


def test_with_words_does_not_mutate_the_original():
    original = Segmenter("frozen.bin", words="机器学习", punctuation=False)
    assert original.with_words(["我的菜"]).cut("我的菜，机器学习") == ["我的菜", "机器学习"]
    assert "我的菜" not in original.cut("我的菜")


def test_pickle_is_independent_of_its_source_files():
    write_file("m.bin", Path("small.bin").read_bytes())
    write_file("d", "很清\n")
    segmenter = Segmenter("m.bin", user_dicts="d", stopwords=["的"], keep="今天.")
    write_file("pickle", pickle.dumps(segmenter.cut))
    code = "import pickle, sys; print(*pickle.load(open(sys.argv[1], sys.argv[2]))(input()))"
    line = TEXT.replace("\n", "")
    output = run_text(f"rm m.bin d; {sys.executable} -X utf8 -c '{code}' pickle rb", line)
    assert output.split() == segmenter.cut(line) == copy.deepcopy(segmenter).cut(line)
    assert "很清" in output.split() and "的" not in output.split()


def test_builtin_model_is_pickled_by_reference_and_unpickled_once():
    segmenter = Segmenter(words="我的菜")
    pickled = pickle.dumps(segmenter)
    assert len(pickled) < 1000 and pickle.loads(pickled) is pickle.loads(pickled)
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        assert pool.map(segmenter.cut, TEXT.split()) == list(map(segmenter.cut, TEXT.split()))


@pytest.mark.slow
def test_unreferenced_models_are_freed():
    path = Path(hmmtools.__file__).parent / "data" / "zh.bin"
    loop = f"for _ in range(30): hmmtools.Segmenter({str(path)!r})"
    write_file("load.py", f"import gc, hmmtools\ngc.disable()\n{loop}")
    assert measure_peak_memory(f"{sys.executable} load.py") < 60


def test_cut_file_retries_partial_writes():
    class PartialWriter(io.RawIOBase):
        written = b""

        def write(self, data):
            self.written += bytes(data[:100])
            return len(data[:100])

    write_file("in", TEXT)
    Segmenter("small.bin").cut_file("in", output := PartialWriter())
    assert output.written.decode() == CORPUS


def test_invalid_encoding_and_field_raise():
    with pytest.raises(ValueError, match="encoding"):
        train("corpus.txt", "m.bin", encoding="nope")
    with pytest.raises(ValueError, match="field"):
        Segmenter("frozen.bin").cut_file("corpus.txt", io.BytesIO(), field=10**30)


def test_garbage_collector_may_clear_the_string_cache_before_its_decoder():
    script = """
import gc
from hmmtools import Segmenter

segmenter = Segmenter("frozen.bin")
segmenter.cut("河水")
gc.freeze()  # so that the cache, which the next call allocates, is cleared before the decoder
segmenter.cut("河水很清。" * 3000)
gc.collect()
gc.unfreeze()
segmenter.cycle = segmenter
del segmenter
print(gc.collect() > 0)
"""
    assert run_text(f"{sys.executable} -", script) == "True\n"
