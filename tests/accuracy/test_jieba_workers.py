"""The output of hmmtools.jieba after pickling, and in worker processes."""

import pytest
from helpers import require_dependencies
from jieba_helpers import IMPORT_CODE, run_script


@pytest.mark.parametrize("python_options", ["", "-X lazy_imports=all"])
def test_modules_support_introspection_and_pickle(python_options):
    require_dependencies(modules=["cloudpickle"])
    code = """import cloudpickle
assert not hasattr(jieba, "FREQ") and getattr(jieba.dt, "total", 0) == 0
assert "lcut" in dict(inspect.getmembers(jieba.dt)) and inspect.getmembers(posseg.dt)
assert "def install" in inspect.getsource(jieba)
modules = [module for name, module in list(sys.modules.items()) if name.split(".")[0] == "jieba"]
for module in modules:
    assert inspect.ismodule(module) and not hasattr(module, "expit")
    assert cloudpickle.loads(cloudpickle.dumps(module)) is module
    for name, function in inspect.getmembers(module, callable):
        if not name.startswith("_") and name != "xrange":
            assert callable(pickle.loads(pickle.dumps(function))), name
function = cloudpickle.loads(cloudpickle.dumps(lambda text: jieba.lcut(text)))
assert pickle.loads(pickle.dumps(jieba.lcut))("不是") == function("不是")
print(len(modules) > 15, *function("不是"), *jieba.analyse.tfidf("房间"))"""
    assert run_script(IMPORT_CODE + code, python_options) == "True 不 是 房间\n"


def test_unpickling_keeps_the_words_of_the_loading_process():
    dump = """jieba.add_word("学习中文")
data = pickle.dumps(posseg.lcut)
open("function.pickle", "wb").write(data)
jieba.del_word("学习中文")
print(*(pair.word for pair in pickle.loads(data)("学习中文")))"""
    assert run_script(IMPORT_CODE + dump) == "学习 中文\n"
    load = """jieba.add_word("很好", 7)
function = pickle.load(open("function.pickle", "rb"))
words = [pair.word for pair in function("学习中文很好")]
print(*words, jieba.get_FREQ("很好"), jieba.get_FREQ("学习中文"))"""
    assert run_script(IMPORT_CODE + load) == "学习中文 很好 7 1\n"


@pytest.mark.parametrize("start_method", ["fork", "forkserver"])
def test_pool_keeps_words_of_parent_and_initializer(start_method):
    code = f"""import multiprocessing
def initialize():
    jieba.add_word("很好", tag="a")
if __name__ == "__main__":
    with multiprocessing.get_context({start_method!r}).Pool(1, initialize) as pool:
        print(*pool.map(posseg.lcut, ["很好"])[0])
        jieba.add_word("学习中文", tag="course")
        print(*pool.map(posseg.lcut, ["学习中文很好"])[0])"""
    assert run_script(IMPORT_CODE + code) == "很好/a\n学习中文/course 很好/a\n"


@pytest.mark.slow
def test_spark_workers_use_hmmtools_and_added_words():
    require_dependencies(["java"], ["pyspark"])
    code = """import os
from pyspark import SparkConf, SparkContext
os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
jieba.add_word("学习中文")
with SparkContext("local", "test", conf=SparkConf().set("spark.ui.enabled", "false")) as spark:
    texts = spark.parallelize(["不是学习中文"], 1)
    print(*texts.flatMap(lambda text: jieba.lcut(text)).collect())"""
    assert run_script(IMPORT_CODE + code) == "不 是 学习中文\n"
