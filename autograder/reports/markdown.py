"""Markdown and TeX that somebody typed, as HTML and MathML that run nothing, link nowhere and fetch nothing."""

import html
from typing import Any
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.texmath import texmath_plugin

_MAX_TEXT = 50_000
_MAX_FORMULA = 2000
_ELEMENTS = {"math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mstyle", "mpadded", "mphantom", "menclose"}
_ELEMENTS |= {"msub", "msup", "msubsup", "munder", "mover", "munderover", "mfrac", "msqrt", "mroot"}
_ELEMENTS |= {"mtable", "mtr", "mtd"}
_ATTRIBUTES = {"display", "displaystyle", "mathvariant", "stretchy", "fence", "form", "accent", "movablelimits"}


def _formula(tex: str, is_block: bool, typed: str) -> str:
    if len(tex) <= _MAX_FORMULA:
        try:
            mathml = _mathml(convert_to_element(tex, display="block" if is_block else "inline"))
            return mathml.replace("<math", f'<math alttext="{html.escape(tex)}"', 1)
        except Exception:  # the converter's errors share no base class, and all mean TeX that it does not know
            pass
    return html.escape(typed)


def _mathml(element: Element) -> str:
    """The converter's own serialiser would let markup through `\\text{...}`."""
    if element.tag not in _ELEMENTS or "href" in element.attrib:
        raise ValueError(element.tag)
    attributes = "".join(f' {key}="{html.escape(value)}"' for key, value in element.items() if key in _ATTRIBUTES)
    content = html.escape(html.unescape(element.text or "")) + "".join(map(_mathml, element))
    return f"<{element.tag}{attributes}>{content}</{element.tag}>"


def _render_formula(renderer: Any, tokens: Any, index: int, options: Any, environment: Any) -> str:
    token = tokens[index]
    opening, closing = {"$": ("$", "$"), "$$": ("$$", "$$"), "\\(": ("\\(", "\\)"), "\\[": ("\\[", "\\]")}.get(
        token.markup, ("", "")
    )
    return _formula(token.content, token.type != "math_inline", opening + token.content + closing)


def _parser() -> MarkdownIt:
    parser = MarkdownIt("js-default", {"html": False, "breaks": True})
    parser.disable(["link", "image", "autolink", "reference"])
    parser.use(texmath_plugin, delimiters="brackets").use(amsmath_plugin)
    parser.use(dollarmath_plugin, allow_labels=False, allow_digits=False, double_inline=True)
    for kind in ("math_inline", "math_inline_double", "math_block", "math_block_eqno", "amsmath"):
        parser.add_render_rule(kind, _render_formula)
    return parser


_PARSER = _parser()


def markdown_html(text: str) -> Markup:
    return Markup(_PARSER.render(text[:_MAX_TEXT]) + html.escape(text[_MAX_TEXT:]))
