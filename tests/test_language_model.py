"""The closing run of 10_language_model beats a bigram model on text that it never saw."""

import math
from collections import Counter
from itertools import pairwise

import notebooks
import numpy as np
import pytest
import solved

MEASURE = """
import json
print(json.dumps({
    "train": spell(lm_run["train"], lm_corpus), "held_out": spell(lm_run["held_out"], lm_corpus),
    "vocabulary": len(lm_corpus.vocabulary), "loss": lm_run["validation"][TRAINING_STEPS],
}))
"""


@pytest.fixture(scope="module")
def run():
    return solved.in_full("10_language_model", MEASURE)


def test_it_clearly_beats_the_bigram_model(run):
    train, held_out = run["train"].encode(), run["held_out"].encode()
    pairs, singles = Counter(pairwise(train)), Counter(train[:-1])
    logs = [math.log((pairs[a, b] + 0.1) / (singles[a] + 0.1 * run["vocabulary"])) for a, b in pairwise(held_out)]
    bigram, model = math.exp(-np.mean(logs)), math.exp(run["loss"])
    assert model < 0.6 * bigram
    assert f"{model:.2f} for your model, {bigram:.1f}"[:-1] in run["printed"]


def test_no_held_out_paragraph_is_trained_on(run):
    paragraphs = run["held_out"].split("\n")[1:]
    assert len(paragraphs) > 50 and set(paragraphs).isdisjoint(run["train"].split("\n"))


def test_both_models_write(run):
    assert run["printed"].count(run["train"][:12]) == 4  # the text itself, and three samples


@pytest.fixture(scope="module")
def load_text():
    cell = next(c for c in notebooks.solution("10_language_model", "en").cells if "def load_text" in c.source)
    namespace = {"np": np}
    exec(cell.source.partition("\nlm_corpus =")[0], namespace)
    return namespace["load_text"]


def test_a_file_as_windows_saves_it_gives_the_same_text(load_text, tmp_path):
    text = "吾輩は猫である。\nIt has no name.\n" * 400
    (tmp_path / "plain.txt").write_bytes(text.encode())
    (tmp_path / "メモ帳.txt").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    for name in ("plain.txt", "メモ帳.txt"):
        corpus = load_text(str(tmp_path / name))
        assert corpus.vocabulary[corpus.ids].tobytes() == text.encode()


@pytest.mark.parametrize(
    ("content", "said"),
    [(None, "cannot be opened"), (b"short", "too short"), ("猫".encode("cp932") * 9000, "not UTF-8")],
    ids=["missing", "short", "Shift JIS"],
)
def test_an_unusable_file_is_explained(load_text, tmp_path, capsys, content, said):
    if content:
        (tmp_path / "text.txt").write_bytes(content)
    assert load_text(str(tmp_path / "text.txt")) is None
    assert said in capsys.readouterr().out
