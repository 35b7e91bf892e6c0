"""No picture draws Japanese as boxes. `notebooks.run` checks the pictures that it draws; this tries every label."""

import ast
import warnings

import matplotlib
import notebooks
import pytest
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from autograder.course.folder import Course
from autograder.engine.words import Words


@pytest.fixture
def complaints(needs, caplog):
    """What matplotlib says of missing glyphs when it draws a text with the fonts that the kit chooses."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    fonts = [name for name in Words("ja").say("language.fonts").split(", ") if name in installed]
    needs(fonts, "no Japanese font is installed, so the lessons draw their labels in English")

    def draw(text):
        caplog.clear()
        family = matplotlib.rc_context({"font.family": ["DejaVu Sans", fonts[0]]})
        with family, warnings.catch_warnings(record=True, action="always") as warned:
            Figure().text(0, 0, text).get_window_extent(FigureCanvasAgg(Figure()).get_renderer())
        return notebooks.MISSING_GLYPH.findall("\n".join([caplog.text, *(str(each.message) for each in warned)]))

    return draw


def japanese_labels(assignment):
    code = [cell.source for cell in notebooks.solution(assignment).cells if cell.cell_type == "code"]
    calls = [node for source in code for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    return {call.args[-1].value for call in calls if ast.unparse(call.func) == "kit.label"}


@pytest.mark.parametrize("assignment", Course(notebooks.ROOT).lessons)
def test_every_label_can_be_drawn(assignment, complaints):
    assert [label for label in sorted(japanese_labels(assignment)) if complaints(label)] == []


@pytest.mark.parametrize("text", ["日本語と $x$", "ก"], ids=["beside a formula", "in neither font"])
def test_a_missing_glyph_is_noticed(text, complaints):
    assert complaints(text)
