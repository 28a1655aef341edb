"""One grammar reads the lists of -u, --stopwords and --format freq."""

import csv
import io
import random
import re

import pytest
from forked import invoke_expecting_error, invoke_text
from helpers import BOM, run_text, write_file

from hmmtools import HmmError, Segmenter
from hmmtools.errors import LineError
from hmmtools.formats import wordlist
from hmmtools.formats._entry_encoding import pack_entry
from hmmtools.io import files

WORD = "机器学习"


def read_training_counts(text):
    """Return each space-separated part of each entry with its count, as bmes-tag reads them."""
    words = invoke_text("bmes-tag --format freq", text).split("\n\n")[:-1]
    rows = [[line.split("\t") for line in word.split("\n")] for word in words]
    return [("".join(row[0] for row in word), int(word[0][2])) for word in rows]


def read_entries(text):
    """Return the word, the count and the tag of each entry."""
    write_file("list", text)
    with files.open_source("list") as source:
        return list(wordlist.map_entries(source, lambda entry: entry[:3]))


def try_read_entries(text):
    """Return the entries, or None if the list is rejected with a line, a cause and a remedy."""
    try:
        return read_entries(text)
    except HmmError as error:
        assert re.fullmatch(r"list:\d+: .+; .+", str(error))
        return None


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("机器学习 nz 5", 5),
        ("机器学习 nz 5 v 3", 8),
        ("机器学习 5 NN", 5),
        ("机器学习:5", 5),
        ("机器学习\ta\t49\tv\t29\tan\t9\tvn\t2\tn\t1", 90),
        ('word,freq,note\r\n机器学习,5,"见下\n山水很好"\r\n', 5),
        ("机器学习/n", 1),
        ("机器学习 5 名词", 5),
        ("机器学习 5 n # note", 5),
        ("机器学习,5,n", 5),
        ("机器学习;5", 5),
        ("词语,词性\n机器学习,名词", 1),
        ('"机器学习"', 1),
        ('"机器学习","5,000"', 5000),
        ("机器学习,,", 1),
        ("1\t机器学习\t5", 5),
        (",word,freq\n0,机器学习,5", 5),
        ("# 我的词表\n\n词语\t词频\n机器学习\t5", 5),
        ("word freq\n机器学习 5", 5),
        ("sep=,\ntag,freq,word\nn,5,机器学习,", 5),
        ("机器学习\t5,000", 5000),
        ("机器学习 5,000", 5000),
        ("机器学习\t5e3", 5000),
        ("机器学习\t５", 5),
        ("机器学习\t5次", 5),
        ("# Exported: 2022-12-10\nword,freq\n机器学习,5", 5),
        ("机器学习\t5.0", 5),
        ("机器学习\t0", 1),
        ("# Rime\n---\nname: x\n...\n\n机器学习\tji qi xue xi\t5", 5),
        ("# a ---\n---\nname: x\n...\n#\n# 那\tnei\t99\n机器学习\tnan", 1),
        ("---\nname: x\n...\n机器学习\tji\t60%", 1),
        ("---\nname: x\ncolumns: [code, text, weight]\n...\nji\t机器学习\t7", 7),
        ("---\nname: x\ncolumns:\n  - text  # 字\n  - weight\n...\n机器学习\t7", 7),
    ],
)
def test_each_consumer_parses_the_word(text, count):
    assert read_training_counts(text) == [(WORD, count)]
    write_file("list", text)
    assert Segmenter("frozen.bin", user_dicts="list").cut("用机器学习") == ["用", WORD]
    assert Segmenter("frozen.bin", words=WORD, stopwords="list").cut("用机器学习") == ["用"]


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("C++ nz", "C++"),
        ("Wi-Fi n", "Wi-Fi"),
        ("价格,面议\t", "价格,面议"),
        ("云计算\n华为 Mate60\n区块链", "华为 Mate60"),
        ("云计算 5 n\n华为 Mate60 7", "华为 Mate60"),
        ("好\n一不做，二不休，三不管，四不像\t\n坏", "一不做，二不休，三不管，四不像"),
        ("一不做，二不休，三不管 3 l", "一不做，二不休，三不管"),
        *((x, x) for x in ["华为 P40", "小米 SU7", "卡拉 OK", "维生素 D3", "&nbsp;", "e.g.,"]),
        ("好\n文心一言 4.0\n云 计算 5", "文心一言 4.0"),
        ("1,000元", "1,000元"),
        ("1,2-二氯乙烷", "1,2-二氯乙烷"),
        ("维生素 C", "维生素 C"),
        ("log on", "log on"),
        ("Windows 10 5 n", "Windows 10"),
        ("1\t机器学习", WORD),
        ("360 安全卫士\t", "360 安全卫士"),
    ],
)
def test_punctuation_and_spaces_in_a_word(line, word):
    write_file("list", line)
    assert Segmenter("frozen.bin", words=word, stopwords="list").cut(f"。{word}。") == ["。", "。"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("好\n机器学习 深度学习", "list:2: several words"),
        ("的,了,是,在", "give one entry a line"),
        ('["机器学习", "深度学习"]', "several words"),
        ("1. 机器学习", "before the word"),
        ("机器学习,技术\n河水,自然\n春天,季节", "'技术' may be a word, a tag"),
        ("美的\t品牌\n格力\t5", "list:1: '品牌' may be a word, a tag or a column name"),
        ("星河湾,N/A\n大数据,5", "list:1: 'N/A' may be"),
        ("名称,出现\n机器学习,5", "unknown column name '出现'"),
        ("星河湾\n月牙泉\n云计算,待定\n大数据,5", "list:3: a delimiter that other lines lack"),
        ("我的词表\n\n词语\t词频\n机器学习\t5", "list:1: this line is above the header"),
        ("美的，格力，海尔", "give one entry a line"),
        ("好\n坏\n美的,格力,海尔", "list:3: a delimiter"),
        ("美的,Midea Group\n格力,Gree\n海尔,Haier", "'Midea Group' may be"),
        ("智能门锁 12.5 8.1 n", "'12.5' may be"),
        ("'mei'de 美的", "before the word"),
        ("价格,面议", "'面议' may be"),
        ("二型糖尿病 DISEASE\n二甲双胍 DRUG", "list:1: 'DISEASE' may be a tag"),
        ("云计算\n区块链\n小米 14 Ultra", "list:3: 'Ultra' may be a tag"),
        ("nz\t云端账本\nns\t雪豹谷", "list:1: 'nz' may be a word, an id or a tag"),
        ("品牌\t美的\n品牌\t格力", "list:1: '美的' may be a word"),
        ("河水\t5\tn\n山水\t5\t7", "list:2: more cells than"),
        ("word,freq,entity\n河水,5,LOC", "list:1: unknown column name 'entity'"),
        ("word,tag\n河水\tN", "list:2: a TAB, where"),
        ('河水,5\n"山水,3\n好,1', "list:2: unexpected end of data"),
    ],
)
def test_ambiguous_list_is_rejected(text, cause):
    write_file("list", text)
    for command in "hmm-cut -u", "hmm-cut --stopwords", "bmes-tag --format freq":
        assert cause in invoke_expecting_error(f"{command} list")


