"""hmmtools.jieba with pickle and in worker processes."""

import pytest
from helpers import require_dependencies, write_file
from jieba_helpers import IMPORT_CODE, run_script

from hmmtools import jieba


@pytest.mark.slow
def test_install_does_not_break_pickling_of_ufuncs():
    require_dependencies(modules=["scipy"])
    code = "from scipy.special import expit\nprint(pickle.loads(pickle.dumps(expit)) is expit)"
    assert run_script(IMPORT_CODE + code) == "True\n"


def test_unsupported_attribute_error_names_the_alternative():
    for owner, name in (jieba, "FREQ"), (jieba.dt, "FREQ"), (jieba.posseg.dt, "word_tag_tab"):
        with pytest.raises(NotImplementedError, match="add_word"):
            getattr(owner, name)


@pytest.mark.slow
def test_reused_joblib_workers_equal_the_parent_after_random_changes():
    require_dependencies(modules=["joblib"])
    write_file("dictionary", "我们学习 3\n")
    write_file("stop", "房间\n")
    write_file("idf", "房间 1\n早餐 9\n高速 2\n")
    code = """from joblib import Parallel, delayed
def analyze(text):
    words = jieba.lcut(text)
    from jieba import finalseg
    return finalseg.__name__, words, posseg.lcut(text), jieba.analyse.extract_tags(text)
rng, words = random.Random(66), ["学习中文", "高速公路", "北京大学", "我们学习"]
changes = [
    jieba.add_word,
    jieba.del_word,
    lambda word: jieba.load_userdict([f"{word} 5 nz"]),
    lambda word: jieba.suggest_freq((word[:1], word[1:]), True),
] * 5 + [
    lambda word: jieba.set_dictionary("dictionary"),
    lambda word: jieba.analyse.set_stop_words("stop"),
    lambda word: jieba.analyse.set_idf_path("idf"),
]
text, results = "，".join(["房间", "早餐", *words]), set()
for change in rng.sample(changes, len(changes)):
    change(rng.choice(words))
    assert Parallel(2)(delayed(analyze)(text) for _ in range(4)) == [analyze(text)] * 4
    results.add(repr(analyze(text)))
print(len(results) > 10)"""
    assert run_script(IMPORT_CODE + code) == "True\n"
