"""What release puts into a lesson's text: its pictures, points and due date.

Each addition carries the text that it replaced. So a student's cell is known for the lesson's own,
however the pictures and the settings have changed since the notebook was handed out.
"""

import re
from urllib.parse import quote, unquote

from autograder.engine.notebook.read import clean_source

_ADDITION = re.compile(r'<span data-attnkit="([^"<>]*)">(?:<img [^<>]*>|[^<>]*)</span>')


def addition(shown: str, replaced: str = "") -> str:
    """`shown` is one `<img>`, or Markdown without `<` and `>`."""
    return f'<span data-attnkit="{quote(replaced)}">{shown}</span>'


def as_written(source: str) -> str:
    return _ADDITION.sub(lambda match: clean_source(unquote(match[1])), source)