@pytest.mark.parametrize(
    "line", ["机器\t5.000", "机器\t-5", "机器\t1.2万", "5\t机器", "机器\t约500", "机器,NaN,n"]
)
def test_invalid_count_is_rejected_in_training(line):
    assert ":1: " in invoke_expecting_error("bmes-tag --format freq", line)


def test_first_line_with_tag_is_not_a_header():
    assert read_training_counts("台中\tns\n云计算\t5") == [("台中", 1), ("云计算", 5)]


def test_rows_are_read_by_table_columns():
    assert read_training_counts("id,word,count\n1,河水,5\n2,996,70") == [("河水", 5), ("996", 70)]
    assert read_training_counts("1,河水,5\n2,996,70") == [("河水", 5), ("996", 70)]
    assert read_training_counts('河水\t5\n"\t3\n清\t2\n"\t1') == [
        ("河水", 5),
        ('"', 3),
        ("清", 2),
        ('"', 1),
    ]


@pytest.mark.parametrize("seed", range(20))
def test_jieba_format_matches_jieba_parser(seed):
    grammar, rng = pytest.importorskip("jieba").re_userdict, random.Random(seed)
    words = ["云计算", "华为 P40", "卡拉 OK", "T恤", "C++", "Edu Trust认证", "1,000元", "A/B测试"]
    fields = words, ["", " 5", " 12000"], ["", " n", " nz", " eng"]
    lines = ["".join(map(rng.choice, fields)) for _ in range(rng.randint(1, 9))]
    expected = [tuple(map(str.strip, grammar.match(line).groups(""))) for line in lines]
    assert read_entries("\n".join(lines)) == expected


