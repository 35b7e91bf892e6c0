"""Which cells cannot run in a browser, found from what they import."""

import re
from collections.abc import Collection

from autograder.engine.notebook.program import Program

_NOT_IN_A_BROWSER = re.compile(r"^\s*(?:import|from) +(huggingface_hub|tokenizers|transformers|torch)\b", re.MULTILINE)


def libraries_out_of_reach(kernel: Program, exercises: Collection[str]) -> list[str]:
    """Of the cell that is running, and of the functions and variables that it takes from other cells.

    What an answer imports is for its check to judge.
    """
    found: set[str] = set()
    waiting = [(cell, item) for cell, item in kernel.statements if cell == len(kernel.cells) - 1]
    seen = set(waiting)
    while waiting:
        cell, item = waiting.pop()
        found.update(_NOT_IN_A_BROWSER.findall(item.source))
        for name in item.reads.difference(item.binds, exercises):
            binders = [placed for placed in kernel.statements if name in placed[1].binds]
            # A function looks its names up when it is called.
            binders = [placed for placed in binders if item.kind == "def" or placed[0] <= cell]
            waiting += set(binders[-1:]) - seen
            seen.update(binders[-1:])
    return sorted(found)
