"""Keep one language of a lesson that is written in several."""

import ast
import json
import re
from collections.abc import Collection, Sequence

from nbformat import NotebookNode

from autograder.engine.words import ENGLISH, Words

_STRING = r"""(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
_WORDS = re.compile(rf"kit\.(text|label)\(\s*({_STRING})\s*(?:,\s*({_STRING})\s*)?,?\s*\)")
_COMMENT = re.compile(r"([ \t]*)# ([\w-]+): ?(.*)")
_START = re.compile(r"""(\bstart\(["'][^"'\n]+["'], globals\(\))\)""")


def localise(notebook: NotebookNode, words: Words, languages: Collection[str]) -> None:
    tags = [set(cell.metadata.get("tags", [])).intersection(languages) for cell in notebook.cells]
    notebook.cells = [
        cell for cell, is_kept in zip(notebook.cells, _kept(tags, words.language), strict=True) if is_kept
    ]
    for cell in notebook.cells:
        if others := [tag for tag in cell.metadata.pop("tags", []) if tag not in languages]:
            cell.metadata["tags"] = others
        if cell.cell_type == "code":
            source = _localise_comments(cell.source, words.language, languages)
            source = _WORDS.sub(lambda call: _localise_call(call, words), source)
            cell.source = _START.sub(rf'\1, language="{words.language}")', source)


def _kept(tags: Sequence[set[str]], language: str) -> list[bool]:
    """Neighbours in different languages say the same. Where `language` is not among them, English stands in.

    What only English says is meant for English readers, unless nothing at all is in `language`.
    """
    twins: list[set[str]] = []
    for previous, own in zip([set(), *tags], tags, strict=False):
        goes_on = previous and own and (own == previous or own.isdisjoint(twins[-1]))
        twins.append(twins[-1] if goes_on else set())
        twins[-1] |= own
    is_untranslated = not any(language in own for own in tags)
    return [
        not own or language in own or (ENGLISH in own and language not in said and (len(said) > 1 or is_untranslated))
        for own, said in zip(tags, twins, strict=True)
    ]


def _localise_comments(source: str, language: str, languages: Collection[str]) -> str:
    lines = source.split("\n")
    comments = [match if (match := _COMMENT.fullmatch(line)) and match[2] in languages else None for line in lines]
    kept = _kept([{comment[2]} if comment else set() for comment in comments], language)
    return "\n".join(
        f"{comment[1]}# {comment[3]}" if comment else line
        for line, comment, is_kept in zip(lines, comments, kept, strict=True)
        if is_kept
    )


def _localise_call(call: re.Match[str], words: Words) -> str:
    method, english, japanese = call.groups()
    translation = words.of_notebook(ast.literal_eval(english), japanese and ast.literal_eval(japanese))
    if translation == ast.literal_eval(english):
        return english
    if method == "text":
        return json.dumps(translation, ensure_ascii=False)
    # A label needs its English where there is no font.
    return call[0] if japanese and translation == ast.literal_eval(japanese) else f"kit.label({english})"
