"""The picture files that a lesson's Markdown shows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt

MEDIA_TYPES = {
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}

_CANDIDATE = re.compile(
    r"""
    ^[ ]{0,3}(?P<fence>`{3,}|~{3,})[^`\n]*\n.*?(?:^[ ]{0,3}(?P=fence)|\Z)  # code and comments show nothing
    | (?P<ticks>`+)(?:(?!\n\n).)+?(?P=ticks) | <!--.*?--> | \\.
    | (?P<html><img\s(?:"[^"]*"|'[^']*'|[^'">])*>)
    | (?P<markdown>!\[(?:\[[^\[\]]*\]|[^\[\]])*\] (?:\((?:\([^()]*\)|[^()])*\) | \[[^\[\]]*\])?)
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE | re.IGNORECASE,
)
_NOT_LOCAL = re.compile(r"[a-z][a-z0-9+.-]*:|/", re.IGNORECASE)


@dataclass(frozen=True)
class Picture:
    path: Path
    """It may be missing."""
    span: tuple[int, int]
    """Where the Markdown shows it."""
    attributes: dict[str, str]
    """Of its `<img>`."""


def pictures_in(source: str, folder: Path) -> Iterator[Picture]:
    for match in _CANDIDATE.finditer(source):
        if match["html"] or match["markdown"]:
            attributes = _Image(match["html"] or _rendered(match["markdown"], source)).attributes
            address = attributes.get("src", "")
            path = folder / unquote(re.split(r"[?#]", address)[0])
            if not _NOT_LOCAL.match(address) and path.suffix.lower() in MEDIA_TYPES:
                yield Picture(path, match.span(), attributes)


def is_only_a_picture(path: Path, root: Path, code: str) -> bool:
    """Rather than data. Code may put a file's name together, so its ending or its folder is enough to make it data."""
    folders = "".join(rf"""|["'/]{re.escape(name)}["'/]""" for name in path.relative_to(root).parts[:-1])
    return path.suffix.lower() in MEDIA_TYPES and not re.search(re.escape(path.suffix) + folders, code)


def _rendered(image: str, source: str) -> str:
    parser = MarkdownIt()
    definitions: dict[str, Any] = {}  # for `![text][name]`
    parser.parse(source, definitions)
    return str(parser.renderInline(image, definitions))


class _Image(HTMLParser):
    def __init__(self, markup: str) -> None:
        super().__init__()
        self.attributes: dict[str, str] = {}
        self.feed(markup)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "img":
            self.attributes = {name: value or "" for name, value in attrs}
