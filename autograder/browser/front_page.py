"""The page that students get a link to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

import nbformat
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from autograder.browser.contents import Assignment
from autograder.build.facts import summary_of
from autograder.engine import html
from autograder.engine.words import Words

GENERATOR = '<meta name="generator" content="attnkit site">'
"""By this, a later build knows the site as its own."""


@dataclass
class _Entry:
    title: str
    facts: str
    link: str


def front_page(assignments: Sequence[Assignment], words: Words, app: str) -> str:
    """`app` is JupyterLite's folder, from the page."""
    environment = Environment(loader=PackageLoader("autograder.browser"), autoescape=True, undefined=StrictUndefined)
    environment.filters["prose"] = lambda text: Markup(html.prose(text))
    return environment.get_template("front_page.html").render(
        entries=[_entry(assignment, app) for assignment in assignments],
        words=words,
        say=words.say,
        app=app,
        generator=Markup(GENERATOR),
    )


def _entry(assignment: Assignment, app: str) -> _Entry:
    notebook = nbformat.reads(assignment.files[assignment.notebook].decode(), as_version=4)
    first = notebook.cells[0]
    heading = re.search(r"^# +(.+)", first.source, re.MULTILINE) if first.cell_type == "markdown" else None
    return _Entry(
        heading[1] if heading else assignment.notebook.parent.name,
        summary_of(notebook),
        f"{app}/notebooks/index.html?path={quote(assignment.notebook.as_posix())}",
    )
