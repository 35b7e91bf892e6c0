"""Assignment 8's own loader and answers, on the real DistilGPT2, against the `transformers` library."""

import json
import os
import shutil
import sys
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import notebooks
import numpy as np
import pytest
import torch
from safetensors.numpy import save_file

MODEL = "distilbert/distilgpt2"
FILES = ["config.json", "tokenizer.json", "model.safetensors"]
PROMPT = "When the students opened the old library, they"
N_TOKENS = 20
INSTALL = "%pip install huggingface_hub safetensors tokenizers"
GRADE_IS_SAFE = {"en": "Your grade does not depend on it.", "ja": "成績には影響しません。"}


@cache
def reference_answers():
    paths = sorted(notebooks.SOLUTIONS.glob("0[1-58]_*/*.ipynb"))
    cells = [cell for path in paths for cell in notebooks.read(path).cells if cell.cell_type == "code"]
    return "\n".join(cell.source for cell in cells if cell.metadata.get("nbgrader", {}).get("solution"))


@cache
def closing_cells(language):
    """The loader's cell, and every code cell after it."""
    sources = [cell.source for cell in notebooks.solution("08_gpt", language).cells if cell.cell_type == "code"]
    first = next(index for index, source in enumerate(sources) if "def load_gpt2" in source)
    return sources[first:]


def lesson(language="en", ready=True):
    """The reference answers and the loader, with a kit whose checks all give `ready`."""
    kit = SimpleNamespace(bar=iter, ready=lambda *names: ready, progress=lambda: None)
    namespace = {"np": np, "sys": sys, "kit": kit}
    exec(reference_answers(), namespace)
    exec(closing_cells(language)[0], namespace)
    return namespace


def run_closing_cells(language, ready=True):
    namespace = lesson(language, ready)
    for source in closing_cells(language):
        exec(source, namespace)


@pytest.fixture(scope="module")
def hub_folder():
    try:
        paths = [huggingface_hub.hf_hub_download(MODEL, name) for name in FILES]
    except Exception as error:
        reason = f"{MODEL} cannot be downloaded: {error}"
        if "CI" in os.environ:
            pytest.fail(reason)
        pytest.skip(reason)
    return Path(paths[0]).parent


@pytest.fixture(scope="module")
def model(hub_folder):
    loaded = lesson()["load_gpt2"]()
    assert loaded is not None
    return loaded


@pytest.fixture(scope="module")
def library(hub_folder):
    from transformers import GPT2LMHeadModel

    return GPT2LMHeadModel.from_pretrained(hub_folder)


@pytest.fixture(scope="module")
def greedy_ids(model, library):
    prompt = torch.tensor([model.tokenizer.encode(PROMPT).ids])
    ids = library.generate(prompt, attention_mask=torch.ones_like(prompt), max_new_tokens=N_TOKENS, do_sample=False)
    assert ids.shape[1] == prompt.shape[1] + N_TOKENS
    return ids[0].tolist()


@pytest.fixture
def folder(hub_folder, tmp_path):
    """A one-layer model of width 4 beside the real tokenizer, saved without the `transformer.` prefix as GPT-2 is."""
    target = tmp_path / "私の モデル"
    target.mkdir()
    shutil.copyfile(hub_folder / "tokenizer.json", target / "tokenizer.json")
    (target / "config.json").write_text(json.dumps({"n_layer": 1, "n_head": 2}), encoding="utf-8-sig")
    shapes = {"wte.weight": (50257, 4), "wpe.weight": (8, 4)}
    parts = {"attn.c_attn": (4, 12), "attn.c_proj": (4, 4), "mlp.c_fc": (4, 16), "mlp.c_proj": (16, 4)}
    parts = {f"h.0.{name}": shape for name, shape in parts.items()} | {"h.0.ln_1": (4,), "h.0.ln_2": (4,), "ln_f": (4,)}
    for name, shape in parts.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[-1:]}
    rng = np.random.default_rng(0)
    save_file({name: rng.normal(size=shape) for name, shape in shapes.items()}, target / "model.safetensors")
    return target


@pytest.fixture
def downloads(monkeypatch):
    """The hub is out of reach. Lists the files that were asked for."""
    asked = []

    def refuse(repository, name):
        asked.append(name)
        raise ConnectionError("no network")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)
    return asked


