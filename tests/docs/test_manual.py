"""The manual is complete and well-formed, and its examples and the README's run as printed."""

import contextlib
import csv
import io
import json
import os
import re
import shlex
import shutil

import pytest
from forked import invoke_text
from helpers import (
    BOM,
    COMMANDS,
    CORPUS,
    ROOT_DIRECTORY,
    export_jieba_parameters,
    generate_odd_lines,
    generate_random_corpus,
    require_dependencies,
    run_command,
    run_text,
    write_file,
)
from retrieval_metrics import read_retrieval_set

from hmmtools import cut

PAGES = sorted((ROOT_DIRECTORY / "man").glob("*.[1-7]"))
SLOW_PAGES = {"hmmtools.7", "hmmtools-tutorial.7"}
ESCAPES = {
    "\\-": "-",
    "\\(aq": "'",
    "\\(ha": "^",
    "\\(ti": "~",
    "\\(ga": "`",
    "\\&": "",
    "\\e": "\\",
}
TABLE_RECIPES = {
    "polars": ([], ["polars"]),
    "pandas": ([], ["pandas", "pyarrow"]),
    "DuckDB": ([], ["duckdb", "pyarrow"]),
    "Hugging Face datasets": ([], ["datasets"]),
    "Spark DataFrames": (["java"], ["pandas", "pyarrow", "pyspark"]),
}
RECIPES = {  # section of hmmtools-recipes(7): (required programs, required modules)
    "SQLite FTS5": ([], []),
    "tantivy": ([], ["tantivy"]),
    "bm25s": ([], ["bm25s"]),
    "scikit-learn": ([], ["sklearn"]),
    "spaCy": ([], ["spacy"]),
    **TABLE_RECIPES,
    "CSV": (["parallel"], []),
    "Word frequencies": ([], []),
    "Read a text twice": ([], []),
    "A book's people and places": ([], []),
    "Topics and a word cloud from reviews": (["fc-match"], ["wordcloud"]),
    "Names, topics and emoticons in posts": ([], []),
    "Retrain and score": (["make"], []),
}
ENGINES = {
    "make": (["make"], []),
    "GNU parallel": (["parallel"], []),
    "Apache Spark": (["java"], ["pyspark"]),
}


def read_page(page):
    pattern = "|".join(map(re.escape, ESCAPES))
    return re.sub(pattern, lambda match: ESCAPES[match[0]], page.read_text("utf-8"))


def run_examples(blocks):
    """Check each command's output. One starts at `$ `, and continues after | or to EOF."""
    for block in blocks:
        assert block.startswith("$ ")
        for example in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command = re.match(r".*<<'EOF'(?s:.*?)\nEOF\n|(.*\|\n)*.*\n", example)[0]
            output = run_text(command, PYTHONWARNINGS="ignore", PYTHONUTF8="1")
            assert output.rstrip() == example[len(command) :].rstrip(), command


def extract_examples(text):
    return re.findall(r"^\.EX\n(.*?)^\.EE", text, re.M | re.S)


def read_recipe_section(title):
    return re.search(
        rf"^\.S[HS] {title}\n(.*?)^\.S[HS]",
        read_page(ROOT_DIRECTORY / "man/hmmtools-recipes.7"),
        re.M | re.S,
    )[1]


def run_recipe(title):
    """Run the examples of section `title`, after the one that writes shared.py."""
    for section_title in "A SEARCH INDEX", title:
        run_examples(extract_examples(read_recipe_section(section_title)))


@pytest.mark.parametrize("command", COMMANDS)
def test_help_options_match_the_man_page(command):
    usage = invoke_text(f"{command} --help") + (
        run_text("hmm-model import -h; hmm-model sample -h") if command == "hmm-model" else ""
    )
    options = {
        option
        for line in re.findall(r"^  (-[\w-]+(?:, -[\w-]+)?)", usage, re.M)
        for option in line.split(", ")
    }
    option_headings = re.findall(
        r"^\.TP\n(.*)", read_page(ROOT_DIRECTORY / f"man/{command}.1"), re.M
    )
    assert {
        word for heading in option_headings for word in heading.split() if word[0] == "-"
    } == options


