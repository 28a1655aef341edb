"""hmm-fit --base adapts an existing model."""

from forked import invoke_bytes, invoke_expecting_error, invoke_text
from helpers import (
    CORPUS,
    compute_f1,
    generate_random_corpus,
    generate_synthetic_language,
    write_file,
)


def test_adaptation_applies_corrections_and_preserves_base():
    own_corpus = CORPUS.replace("图书馆", "图书 馆")
    invoke_bytes(
        "bmes-tag | hmm-count --weight 100 | hmm-fit --base frozen.bin -o m.bin", own_corpus
    )
    assert invoke_text("hmm-cut -m frozen.bin", "图书馆早上开门") == "图书馆 早上 开门\n"
    assert invoke_text("hmm-cut -m m.bin", "图书馆早上开门\n政府宣布经济政策\n") == (
        "图书 馆 早上 开门\n政府 宣布 经济 政策\n"
    )
    assert "cannot be a base" in invoke_expecting_error("hmm-fit --base first.bin corpus.counts")


def test_counts_consistent_with_base_preserve_f1():
    text = generate_synthetic_language(26, 5000).splitlines(True)
    write_file("gold", "".join(text[4000:]))
    invoke_bytes("bmes-tag | hmm-count | hmm-fit -o base.bin", "".join(text[:3000]))
    own_corpus = invoke_text("hmm-cut -m base.bin", "".join(text[3000:4000]).replace(" ", ""))
    invoke_bytes("bmes-tag | hmm-count | hmm-fit --base base.bin -o m.bin", own_corpus)
    assert compute_f1("gold", "-m m.bin") > compute_f1("gold", "-m base.bin") - 0.003


def test_adaptation_adds_terms_with_unseen_characters():
    terms = ["饿了么", "词元", "的地得", "丄丅丆"]
    invoke_bytes(
        "bmes-tag --format freq | hmm-count | hmm-fit --base frozen.bin -o m.bin", "\n".join(terms)
    )
    text = "".join(f"我们 研究 {term} 问题\n" for term in terms)
    assert invoke_text("hmm-cut -m m.bin", text.replace(" ", "")) == text


def test_adaptation_adds_many_terms_with_common_prefix():
    terms = ["的" + chr(0x6C34 + i) for i in range(300)] + generate_random_corpus(34, 200).split()
    invoke_bytes(
        "bmes-tag --format freq | hmm-count | hmm-fit --base frozen.bin -o m.bin", "\n".join(terms)
    )
    assert invoke_text("hmm-cut -m m.bin", "\n".join(terms[:300])).count(" ") < 10