@pytest.mark.parametrize(
    ("text", "count", "tag"),
    [
        *((f"大数据 5 {tag}", "5", tag) for tag in ["NN", "Ng", "ORG1", "my-tag", "技术"]),
        ("大数据 5 NN\n区块链 nz", "5", "NN"),
        *((f"大数据\t{tag}", "", tag) for tag in ["DRUG", "tech", "品牌", "3C"]),
        ("大数据\t5\t品牌", "5", "品牌"),
        ("word,tag\n大数据,品牌", "", "品牌"),
        ("word,count,tag\n大数据,,品牌", "", "品牌"),
        ("大数据\t技术\n阿司匹林\t药品\n区块链\t技术", "", "技术"),
        ("word,label\n大数据,n1", "", "n1"),
        ("大数据 5 n1", "5", "n1"),
        ("大数据 品牌 5", "5", "品牌"),
        ("大数据 v 386 vn 25\n云计算 5 n", "411", "v"),
    ],
)
def test_tag_may_be_any_name(text, count, tag):
    assert read_entries(text)[0] == ("大数据", count, tag)
    assert Segmenter("small.bin", user_dicts="list").tag("大数据") == [("大数据", tag)]
    if tag != "3C":  # in training, 3C may be a count
        assert read_training_counts(text)[0] == ("大数据", int(count or 1))


@pytest.mark.parametrize("text", ["河水\t5\t见下 山水", '河水\t5\t"见下\n山水很好"', "河水\tn,v"])
def test_invalid_tag_cell_is_rejected(text):
    write_file("list", text)
    assert "is not a tag" in invoke_expecting_error("hmm-cut -u list")


@pytest.mark.parametrize("line", ["乒乓/n 球拍/n 卖/v", "乒乓\tn\t球拍\tn", "星河湾 5 NN"])
def test_split_list_with_tags_is_rejected(line):
    write_file("list", f"维生素 C\n{line}")
    assert "list:2: " in invoke_expecting_error("hmm-cut --split list")


