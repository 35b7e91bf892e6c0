"""When nbgrader runs a notebook, a test cell that raises nothing has passed, with full marks."""

import os
import textwrap

from autograder.engine.words import Words

_VALIDATE_WIDTH = 80  # `nbgrader validate` cuts off longer lines


class NotPassed(AssertionError):
    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of the kit's own frames."""
        return str(self).split("\n")


def tell_nbgrader(has_failed: bool, diagnosis: str, words: Words) -> None:
    if os.environ.get("NBGRADER_EXECUTION") == "autograde":  # the kit's own grading never runs a check
        raise NotPassed(_wrapped(words.say("nbgrader.not-in-charge"), words))
    if has_failed and os.environ.get("NBGRADER_VALIDATING"):
        raise NotPassed(_wrapped(diagnosis, words))


def _wrapped(text: str, words: Words) -> str:
    width = min(_VALIDATE_WIDTH, int(words.say("language.line_width")))
    return "\n".join(textwrap.fill(line, width, subsequent_indent="  ") for line in text.split("\n"))