def test_logits_match_the_library(model, library, greedy_ids):
    with torch.no_grad():
        expected = library(torch.tensor([greedy_ids])).logits[0].numpy()
    answers, ids = lesson(), np.array(greedy_ids)
    whole, _ = answers["gpt_forward"](ids, model.params, model.n_heads)
    start, caches = answers["gpt_step"](ids[:10], model.params, model.n_heads)
    rest, _ = answers["gpt_step"](ids[10:], model.params, model.n_heads, caches)
    assert np.abs(whole - expected).max() < 1e-3
    assert np.abs(np.concatenate([start, rest]) - expected).max() < 1e-3


@pytest.mark.parametrize("use_cache", [True, False])
def test_greedy_tokens_match_the_library(model, greedy_ids, use_cache):
    assert lesson()["gpt2_continue"](model, PROMPT, N_TOKENS, np.argmax, use_cache) == greedy_ids


def test_a_folder_gives_the_same_model_without_the_hub_package(model, hub_folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    answers = lesson()
    copy = answers["load_gpt2"](str(hub_folder))
    ids = copy.tokenizer.encode(PROMPT).ids
    assert ids == model.tokenizer.encode(PROMPT).ids
    logits = [answers["gpt_forward"](np.array(ids), each.params, each.n_heads)[0] for each in (model, copy)]
    np.testing.assert_allclose(*logits, rtol=1e-12)


@pytest.mark.parametrize(
    ("prompt", "length", "is_cut"), [("", 4, False), ("a b c d e f", 8, True), ("a b c d e f g h i", 9, True)]
)
def test_writing_stops_at_the_end_of_the_position_table(folder, capsys, prompt, length, is_cut):
    answers = lesson()
    assert len(answers["gpt2_continue"](answers["load_gpt2"](str(folder)), prompt, 3, np.argmax)) == length
    assert ("shorter prompt" in capsys.readouterr().out) == is_cut


@pytest.mark.parametrize("name", FILES)
def test_a_cut_off_file_is_explained(folder, capsys, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-10])
    assert lesson()["load_gpt2"](str(folder)) is None
    assert "put complete copies" in capsys.readouterr().out


@pytest.mark.parametrize("language", ["en", "ja"])
def test_a_missing_folder_is_named_and_nothing_is_downloaded(tmp_path, downloads, capsys, language):
    assert lesson(language)["load_gpt2"](str(tmp_path / "typo")) is None
    printed = capsys.readouterr().out
    assert str(tmp_path / "typo") in printed and GRADE_IS_SAFE[language] in printed
    assert downloads == []


@pytest.mark.parametrize("language", ["en", "ja"])
@pytest.mark.parametrize("module", ["huggingface_hub", "safetensors.numpy", "tokenizers"])
def test_without_a_package_the_cells_say_what_to_install(downloads, monkeypatch, capsys, language, module):
    monkeypatch.setitem(sys.modules, module, None)
    run_closing_cells(language)
    printed = capsys.readouterr().out
    assert INSTALL in printed and GRADE_IS_SAFE[language] in printed
    assert downloads == []


@pytest.mark.parametrize("language", ["en", "ja"])
def test_without_a_network_the_cells_explain_the_folder(downloads, capsys, language):
    run_closing_cells(language)
    printed = capsys.readouterr().out
    assert all(word in printed for word in [*FILES, "GPT2_FOLDER", "no network", GRADE_IS_SAFE[language]])


@pytest.mark.parametrize("language", ["en", "ja"])
def test_in_a_browser_each_cell_says_that_it_cannot_run(downloads, capsys, language):
    namespace = lesson(language) | {"sys": SimpleNamespace(platform="emscripten")}
    for source in closing_cells(language):
        exec(source, namespace)
    needing = [source for source in closing_cells(language)[1:] if "gpt2_model" in source]
    assert capsys.readouterr().out.count(GRADE_IS_SAFE[language]) == len(needing) > 0
    assert downloads == []


def test_nothing_is_downloaded_before_the_answers_pass(downloads):
    run_closing_cells("en", ready=False)
    assert downloads == []