TAGS = "n nz eng NN Ng ORG1 DRUG Drug my-tag tech n1 my_tag 品牌 技术 名词 人名 бренд".split()
LAYOUTS = {  # the header, the separator, and the order of the fields
    "jieba": ("", " ", "wct"),
    "HanLP": ("", " ", "wtc"),
    "TABs": ("", "\t", "wct"),
    "glossary": ("", "\t", "wt"),
    "commas": ("", ",", "wct"),
    "bars": ("", "|", "wct"),
    "header": ("word,count,tag\n", ",", "wct"),
    "Chinese header": ("词性;词语\n", ";", "tw"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_fields_round_trip_or_list_is_rejected(layout):
    header, separator, order = LAYOUTS[layout]
    rng, rejection_count = random.Random(layout), 0
    for _ in range(300):
        tags, expected, lines = rng.sample(TAGS, rng.randint(1, 3)), [], []
        for _ in range(rng.choice([1, 2, 3, 10])):
            word = "".join(rng.choices("山水云河湾谷星月", k=rng.randint(2, 5)))
            fields = {"w": word, "c": str(rng.randint(1, 999)), "t": rng.choice(tags)}
            present_fields = [x for x in order if x == "w" or rng.random() < 0.8]
            if fields["t"] == "n1" and separator == " ":
                # Directly after the word, it is part of the word, as in 小米 su7.
                present_fields = order if layout == "jieba" else "wc"
            lines.append(
                separator.join(
                    fields[x] * (x in present_fields) for x in (order if header else present_fields)
                )
            )
            expected.append(tuple(fields[x] * (x in present_fields) for x in "wct"))
        entries = try_read_entries(header + "\n".join(lines))
        assert entries in (expected, None), lines
        has_known_tags = all(tag in ("", "n", "nz", "eng") for _, _, tag in expected)
        assert entries or not (has_known_tags and separator in " \t"), lines
        # In HanLP's order, an unknown tag in letters is ambiguous, as in 华为 mate 5.
        rejection_count += entries is None and layout != "HanLP"
    assert rejection_count <= (0 if header else 150)


@pytest.mark.parametrize(
    "header", ["序号,名称", "id,name", "代码,名称", "编号\t词语", "编号;产品", ",word", "No.|品名"]
)
def test_id_column_is_not_read_as_words(header):
    delimiter = re.search(r"[,;|\t]", header)[0]
    text = f"{header}\n1{delimiter}多邻国\n2{delimiter}杨枝甘露"
    assert read_entries(text) == [("多邻国", "", ""), ("杨枝甘露", "", "")]
    assert invoke_text("hmm-cut -m frozen.bin --stopwords list -u list", "1，多邻国") == "1 ，\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("华为 mate", "list:1: 'mate' may be a tag or part of the word"),
        ("好\n坏\n华为 mate 5", "list:3: 'mate' may be"),
        ("大数据 5 brand\n华为 mate", "list:2: 'mate' may be"),
        ("word,count\n星河湾,5,多邻国", "list:2: '多邻国' is in an unnamed column"),
        ("tag,freq,word\nn,5,机器学习,7", "list:2: '7' is in an unnamed column"),
        ("word,,count\n星河湾,多邻国,5", "list:2: '多邻国' is in an unnamed column"),
        ("word,count,tag\n大数据,品牌", "list:2: the count '品牌' is not a number"),
        ("word,tag,热度\n大数据,n,5", "list:1: unknown column name '热度'"),
        ("标签,行业\n多邻国,软件", "list:1: unknown column name '行业'"),
        ("名称,词语\n多邻国,星河湾", "repeats a role"),
        ("id,count\n多邻国,5", "lacks a word column"),
        ("term,note\n1,多邻国", "the word column has only numbers"),
        ("id\tword\n1\t多邻国\n2\t", "list:3: the word cell is empty"),
        ("行\t产品\n1\t多邻国", "'产品' may be a word, a tag or a column name"),
        ("NO\tITEM\n1\tABC", "'ITEM' may be"),
        ("品牌名\tKIND\n多邻国\tAPP", "'KIND' may be"),
        ("A001\t多邻国", "'A001' may be a word, an id or a tag"),
        ("1,1001,多邻国", "'1001' may be a word, an id or a tag"),
        (",0\n0,多邻国", "list:1: '' is in a column of numbers"),
        ("多邻国\t杨枝甘露\n星河湾\t月牙泉", "'杨枝甘露' may be a word"),
        ("多邻国，杨枝甘露", "'杨枝甘露' may be a word"),
        ("apple,banana", "a delimiter"),
    ],
)
def test_cell_without_role_is_rejected(text, cause):
    with pytest.raises(HmmError, match=re.escape(cause)):
        read_entries(text)
    with pytest.raises(HmmError, match=re.escape(cause)):
        Segmenter("small.bin", user_dicts="list")


@pytest.mark.parametrize("word", ["小米 su7", "小米 SU7", "维生素 b12", "索尼 a7m4"])
def test_model_number_is_part_of_the_word(word):
    assert read_entries(f"{word} 5\n云计算 5 brand")[0] == (word, "5", "")
    assert read_entries(word) == [(word, "", "")]
    assert Segmenter("frozen.bin", user_dicts="list").cut(f"买{word}") == ["买", word]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("多邻国、杨枝甘露、星河湾", ["多邻国", "杨枝甘露", "星河湾"]),
        ("好\n多邻国，杨枝甘露", ["好", "多邻国", "杨枝甘露"]),
        ("iPhone、 C++、", ["iPhone", "C++"]),
        ("额敏（兵地、辽阳）工业园区", ["额敏（兵地、辽阳）工业园区"]),
        *((text, ["一不做，二不休"]) for text in ["一不做，二不休\t", "一不做，二不休 3"]),
        ("词语\n多邻国", ["多邻国"]),
        ("词语\t\n多邻国", ["词语", "多邻国"]),
        ("词语", ["词语"]),
    ],
)
def test_enumerations_and_single_columns(text, expected):
    assert [word for word, _, _ in read_entries(text)] == expected


COLUMN_NAMES = {  # for each role, the known names and the arbitrary ones
    "id": (["id", "序号", "编号", "代码", "No."], ["行", "row", "SKU", "流水号"]),
    "word": (["word", "Term", "名称", "词语", "name"], ["产品", "item", "品牌名", "Column 1"]),
    "count": (["count", "Frequency", "词频", "权重"], ["热度", "hits", "销量(件)", "Q1"]),
    "tag": (["tag", "POS", "词性", "类别"], ["行业", "group", "实体", "KIND"]),
    "note": (["note", "备注"], ["来源", "origin"]),
}


