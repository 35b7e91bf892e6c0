"""Findings, code and pictures as HTML, for the notebook and the report alike. All text is escaped here."""

import re
from collections.abc import Sequence
from html import escape
from typing import Any

from autograder.engine.model.result import Finding, Picture
from autograder.engine.words import Words

STATUS_MARKS = {"passed": "✓", "failed": "✗", "not_attempted": "○"}

# Backgrounds and text colours come in pairs, so that the boxes read well in a dark theme too.
STYLE = """
.ak{background:#fff;color:#1c2430;line-height:1.55;overflow-wrap:anywhere}
.ak code{font:.92em ui-monospace,Menlo,Consolas,monospace;background:#eef1f5;color:#1c2430;
padding:0 .25em;border-radius:3px}
.ak p{margin:.45em 0}
.ak-box{border:1px solid #d5dbe3;border-left:5px solid #7b8794;border-radius:6px;padding:.6em .9em;margin:.5em 0}
.ak-passed{border-left-color:#17753c}.ak-failed{border-left-color:#b3261e}
.ak-finding{margin:.6em 0}
.ak pre.ak-code{font:13px/1.5 ui-monospace,Menlo,Consolas,monospace;background:#f6f8fa;color:#1c2430;margin:.6em 0;
padding:.4em 0;border:1px solid #e1e6ec;border-radius:5px;white-space:pre-wrap}
.ak-line{display:block;padding:0 .5em 0 4em;text-indent:-3.6em}
.ak-line::before{content:attr(data-n);display:inline-block;width:2.8em;margin-right:.8em;
text-align:right;text-indent:0;color:#5d6877}
.ak-marked{background:#ffe9a8}.ak-marked::before{content:"▶" attr(data-n);color:#8f1d17;font-weight:700}
.ak-badge{display:inline-block;min-width:1.5em;border-radius:.75em;background:#8f1d17;color:#fff;
font:700 12px/1.5 system-ui,sans-serif;text-align:center;text-indent:0;vertical-align:.08em}
.ak-aside{margin-left:1em;user-select:none;-webkit-user-select:none}.ak-aside .ak-badge{margin-right:.3em}
.ak-shapes{color:#4d5866;font-style:italic}
.ak details.ak-finding>summary>strong{color:#1c2430}
.ak-tables{display:flex;flex-wrap:wrap;gap:.4em 1.4em;margin:.4em 0}
.ak-tables>div{max-width:100%;overflow-x:auto;break-inside:avoid}
.ak table.ak-heat{border-collapse:collapse;margin:0;width:auto;table-layout:auto;
font:12px ui-monospace,Menlo,Consolas,monospace}
.ak .ak-heat td,.ak .ak-heat th{padding:.35em .4em;text-align:right;white-space:nowrap;
border:1px solid #fff;color:#111;background:#fff}
.ak .ak-heat .ak-wrong{font-weight:700}
.ak summary{cursor:pointer;display:list-item;color:#1f5aa6}
.ak details{margin:.3em 0}.ak details details{margin-left:1em}
.ak-quiet,.ak-pointer{color:#55606e;font-size:.92em}
"""


def prose(text: str) -> str:
    """Escape a message, and set what is between backticks as code."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


def findings_html(findings: Sequence[Finding]) -> str:
    """The first in full. The others fold their explanations away, so that a beginner meets no wall."""
    parts = []
    for number, finding in enumerate(findings, 1):
        badge = _badge(number) + " " if len(findings) > 1 else ""
        headline, explanation = f"{badge}<strong>{prose(finding.headline)}</strong>", prose(finding.explanation)
        if number == 1 or not explanation:
            parts.append(f'<div class="ak-finding"><p>{headline}</p><p>{explanation}</p></div>')
        else:
            parts.append(f'<details class="ak-finding"><summary>{headline}</summary><p>{explanation}</p></details>')
    return "".join(parts + [f'<p class="ak-pointer">{prose(pointer)}</p>' for pointer in pointers(findings)])


def pointers(findings: Sequence[Finding]) -> list[str]:
    """Each section once, however many findings lead to it."""
    return list(dict.fromkeys(finding.pointer for finding in findings if finding.pointer))


def _badge(number: int) -> str:
    return f'<span class="ak-badge">{number}</span>'


def code_html(escaped_lines: Sequence[str], findings: Sequence[Finding]) -> str:
    """Each finding's lines are marked, and bear its number. What is beside a line is not copied with the code."""
    shapes = {line: text for finding in findings for line, text in finding.shapes}
    lines = []
    for line, text in enumerate(escaped_lines, 1):
        numbers = [number for number, finding in enumerate(findings, 1) if line in finding.lines]
        aside = "".join(map(_badge, numbers)) if len(findings) > 1 else ""
        aside += f'<span class="ak-shapes">{escape(shapes[line])}</span>' if line in shapes else ""
        aside = f'<span class="ak-aside">{aside}</span>' if aside else ""
        lines.append(f'<span class="ak-line{" ak-marked" if numbers else ""}" data-n="{line}">{text}{aside}\n</span>')
    return f'<pre class="ak-code">{"".join(lines)}</pre>'


def picture_html(picture: Picture, words: Words) -> str:
    caption = prose(words.say("label.picture", part=picture.part, call=picture.call))
    tables = "".join(_table(table, words.say(f"label.{table['title']}"), words) for table in picture.tables)
    html = f'<p class="ak-quiet">{caption}</p><div class="ak-tables">{tables}</div>'
    if inputs := "".join(_table(table, table["title"], words) for table in picture.inputs):
        summary = words.say("label.inputs")
        html += f'<details><summary>{summary}</summary><div class="ak-tables">{inputs}</div></details>'
    return html


def _table(table: dict[str, Any], title: str, words: Words) -> str:
    rows = ["".join(_cell(*cell) for cell in row) for row in table["rows"]]
    for index, total in enumerate(table.get("sums", [])):
        rows[index] += f'<th scope="row">{words.say("label.row-sum")} {escape(total)}</th>'
    extent = escape(f"{table['shape']} {table['index']}")
    caption = f'<strong>{escape(title)}</strong> <span class="ak-quiet">{extent}</span>'
    return f'<div><div>{caption}</div><table class="ak-heat">{"".join(f"<tr>{row}</tr>" for row in rows)}</table></div>'


def _cell(text: str, shade: float, is_wrong: bool) -> str:
    """Blue above zero and orange below, which most colour-blind readers can tell apart."""
    colour = f"hsl({210 if shade >= 0 else 28},80%,{96 - 30 * abs(shade):.0f}%)"
    marked = ' class="ak-wrong"' if is_wrong else ""
    return f'<td{marked} style="background:{colour}">{"✗ " if is_wrong else ""}{escape(text)}</td>'