def test_pages_pass_mandoc_lint():
    require_dependencies(["mandoc"])
    assert run_text(f"mandoc -Tlint {shlex.join(map(str, PAGES))}") == ""


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.slow] * (page.name in SLOW_PAGES))
        for page in PAGES
        if extract_examples(read_page(page)) and "recipes" not in page.name
    ],
)
def test_page_examples_give_the_printed_output(page):
    text = read_page(page)
    require_dependencies(
        re.findall(r"\| (dot) ", text), re.findall(r"^from (jieba|hmmlearn)", text, re.M)
    )
    if page.name == "hmmtools.7":
        write_file("hmm_model.utf8", export_jieba_parameters())
    run_examples(extract_examples(text))


def test_every_recipe_has_a_test():
    titles = re.findall(r"^\.SS (.*)", read_page(ROOT_DIRECTORY / "man/hmmtools-recipes.7"), re.M)
    assert titles == [*RECIPES, *ENGINES]


@pytest.mark.parametrize(
    "recipe",
    [
        pytest.param(title, marks=[pytest.mark.slow] * any(dependencies))
        for title, dependencies in RECIPES.items()
    ],
)
def test_recipe_gives_the_printed_output(recipe):
    require_dependencies(*RECIPES[recipe])
    if recipe == "CSV":
        require_parallel_for_csv()
    write_file("in.txt", CORPUS.replace(" ", ""))
    run_recipe(recipe)


def require_parallel_for_csv():
    require_dependencies(["parallel"])
    if run_command("perl -MText::CSV -e 1").returncode:
        require_dependencies(["Perl's Text::CSV"])


def generate_edge_case_texts():
    """Return long texts, an empty one, and many with unusual characters."""
    return [CORPUS * 3, CORPUS * 100, "", *generate_odd_lines(40, 3000), *['a\r\n"好",\n\n'] * 300]


@pytest.mark.slow
@pytest.mark.parametrize("recipe", TABLE_RECIPES)
def test_table_recipe_handles_edge_case_rows(recipe):
    require_dependencies(*TABLE_RECIPES[recipe])
    texts = [*generate_edge_case_texts(), None, " ", *[CORPUS * 20] * 100, None]
    assert len("".join(filter(None, texts)).encode()) > 1 << 20  # so there are several chunks
    write_file("texts.json", json.dumps(texts))
    code = re.search(r"<<'EOF'\n(.*)\nEOF", read_recipe_section(recipe), re.S)[1]
    code = re.sub("texts = .*", "import json; texts = json.load(open('texts.json'))", code)
    output = run_text("python3 2> log", code, PYTHONUTF8="1")
    expected = [None if text is None else cut(text) for text in texts]
    assert output.split("], ") == f"{expected}\n".split("], ")  # by row, for a short diff
    if recipe == "pandas":
        csv.field_size_limit(2**30)
        with open("words.csv", encoding="utf-8", newline="") as file:
            cells = [row["words"] for row in csv.DictReader(file)]
        assert [cell or "None" for cell in cells] == list(map(repr, expected))


