"""Colour a student's code, which may not even parse. A full lexer would take longer than the rest of a report."""

import keyword
import re
from functools import lru_cache
from html import escape

_MAX_CHARACTERS = 20_000
_MAX_LINES = 1000
# Each group is named after its style. A string that is never closed runs as far as it could.
_TOKEN = re.compile(
    r"(?P<c>#[^\n]*)"
    r"""|(?P<s>(?P<prefix>[rbfuRBFU]{0,2})(?:(?P<long>"{3}|'{3})(?:\\.?|[^\\])*?(?:(?P=long)|\Z)"""
    r"""|(?P<short>["'])(?:\\.?|[^\\\n])*?(?:(?P=short)|(?=\n)|\Z)))"""
    r"|(?P<n>(?:\d|\.\d)(?:[eE][-+]|[\w.])*)"
    rf"|(?P<k>(?:{'|'.join(keyword.kwlist)})\b)"
    r"""|\w+|[^\w#"'.]+|.""",
    re.DOTALL,
)
_KEY_OR_SUBSCRIPTS = re.compile(r"""(["'])([a-z]{1,5}[_\d]\w*|[a-z., ]*->[a-z. ]*)\1""")


@lru_cache(maxsize=256)
def highlighted(code: str, is_anonymous: bool) -> tuple[str, ...]:
    """The HTML of each line."""
    pieces = []
    for token in _TOKEN.finditer(code[:_MAX_CHARACTERS]):
        style, text = token.lastgroup, token[0]
        # People sign their comments and prints.
        if is_anonymous and style in ("c", "s") and not _KEY_OR_SUBSCRIPTS.fullmatch(text):
            text = ('"…"' if style == "s" else "") + "\n" * text.count("\n")
        lines = escape(text).split("\n")
        pieces.append("\n".join(f'<span class="t-{style}">{line}</span>' if style and line else line for line in lines))
    rest = [] if is_anonymous or len(code) <= _MAX_CHARACTERS else ["…"]
    return tuple("".join(pieces).rstrip("\n").split("\n")[:_MAX_LINES] + rest)
