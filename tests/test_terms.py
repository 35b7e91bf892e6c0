"""All that a student reads in Japanese keeps to the terms of docs/languages.md."""

import ast
import re
import tomllib
from xml.etree import ElementTree

import notebooks
import pytest
from notebooks import ROOT, SOLUTIONS

JAPANESE = re.compile("[ぁ-ヿ一-鿿]")
CODE_OR_FORMULA = re.compile(r"```.*?```|`[^`\n]*`|\$\$.*?\$\$|\$[^$\n]*\$|\{\w*\}|\b\w+\(\w+\)", re.DOTALL | re.ASCII)
GLOSS = re.compile(r"(?<=\*\*)\([^)\n]*\)")
FILES = [
    *SOLUTIONS.glob("*/*.ipynb"),
    *SOLUTIONS.glob("*/*.ja.svg"),
    *SOLUTIONS.glob("*/text/ja.toml"),
    SOLUTIONS / "shared.ja.toml",
    *(ROOT / "autograder/engine/locales/ja").glob("*.toml"),
]


def read_terms():
    """The terms to write, and the term to write for each rejected word."""
    section = (ROOT / "docs/languages.md").read_text(encoding="utf-8").split("## Japanese terms")[1]
    rows = [line.split("|")[2:4] for line in section.splitlines() if line.startswith("| ")][1:]
    accepted, rejected = set(), {}
    for write, avoid in rows:
        accepted.update(re.split("[,;] ", write.strip()))
        for word in avoid.strip().split(", "):
            rejected.setdefault(word, []).append(write.strip())
    return accepted, rejected


ACCEPTED, REJECTED = read_terms()
# The longest word wins, so 重み行列 is accepted although 重み is not.
TERM = re.compile("|".join(map(re.escape, sorted({*ACCEPTED, *REJECTED}, key=len, reverse=True))))


def rejected_in(text):
    lines = GLOSS.sub("", CODE_OR_FORMULA.sub("…", text)).splitlines()
    return [
        f"{word} (write {' or '.join(REJECTED[word])}) in: {line}"
        for line in lines
        if JAPANESE.search(line)
        for word in TERM.findall(line)
        if word in REJECTED
    ]


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def texts(path):
    if path.suffix == ".toml":
        yield from strings(tomllib.loads(path.read_text(encoding="utf-8")))
    elif path.suffix == ".svg":
        yield from ElementTree.parse(path).getroot().itertext()
    else:
        for cell in notebooks.read(path).cells:
            if cell.cell_type == "code":
                yield from re.findall("# ja:(.*)", cell.source)
                for node in ast.walk(ast.parse(cell.source)):
                    if isinstance(node, ast.Call) and ast.unparse(node.func) in ("kit.text", "kit.label"):
                        yield node.args[-1].value
            elif "en" not in cell.metadata.get("tags", []):
                yield cell.source


@pytest.mark.parametrize("path", sorted(FILES), ids=lambda path: path.relative_to(ROOT).as_posix())
def test_japanese_keeps_to_the_terms(path):
    assert [complaint for text in texts(path) for complaint in rejected_in(text)] == []


@pytest.mark.parametrize("word", REJECTED)
def test_each_rejected_word_is_noticed(word):
    assert rejected_in(f"この{word}を使います。")


@pytest.mark.parametrize(
    "text",
    [
        *(f"この{word}を使います。" for word in sorted(ACCEPTED)),
        "`softmax` を呼びます。",
        r"$\mathrm{softmax}(x)$ を求めます。",
        "**Self-Attention**(自己注意)と呼びます。",
        "The softmax of a row.",
    ],
)
def test_right_words_pass(text):
    assert rejected_in(text) == []