@pytest.mark.slow
def test_csv_recipe_preserves_records():
    require_parallel_for_csv()
    run_examples(extract_examples(read_recipe_section("CSV")))
    texts = generate_edge_case_texts()
    with open("in", "w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([["id", "text"], *(["007", text] for text in texts)])
    output = run_text("python3 table.py < in")
    parallel_command = (
        "parallel --pipe -k --block 50k --csv --header : python3 table.py {#} < in 2> log"
    )
    assert run_text(parallel_command) == output
    csv.field_size_limit(2**30)
    _, *rows = csv.reader(io.StringIO(output, newline=""))
    assert rows == [["007", text, " ".join(cut(text))] for text in texts]
    assert b"line 2: 3 cells" in run_command("python3 table.py", "id,text\n1,好,坏\n").stderr


def load_search_recipe(title):
    """Return the functions `add` and `find` of a search recipe, with an empty index."""
    require_dependencies(*RECIPES[title])
    sections = read_recipe_section("A SEARCH INDEX") + read_recipe_section(title)
    code = "\n".join(re.findall(r"<<'EOF'\n(.*?)\nEOF", sections, re.S))
    namespace = {"__name__": "recipe"}
    exec(re.sub("from shared import .*", "", code), namespace)
    return namespace["add"], namespace["find"]


@pytest.mark.parametrize("recipe", ["SQLite FTS5", "tantivy", "bm25s"])
def test_search_recipe_ranks_the_exact_token_first(recipe):
    add, find = load_search_recipe(recipe)
    queries = ["C++", "C#", "C", "😀", "😁", "-12", "12", "café", "cafe"]
    add([f"用 {query} 吧" for query in queries] + ["儿童运动鞋"])
    for query in queries:
        assert find(query)[0] == find(f'"{query}\0')[0] == f"用 {query} 吧"
    assert find("鞋") == ["儿童运动鞋"]
    assert find("") == find("？") == find("海") == []


@pytest.mark.parametrize("recipe", ["SQLite FTS5", "tantivy"])
def test_search_recipe_matches_all_words_or_a_phrase(recipe):
    add, find = load_search_recipe(recipe)
    add(texts := ["前方是高速公路收费站。", "收费站建在高速公路旁。", "高速列车"])
    for mode, match_count in ("phrase", 1), ("all", 2), ("any", 3):
        assert set(find("高速公路收费站", mode)) == set(texts[:match_count])
        assert find('"', mode) == []


@pytest.mark.parametrize("recipe", ["SQLite FTS5", "tantivy", "bm25s"])
def test_search_recipe_recall_on_real_questions(data_directory, recipe):
    add, find = load_search_recipe(recipe)
    documents, queries = read_retrieval_set(data_directory / "research/retrieval_questions.json")
    add(documents)
    hits = [find(query, limit=1) == [documents[index]] for query, index in queries[1::20]]
    assert sum(hits) / len(hits) >= 0.92


@pytest.fixture(scope="module")
def serial_run(build_shared_directory):
    """A directory with the engines' inputs, and the outputs of the serial example on them."""

    def run_serial_example(directory):
        corpus = CORPUS.replace("\n", "\r\n") * 50 + generate_random_corpus(19, 16000, 60)
        text = CORPUS.replace(" ", "") * 2000 + "\n".join(generate_odd_lines(20, 2000)) + "\n"
        with contextlib.chdir(directory):
            write_file("corpus.txt", BOM + corpus)
            write_file("in.txt", text)
            run_examples(extract_examples(read_recipe_section("MANY CORES AND MACHINES")))

    return build_shared_directory("serial_run", run_serial_example)


@pytest.mark.slow
@pytest.mark.parametrize("engine", ENGINES)
def test_engine_recipe_matches_the_serial_pipeline(engine, serial_run):
    require_dependencies(*ENGINES[engine])
    os.unlink("corpus.txt")  # a hard link to the small corpus
    shutil.copytree(serial_run, ".", dirs_exist_ok=True)
    recipe = extract_examples(read_recipe_section(engine))
    assert "cmp" in recipe[0]
    run_examples(recipe)


def test_readme_examples_give_the_printed_output():
    text = (ROOT_DIRECTORY / "README.md").read_text("utf-8")
    assert all(f"{page.stem}({page.suffix[1:]})" in text for page in PAGES)
    command, expected = re.search(r"&& (echo .*)\n# (.*)", text).groups()
    assert run_text(command.replace(".venv/bin/", "")) == expected + "\n"
    run_examples(re.findall(r"^```console\n(.*?)^```", text, re.M | re.S))