def generate_spreadsheet(rng):
    """Return the text of an export, its entries, and whether it must be accepted."""
    roles = [role for role in COLUMN_NAMES if role == "word" or rng.random() < 0.5]
    header_type = rng.choice(["known", "known", "mixed", "arbitrary", None])
    if roles == ["word"] and header_type:  # An arbitrary name above one column is an entry.
        header_type = "known"
    if header_type:
        rng.shuffle(roles)
    elif "note" in roles:  # With no header, a note has the syntax of a tag.
        roles.remove("note")
    id_format = rng.choice(["{}", "{}", "{:04}", "A{:03}"])
    tags = rng.choice([["n", "nz", "vn"], ["品牌", "地名", "DRUG", "tech"]])
    records = []
    for row_number in range(1, rng.choice([2, 3, 5, 30])):
        word = "".join(rng.choices("山水云河湾谷星月", k=rng.randint(2, 5)))
        record = {
            "id": id_format.format(row_number),
            "word": rng.choice(["{}"] * 6 + ["{} su7", "5G{}", 'A"{}"']).format(word),
            "count": rng.choice(["{}", "{:,}"]).format(rng.randint(1, 9999)),
            "tag": rng.choice(tags),
            "note": rng.choice(["", "见下", "a, b; c", "两行\n说明"]),
        }
        records.append({role: record[role] for role in roles})
    output = io.StringIO()
    writer = csv.writer(
        output,
        delimiter=rng.choice(",;|\t"),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        lineterminator=rng.choice(["\n", "\r\n"]),
    )
    if header_type:
        pools = {"known": [0], "mixed": [0, 1], "arbitrary": [1]}[header_type]
        writer.writerow(rng.choice(COLUMN_NAMES[role][rng.choice(pools)]) for role in roles)
    writer.writerows(record.values() for record in records)
    entries = [tuple(record.get(x, "") for x in ("word", "count", "tag")) for record in records]
    is_positional = not header_type and ("id" not in roles or id_format[0] == "{")
    has_clear_tags = "tag" not in roles or "count" in roles or "n" in tags
    is_ordinary = header_type == "known" or (is_positional and has_clear_tags)
    return rng.choice(["", BOM]) + output.getvalue(), entries, is_ordinary


@pytest.mark.parametrize("seed", range(4))
def test_spreadsheet_export_is_read_exactly_or_rejected(seed):
    rng = random.Random(seed)
    for _ in range(400):
        text, expected, is_ordinary = generate_spreadsheet(rng)
        entries = try_read_entries(text)
        if entries is not None or is_ordinary:
            assert entries is not None, text
            assert [(word, count or "", tag) for word, count, tag in entries] == expected, text


def test_fast_path_agrees_with_the_grammar():
    """Each line follows the sample, so that it has no effect on the layout."""
    rng, prefix = random.Random(42), ("# " + "comment " * 100 + "\n") * 11
    assert len(prefix) > wordlist.SAMPLE_SIZE
    for _ in range(300):
        fields = rng.sample(["5", "120", "n", "nrfg", "mate", "nan", "a" * 31], rng.randint(0, 2))
        line = "星河湾" + "".join(rng.choice(" \t") + field for field in fields)
        try:
            expected = [pack_entry(x, "entry", tag) for x, _, tag in read_entries(prefix + line)]
        except HmmError, LineError:
            with pytest.raises(HmmError):
                list(wordlist.pack_files(["list"]))
        else:
            assert list(wordlist.pack_files(["list"])) == expected, line


def test_punctuation_as_stop_words():
    write_file("list", '#\n,\n"\n...\n---\n//\n），\n的\t9000\n')
    assert Segmenter("frozen.bin", stopwords="list").cut('# , " 好的') == ["好"]


def test_lists_of_other_tools_load(data_directory):
    for path in (data_directory / "lists").iterdir():
        lines = path.read_text("utf-8-sig").split("\n...\n")[-1].splitlines()
        words = [word for word, _ in read_training_counts(path.read_bytes())]
        expected = [line.split()[0] for line in lines if line.strip()]
        assert [word for word in words if word != "Trust认证"] == expected


def test_each_open_lexicon_loads(data_directory):
    for path in (data_directory / "open/lexicon").iterdir():
        assert invoke_text(f"hmm-cut -u {path}", "好") == "好\n"
        assert run_text(f"bmes-tag --format freq {path} | tail -n 1") == "\n"
