"""The Jinja environment that both reports share. Everything is escaped unless a function here made it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from html import escape
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Number, String

from autograder.engine import html
from autograder.engine.model.result import Finding
from autograder.engine.words import Words
from autograder.gradebook.late import SHOWN
from autograder.reports.markdown import markdown_html

_LEXER = PythonLexer(stripnl=False)
_TOKEN_CLASSES = ((Comment, "c"), (Keyword, "k"), (String, "s"), (Number, "n"))
_MAX_HIGHLIGHTED = 20_000
_MAX_LINES = 1000


@lru_cache(maxsize=256)
def _highlighted(code: str, is_anonymous: bool) -> tuple[str, ...]:
    pieces = []
    for token, text in _LEXER.get_tokens(code[:_MAX_HIGHLIGHTED]):
        style = next((name for kind, name in _TOKEN_CLASSES if token in kind), None)
        # People sign their comments and prints. Dictionary keys and einsum's subscripts stay.
        if is_anonymous and (
            style == "c"
            or (style == "s" and not re.fullmatch(r"""["']+|[a-z]{1,5}[_\d]\w*|[a-z., ]*->[a-z. ]*""", text))
        ):
            mark = "" if style == "c" else "…"
            text = "\n" * text.count("\n") or mark
        lines = escape(text).split("\n")
        pieces.append("\n".join(f'<span class="t-{style}">{line}</span>' if style and line else line for line in lines))
    rest = [] if is_anonymous or len(code) <= _MAX_HIGHLIGHTED else ["…"]
    return tuple("".join(pieces).rstrip("\n").split("\n")[:_MAX_LINES] + rest)


def _code(code: str, findings: Sequence[Finding] = (), is_anonymous: bool = False) -> Markup:
    findings = [replace(finding, shapes=[]) for finding in findings] if is_anonymous else findings
    return Markup(html.code_html(_highlighted(code, is_anonymous), findings))


def points(number: float | None) -> str:
    return "–" if number is None else f"{round(number, 2):g}"


_ENVIRONMENT = Environment(
    loader=PackageLoader("autograder.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_ENVIRONMENT.filters |= {
    "prose": lambda text: Markup(html.prose(text)),
    "findings": lambda findings: Markup(html.findings_html(findings)),
    "picture": lambda picture, words: Markup(html.picture_html(picture, words)),
    "code": _code,
    "markdown": markdown_html,
    "points": points,
    "moment": lambda moment: moment.strftime(SHOWN),
}
_ENVIRONMENT.globals |= {"shared_style": Markup(html.STYLE), "marks": html.STATUS_MARKS}


def render(name: str, words: Words, **values: Any) -> str:
    page = _ENVIRONMENT.get_template(name).render(words=words, say=words.say, **values)
    return page.encode(errors="replace").decode()  # a file name may not be valid Unicode
