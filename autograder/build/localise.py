"""Keep one language of a lesson that is written in two."""

import re

from nbformat import NotebookNode

from autograder.engine.messages import LANGUAGES

_STRING = r"""(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
_WORDS = re.compile(rf"kit\.(text|label)\(\s*({_STRING})\s*,\s*({_STRING})\s*,?\s*\)")
_COMMENT = re.compile(r"^([ \t]*)# (en|ja): ?(.*\n?)", re.MULTILINE)
_START = re.compile(r"""(\bstart\(["'][^"'\n]+["'], globals\(\))\)""")


def localise(notebook: NotebookNode, language: str) -> None:
    others = set(LANGUAGES) - {language}
    notebook.cells = [cell for cell in notebook.cells if others.isdisjoint(cell.metadata.get("tags", []))]
    for cell in notebook.cells:
        if tags := [tag for tag in cell.metadata.pop("tags", []) if tag != language]:
            cell.metadata["tags"] = tags
        if cell.cell_type == "code":
            cell.source = _localise_code(cell.source, language)


def _localise_code(source: str, language: str) -> str:
    def words(match: re.Match[str]) -> str:
        if language == "en":
            return match[2]
        return match[3] if match[1] == "text" else match[0]  # a label needs its English where there is no font

    source = _COMMENT.sub(lambda match: f"{match[1]}# {match[3]}" if match[2] == language else "", source)
    return _START.sub(rf'\1, language="{language}")', _WORDS.sub(words, source))
