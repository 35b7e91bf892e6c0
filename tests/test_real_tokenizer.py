"""Assignment 9's answers, with GPT-2's real merges, against the `tokenizers` library."""

import sys

import huggingface_hub
import notebooks
import numpy as np
import pytest
from tokenizers import Tokenizer

TEXTS = [
    "The cat's sleeping in the library; they'll wake it at 11:30, won't they?",
    "  Two spaces,\ttabs\n\nand line ends   \n",
    "def f(x):\n    return x**2  # 1234567 aaaaaaa",
    "猫は図書館で眠っています。全角の\u3000空白、ｶﾀｶﾅ、１２３も。",
    "🐈👍🏽 👨\u200d👩\u200d👧 🇯🇵 ❤\ufe0f!",
    "naïve café, e\u0301, Ⅳ ½, 한국어, العربية,\u00a0done",
    "",
]


@pytest.fixture(scope="module")
def file(needs):
    try:
        return huggingface_hub.hf_hub_download("distilbert/distilgpt2", "tokenizer.json")
    except Exception as error:
        return needs(None, f"GPT-2's merges cannot be downloaded: {error}")


@pytest.fixture(scope="module")
def lesson():
    namespace = {"np": np, "sys": sys}
    for cell in notebooks.solution("09_tokenizer", "en").cells:
        if cell.cell_type == "code" and "def " in cell.source:
            exec(cell.source, namespace)
    return namespace


@pytest.fixture(scope="module")
def merges(lesson, file):
    return lesson["load_gpt2_tokenizer"](file).merges


@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_the_ids_are_the_librarys_and_decode_to_the_text(lesson, file, merges, text):
    ids = lesson["bpe_encode"](lesson["pre_tokenize"](text), merges)
    assert len(merges) == 50_000
    assert lesson["gpt2_ids"](ids) == Tokenizer.from_file(file).encode(text).ids
    assert lesson["bpe_decode"](ids, merges) == text


def test_a_cut_off_file_is_explained(lesson, tmp_path, capsys):
    (tmp_path / "tokenizer.json").write_text('{"model": {"vo')
    assert lesson["load_gpt2_tokenizer"](str(tmp_path / "tokenizer.json")) is None
    assert "save a complete copy" in capsys.readouterr().out
