"""Segmenter.cut_column: Arrow columns as input and output."""

import ast
import csv
import pickle
import random
import sys

import pytest
from helpers import CORPUS, generate_odd_lines, require_dependencies, run_text

from hmmtools import Segmenter

pytestmark = pytest.mark.slow  # imports pyarrow, pandas and polars

TEXT = CORPUS.replace(" ", "")
EDGE_CASE_ROWS = [
    "",
    None,
    " ",
    "\n",
    "好\r\n\n坏\t吗\r",
    "\ufeff好\n\ufeff吗",
    "\0",
    "x" * 40000,
    TEXT * 60,
]


@pytest.fixture
def arrow():
    require_dependencies(modules=["nanoarrow", "pyarrow"])
    import pyarrow

    return pyarrow


def generate_rows(seed, count):
    rng = random.Random(seed)
    lines = [*generate_odd_lines(seed, 300), *TEXT.split()]
    texts = ["\n".join(rng.choices(lines, k=rng.choice([1, 1, 3]))) for _ in range(count)]
    return rng.sample([*texts, *EDGE_CASE_ROWS], count)


def map_non_null(function, texts):
    return [None if text is None else function(text) for text in texts]


def test_minimal_columns_require_only_nanoarrow():
    require_dependencies(modules=["nanoarrow"])
    import nanoarrow

    for texts, expected in ([], []), ([None], [None]), ([""], [[]]), (["好"], [["好"]]):
        column = nanoarrow.c_array(texts, nanoarrow.string())
        assert Segmenter("frozen.bin").cut_column(column).to_pylist() == expected


@pytest.mark.parametrize("string_type", ["string", "large_string", "string_view"])
@pytest.mark.parametrize("jobs", [1, 3])
def test_each_row_equals_cut(arrow, string_type, jobs):
    texts, segmenter = generate_rows(59, 12000) + EDGE_CASE_ROWS, Segmenter("frozen.bin")
    array = arrow.array(texts, getattr(arrow, string_type)())
    column = arrow.chunked_array([array[3:11], array[:0], array[11:]])
    result = arrow.chunked_array(segmenter.cut_column(column, jobs=jobs))
    result.validate(full=True)
    assert result.num_chunks > 2 and result.to_pylist() == map_non_null(segmenter.cut, texts[3:])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"names": True},
        {"fold": True, "stopwords": ["的"], "punctuation": False},
        {"keep": "好.?"},
    ],
)
def test_options_match_the_string_methods(arrow, options):
    texts, segmenter = generate_rows(60, 600) + EDGE_CASE_ROWS, Segmenter(**options)

    def cut_rows(**column_options):
        return arrow.chunked_array(
            segmenter.cut_column(arrow.array(texts), **column_options)
        ).to_pylist()

    assert cut_rows(search=True) == map_non_null(
        lambda x: [word for word, _, _ in segmenter.search(x)], texts
    )
    assert cut_rows(pos=True) == map_non_null(
        lambda x: [{"word": w, "tag": t} for w, t in segmenter.tag(x)], texts
    )
    assert cut_rows(only="nr,ns,nt") == map_non_null(
        lambda x: [name[0] for name in segmenter.names(x)], texts
    )
    assert cut_rows(names=True) == map_non_null(Segmenter(**options | {"names": True}).cut, texts)
    for delimiter in " ", "", "\n", "｜":
        assert cut_rows(delimiter=delimiter) == map_non_null(
            lambda x, d=delimiter: d.join(segmenter.cut(x)), texts
        )
    assert cut_rows(delimiter=" ", pos=True) == map_non_null(
        lambda x: " ".join(map("/".join, segmenter.tag(x))), texts
    )


def test_non_string_column_raises(arrow):
    for invalid in ["好"], "好", arrow.array([1]), arrow.array([b"a"]), arrow.table({"a": ["好"]}):
        with pytest.raises(TypeError, match="the column must"):
            Segmenter("frozen.bin").cut_column(invalid)
    with pytest.raises(ValueError, match="not UTF-8"):
        Segmenter("frozen.bin").cut_column(arrow.array([b"\xff"]).view(arrow.string()))


@pytest.fixture
def pandas(arrow):
    require_dependencies(modules=["pandas"])
    import pandas

    return pandas


@pytest.fixture
def polars(arrow):
    require_dependencies(modules=["polars"])
    import polars

    return polars


