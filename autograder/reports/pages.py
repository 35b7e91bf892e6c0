"""The Jinja environment that both reports share. Everything is escaped unless a function here made it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from autograder.engine import html
from autograder.engine.model.result import Finding
from autograder.engine.words import Words
from autograder.gradebook.late import SHOWN
from autograder.reports.highlight import highlighted
from autograder.reports.markdown import markdown_html


def _code(code: str, findings: Sequence[Finding] = (), is_anonymous: bool = False) -> Markup:
    findings = [replace(finding, shapes=[]) for finding in findings] if is_anonymous else findings
    return Markup(html.code_html(highlighted(code, is_anonymous), findings))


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
