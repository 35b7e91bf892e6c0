"""Tell when a slice keeps to its own namespace, so that it can share a process with others.

In doubt the answer is no, which costs only time.
"""

import re
from functools import lru_cache

from autograder.engine.notebook.closed import meddles
from autograder.engine.notebook.program import Slice

_HARMLESS_IMPORT = re.compile(r"(?m)\bimport (numpy|math)( as \w+)?$|\bfrom (math|typing|numpy\.typing) import")
_LEAVES_A_TRACE = re.compile(
    r"\b(import|open|del|delattr|getattr)\b|\.\s*(set(?!default)\w|save|tofile|dump|memmap|ctypes|lib\b)"
)
_READS_STALE_MEMORY = re.compile(r"\.\s*ndarray\s*\(|\bwhere\s*=(?!=)")


def is_self_contained(code: Slice) -> bool:
    """Whether it changes no module, setting or file, and sees nothing of what ran before it."""
    return not code.is_whole and not any(_reaches_out(item.source) for _, item in code.statements)


@lru_cache(maxsize=512)
def _reaches_out(source: str) -> bool:
    text = _HARMLESS_IMPORT.sub("", source)
    return meddles(source) or bool(_LEAVES_A_TRACE.search(text) or _READS_STALE_MEMORY.search(text))