@pytest.fixture(params=[{}, {"pos": True}, {"delimiter": " "}], ids=str)
def column_case(request, monkeypatch):
    """Random texts in many chunks, a function that segments a column, and the expected rows."""
    require_dependencies(modules=["nanoarrow"])
    monkeypatch.setattr("hmmtools.integrations.arrow.BATCH_SIZE", 2000)
    segmenter, options = Segmenter("frozen.bin"), request.param
    texts = [*generate_rows(61, 200), None, "", "我们学习，" * 400]

    def cut_row(text):
        if "pos" in options:
            return [{"word": word, "tag": tag} for word, tag in segmenter.tag(text)]
        return " ".join(segmenter.cut(text)) if options else segmenter.cut(text)

    return (
        texts,
        lambda column: segmenter.cut_column(column, **options),
        map_non_null(cut_row, texts),
    )


def get_rows(series):
    """Return the rows of a pandas Series, with None for nulls and lists for numpy arrays."""
    values = series.astype(object).where(series.notna(), None)
    return map_non_null(lambda row: row if isinstance(row, str) else list(row), values)


def test_result_is_a_python_sequence(arrow, column_case):
    texts, cut_column, expected = column_case
    column = cut_column(arrow.array(texts))
    assert list(column) == list(pickle.loads(pickle.dumps(column))) == expected
    assert [column[i] for i in range(-len(texts), len(texts))] == expected * 2
    assert column[150:3:-7] == expected[150:3:-7]
    for index in len(texts), -len(texts) - 1:
        with pytest.raises(IndexError, match=f"index {index} is out of range"):
            column[index]


def test_result_converts_to_pyarrow(arrow, column_case):
    from pyarrow import parquet

    texts, cut_column, expected = column_case
    batch = arrow.record_batch({"text": texts})
    column = cut_column(batch["text"])
    array = arrow.array(column)
    assert isinstance(array, arrow.Array) and array.to_pylist() == expected
    is_list = arrow.types.is_list(array.type)
    large_type = arrow.large_list(array.type.value_type) if is_list else arrow.large_string()
    for convert in arrow.array, arrow.chunked_array:
        for requested_type in array.type, large_type:
            converted = convert(column, type=requested_type)
            assert converted.type == requested_type and converted.to_pylist() == expected
    for table in (
        arrow.table({"words": column}),
        arrow.table(batch).append_column("words", column),
        arrow.table(batch.append_column("words", column)),
    ):
        parquet.write_table(table, "table.parquet")
        assert parquet.read_table("table.parquet")["words"].to_pylist() == expected


def test_result_converts_to_pandas(pandas, arrow, column_case):
    texts, cut_column, expected = column_case
    table = pandas.DataFrame(
        {"text": texts}, index=random.Random(62).sample(range(999), len(texts))
    )
    table["words"] = column = cut_column(table.text)
    table.to_parquet("table.parquet")
    for series in (
        table.words,
        pandas.Series(column),
        pandas.DataFrame({"words": column}).words,
        pandas.read_parquet("table.parquet").words,
        pandas.Series(pandas.arrays.ArrowExtensionArray(arrow.chunked_array(column))),
    ):
        assert get_rows(series) == expected


def test_pandas_column_round_trips_through_csv(pandas, column_case):
    texts, cut_column, expected = column_case
    table = pandas.DataFrame({"text": texts})
    table.assign(text=0, words=cut_column(table.text)).to_csv("table.csv")
    csv.field_size_limit(2**30)
    cells = pandas.read_csv("table.csv", engine="python", na_filter=False).words
    if isinstance(expected[-1], list):
        assert [ast.literal_eval(cell or "None") for cell in cells] == expected
    else:
        assert list(cells) == [row or "" for row in expected]


def test_lists_of_equal_length_stay_one_pandas_column(pandas):
    table = pandas.DataFrame({"text": ["我们学习", "你好", "他们工作"]})
    table["words"] = None
    table.loc[[0, 2], "words"] = Segmenter("frozen.bin").cut_column(table.text[[0, 2]])
    assert list(table.words) == [["我们", "学习"], None, ["他们", "工作"]]


