"""Bytes become text as the person who saved them meant."""

import pytest
from notebooks import ROOT

from autograder.files import decode
from autograder.grading.submission import decode_notebook

WESTERN = ["Renée", "João", "Hélène", "Müller", "Peña", "Zoë", "Éric", "Weiß", "Ångström", "Núñez"]
JAPANESE = ["表", "林", "山田", "山田 太郎", "髙橋", "佐々木", "伊藤", "ソフトマックス", "softmaxの計算"]
SETTINGS = (ROOT / "grading.toml").read_text()


@pytest.mark.parametrize(
    ("names", "codec"),
    [(WESTERN, "cp1252"), (WESTERN, "cp850"), (JAPANESE, "cp932")]
    + [(WESTERN + JAPANESE, codec) for codec in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32")],
)
def test_one_name_among_pages_of_ascii(names, codec):
    western = "cp850" if codec == "cp850" else "cp1252"
    texts = [f'{SETTINGS}"{name}" = 2027-04-27\n' for name in names]
    assert [decode(text.encode(codec), western) for text in texts] == [(text, codec) for text in texts]


@pytest.mark.parametrize(
    ("codec", "named"),
    [("utf-8", []), ("utf-8-sig", ["UTF-8 (BOM)"]), ("utf-16-le", ["UTF-16"]), ("cp932", ["CP932"])],
)
def test_a_notebook_notes_how_it_was_read(codec, named):
    notebook = decode_notebook('{"cells": [{"cell_type": "code", "source": "# 各行の和"}]}'.encode(codec))
    assert notebook.cells[0].source == "# 各行の和"
    assert [note.facts["encoding"] for note in notebook.notes] == named
