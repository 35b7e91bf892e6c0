"""A student's report as a notebook, for an LMS that names what it returns after the student's own file.

Jupyter removes style sheets, MathML and anchors from a notebook that it does not trust. So the page's body becomes
a Markdown cell with styles on its elements, line numbers as text and formulas as TeX.
"""

import colorsys
import html
import json
import re
from html.parser import HTMLParser

_INK = "color:#1c2430;background-color:#ffffff"
_CODE = "color:#1c2430;background-color:#f6f8fa"
_STYLES = {
    "body": f"{_INK};padding:16px;max-width:860px",
    "pre": f"{_CODE};margin:8px 0;padding:6px;white-space:pre-wrap",
    "code": _CODE,
    "table": "margin-left:0",
    "td": f"{_INK};text-align:left",
    "th": f"{_INK};text-align:left",
    ".total": "font-size:28px;font-weight:bold",
    ".ak-box": "border:1px solid #d5dbe3;margin:16px 0;padding:4px 14px",
    ".ak-quiet": "color:#55606e",
    ".ak-line": "display:block",
    ".ak-marked": "background-color:#ffe9a8",
    ".ak-aside": "margin-left:16px",
    ".ak-badge": "background-color:#8f1d17;color:#ffffff;font-weight:bold;padding:0 6px;margin-right:4px",
    ".ak-shapes": "color:#4d5866;font-style:italic",
    ".ak-wrong": "font-weight:bold",
    ".passed": "color:#17753c",
    ".failed": "color:#b3261e",
    ".typed": f"{_CODE};margin:8px 0;padding:6px 10px",
    ".comment": "background-color:#e8f1fc",
}
_SHADE = re.compile(r"background:hsl\((\d+),(\d+)%,(\d+)%\)")
_RENAMED = {"body": "div", "section": "div", "a": "span"}


def report_notebook(page: str) -> str:
    body = _Body()
    body.feed(page[page.index("<body") : page.rindex("</html>")].strip())
    body.close()
    cell = {"cell_type": "markdown", "id": "report", "metadata": {"editable": False}, "source": "".join(body.pieces)}
    # With a kernel named, Jupyter does not ask for one.
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    return json.dumps({"cells": [cell], "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}, ensure_ascii=False)


class _Body(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._is_in_formula = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        classes = attributes.get("class", "").split()
        if tag == "math":
            opening, closing = (r"\[", r"\]") if attributes.get("display") == "block" else (r"\(", r"\)")
            self.pieces.append(_inert(opening + attributes["alttext"] + closing))
            self._is_in_formula = True
        elif not self._is_in_formula:
            styles = [_STYLES.get(key) for key in (tag, *(f".{name}" for name in classes))]
            own = _SHADE.sub(_shade, attributes.get("style", ""))
            style = html.escape(";".join(filter(None, [*styles, own])))
            self.pieces.append(f"<{_RENAMED.get(tag, tag)}" + (f' style="{style}">' if style else ">"))
            if "ak-line" in classes:
                self.pieces.append(f"{'▶' if 'ak-marked' in classes else ' '}{attributes['data-n']:>3}  ")

    def handle_endtag(self, tag: str) -> None:
        if not self._is_in_formula:
            self.pieces.append(f"</{_RENAMED.get(tag, tag)}>")
        elif tag == "math":
            self._is_in_formula = False

    def handle_data(self, data: str) -> None:
        if not self._is_in_formula:
            # Jupyter finds no formula across elements, so this keeps two dollar signs as they are.
            self.pieces.append(re.sub(r"&#36;|&#92;", r"<span>\g<0></span>", _inert(data)))


def _shade(match: re.Match[str]) -> str:
    """Jupyter drops a colour that is written as `hsl()`."""
    hue, saturation, lightness = map(int, match.groups())
    channels = colorsys.hls_to_rgb(hue / 360, lightness / 100, saturation / 100)
    return "background-color:#" + bytes(round(255 * channel) for channel in channels).hex()


def _inert(text: str) -> str:
    """Markdown leaves HTML alone up to a blank line, but Jupyter first looks through it for formulas and code."""
    return re.sub(r"[\r\n$\\`~]", lambda match: f"&#{ord(match[0])};", html.escape(text, quote=False))