def test_result_converts_to_polars(polars, arrow, column_case):
    texts, cut_column, expected = column_case
    table = polars.DataFrame({"text": texts})
    column, from_arrow = cut_column(table["text"]), cut_column(arrow.array(texts))
    table.with_columns(words=column).write_parquet("table.parquet")
    for result in (
        polars.read_parquet("table.parquet"),
        table.select(words=polars.col("text").map_batches(cut_column)),
        table.with_columns(words=polars.Series(column)),
        table.with_columns(words=polars.Series(from_arrow)),
        polars.DataFrame({"words": column}),
        polars.DataFrame({"words": from_arrow}),
    ):
        assert result["words"].to_list() == expected
    assert column.to_pylist() == pickle.loads(pickle.dumps(column)).to_list() == expected
    for convert in arrow.array, arrow.chunked_array:
        assert convert(column).to_pylist() == expected
        assert convert(column, type=arrow.array(from_arrow).type).to_pylist() == expected


def test_polars_column_with_delimiter_round_trips_through_csv(polars):
    texts, segmenter = generate_rows(67, 200), Segmenter("frozen.bin")
    table = polars.DataFrame({"text": texts})
    table.with_columns(words=segmenter.cut_column(table["text"], delimiter=" ")).write_csv("t.csv")
    expected = map_non_null(" ".join, map_non_null(segmenter.cut, texts))
    assert polars.read_csv("t.csv")["words"].to_list() == expected


@pytest.mark.parametrize("index_type", ["int8", "uint8", "int16", "uint32", "int64"])
@pytest.mark.parametrize("value_type", ["string", "large_string", "string_view"])
def test_dictionary_column_equals_decoded_column(arrow, index_type, value_type):
    rng, segmenter = random.Random(63), Segmenter("frozen.bin")
    values = [None, *generate_odd_lines(64, 200 if index_type == "uint8" else 100)]
    indices = rng.choices([None, None, 0, *range(len(values))], k=500)
    dictionary = arrow.array(["跳过", *values], value_type)[1:]
    column = arrow.DictionaryArray.from_arrays(arrow.array(indices, index_type), dictionary)
    expected = map_non_null(segmenter.cut, map_non_null(values.__getitem__, indices[5:]))
    assert segmenter.cut_column(column[5:]).to_pylist() == expected


def test_dictionary_index_out_of_range_raises(arrow):
    for index in 1, -1:
        column = arrow.DictionaryArray.from_arrays([index], ["好"], safe=False)
        with pytest.raises(ValueError, match="its dictionary has 1 values"):
            Segmenter("frozen.bin").cut_column(column)


def test_categorical_column_equals_string_column(pandas, polars):
    texts = ["我们学习", None, "早餐一般，房间很干净", "我们学习"]
    for column in (
        pandas.Series(texts, dtype="category"),
        polars.Series(texts, dtype=polars.Categorical),
        polars.Series(texts, dtype=polars.Enum(texts[2:])),
    ):
        assert Segmenter("frozen.bin").cut_column(column).to_pylist() == map_non_null(
            Segmenter("frozen.bin").cut, texts
        )


@pytest.mark.parametrize("row_count", [0, 1, 9])
def test_null_column_of_any_type_gives_nulls(arrow, pandas, polars, row_count):
    nulls = [None] * row_count
    for column in (
        *(arrow.array(nulls, x) for x in ("null", "int8", "binary", arrow.list_(arrow.int8()))),
        arrow.array([1, *nulls])[1:],
        *(pandas.Series(nulls, dtype=x) for x in (object, float, "category", "datetime64[s]")),
        *(polars.Series(nulls, dtype=x) for x in (polars.Null, polars.Int8, polars.Categorical)),
    ):
        result = arrow.chunked_array(Segmenter("frozen.bin").cut_column(column))
        assert result.to_pylist() == nulls and "list<item: string" in str(result.type)


@pytest.mark.parametrize("dtype", [object, "category"])
@pytest.mark.parametrize("values", [[2024, "早餐一般"], ["早餐一般", None, 2024]])
def test_mixed_pandas_column_error_names_value_and_remedy(pandas, values, dtype):
    column = pandas.Series(values, dtype=dtype)
    message = f'int 2024 at index {values.index(2024)}; .*astype\\("string"\\)'
    with pytest.raises(TypeError, match=message):
        Segmenter("frozen.bin").cut_column(column)
    assert ["2024"] in Segmenter("frozen.bin").cut_column(column.astype("string"))


def test_commands_do_not_import_nanoarrow():
    code = "import hmmtools.cli.hmm_cut, hmmtools.segmenter, sys; print(*sys.modules)"
    assert "nanoarrow" not in run_text(sys.executable, code).split()
