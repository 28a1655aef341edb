"""Equivalent scripts that use other packages. Usage: peers.py JOB [ARGUMENT]..."""

import sys
lazy import json

lazy import crfsuite_peer
lazy import rjieba

ENTITY_TAGS = {"nr", "ns", "nt"}


def run_rjieba():
    from rjieba import cut

    for line in sys.stdin:
        sys.stdout.write(" ".join(cut(line.rstrip("\n"))) + "\n")


def run_jieba():
    from jieba import cut

    for line in sys.stdin:
        sys.stdout.write(" ".join(cut(line.rstrip("\n"))) + "\n")


def run_rjieba_search():
    from rjieba import cut_for_search

    for line in sys.stdin:
        sys.stdout.write(" ".join(cut_for_search(line.rstrip("\n"))) + "\n")


def run_rjieba_tag():
    from rjieba import tag

    for line in sys.stdin:
        sys.stdout.write(" ".join([f"{word}/{pos}" for word, pos in tag(line.rstrip("\n"))]) + "\n")


def run_rjieba_json():
    from rjieba import cut

    for line in sys.stdin:
        record = json.loads(line)
        record["text"] = " ".join(cut(record["text"]))
        sys.stdout.write(json.dumps(record, ensure_ascii=False) + "\n")


def find_rjieba_entities(text):
    entities, end = [], 0
    for word, pos in rjieba.tag(text):
        end += len(word)
        if pos in ENTITY_TAGS:
            entities.append((word, end - len(word), end, pos))
    return entities


def run_entities(crfsuite_model=None):
    find = crfsuite_peer.create_finder(crfsuite_model) if crfsuite_model else find_rjieba_entities
    encode = json.JSONEncoder(ensure_ascii=False).encode
    for line in sys.stdin:
        text = line.rstrip("\n")
        sys.stdout.write(encode({"text": text, "entities": [x[1:] for x in find(text)]}) + "\n")


def run_rjieba_mask():
    for line in sys.stdin:
        tokens = [f"<{pos}>" if pos in ENTITY_TAGS else word for word, pos in rjieba.tag(line)]
        sys.stdout.write("".join(tokens))


def run_crfsuite_training():
    crfsuite_peer.train_model(map(json.loads, sys.stdin), "peer.crf")


def run_jieba_keywords():
    from jieba.analyse import extract_tags

    for line in sys.stdin:
        sys.stdout.write("\t".join(extract_tags(line, 5)) + "\n")


def run_wapic():
    from wapic import Segmenter

    segment = Segmenter().segment
    for line in sys.stdin:
        sys.stdout.write(" ".join(segment(line.rstrip("\n"))) + "\n")


def run_typer():
    import typer

    app = typer.Typer(rich_markup_mode=None)
    app.command()(lambda: None)
    app([])


def run_count():
    from collections import Counter

    counts = Counter()
    for line in sys.stdin:
        words = line.split()
        text = "^" + "".join(words) + "$"
        tags = "^" + "".join("B" + "M" * (len(w) - 2) + "E" if w[1:] else "S" for w in words) + "$"
        counts.update((tags[i : i + 3], text[i : i + 3]) for i in range(len(text) - 2))
    sys.stdout.writelines(f"{tags}\t{text}\t{n}\n" for (tags, text), n in counts.items())


def run_hmmlearn(path, job="decode"):
    import numpy
    from hmmlearn.hmm import CategoricalHMM

    with open(path) as file:
        parameters = json.load(file)
    model = CategoricalHMM(len(parameters["states"]), n_features=len(parameters["symbols"]))
    model.startprob_, model.transmat_, model.emissionprob_ = (
        numpy.array(parameters[name]) for name in ("start", "transition", "emission")
    )
    symbol_ids = {symbol: i for i, symbol in enumerate(parameters["symbols"])}
    sequences = [[symbol_ids[symbol] for symbol in line.split()] for line in sys.stdin]
    lengths = [len(sequence) for sequence in sequences]
    if job == "fit":  # one iteration, with the faster of its two implementations
        model.set_params(n_iter=1, init_params="", implementation="scaling")
        print(model.fit(numpy.concatenate(sequences)[:, None], lengths).emissionprob_)
        return
    _, states = model.decode(numpy.concatenate(sequences)[:, None], lengths)  # one call for all
    for path in numpy.split(states, numpy.cumsum(lengths)[:-1]):
        print(" ".join([parameters["states"][state] for state in path.tolist()]))


if __name__ == "__main__":
    globals()[f"run_{sys.argv[1]}"](*sys.argv[2:])
