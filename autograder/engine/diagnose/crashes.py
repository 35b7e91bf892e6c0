"""Explain an exception, a syntax error or a runaway in the student's terms."""

import difflib
import re
import unicodedata

from autograder.engine.diagnose.clues import Clue, cause, symptom
from autograder.engine.execute.outcome import Error
from autograder.engine.execute.protocol import Limit, Stopped
from autograder.engine.model.rules import Limits
from autograder.engine.notebook.source import BrokenStatement
from autograder.engine.words import Message

_TORCH_METHODS = "view unsqueeze permute contiguous masked_fill masked_fill_ softmax dim t bmm matmul cat float bool"
_TORCH_METHODS += " clamp relu sigmoid expand gather clone detach pow sqrt exp tanh log chunk numel"

# (type, pattern, message). The first that matches explains the error; its named groups fill the message.
_CAUSES = [
    ("NotImplementedError", "", "leftover-raise"),
    ("UnboundLocalError", r"'(?P<name>\w+)'", "unbound"),
    ("NameError", r"'(?P<name>\w+)'", "undefined"),
    ("AttributeError", r"module 'numpy' has no attribute '(?P<name>\w+)'", "not-in-numpy"),
    ("ValueError", "truth value of an array", "ambiguous-truth"),
    ("AttributeError", rf"'numpy[.\w]*'.* no attribute '(?P<name>{_TORCH_METHODS.replace(' ', '|')})'", "torch-method"),
    ("TypeError", r"unexpected keyword argument '(?P<name>dim|keepdim)'", "torch-method"),
    ("AttributeError", "'tuple' object|'list' object has no attribute '(shape|T|reshape|ndim)'", "sequence-as-array"),
    ("AttributeError|TypeError", "NoneType", "none-used"),
    ("AttributeError", r"has no attribute '(?P<name>\w+)'", "no-attribute"),
    ("TypeError", "'float' object cannot be interpreted as an integer|slice indices must be integers", "float-size"),
    ("TypeError", "'(numpy.float64)' object cannot be interpreted as an integer", "float-size"),
    ("TypeError", "only .*(length-1|size-1|0-dimensional) arrays can be converted", "scalar-function"),
    ("TypeError", "object is not callable", "not-callable"),
    ("TypeError", "'(builtin_function_or_method|method|function)'", "not-called"),
    ("TypeError", "Cannot interpret '.*' as a data type", "shape-not-tuple"),
    (
        "TypeError",
        r"(?P<name>\w+)\(\) (missing \d+ required|takes .* positional|got (an unexpected|multiple))",
        "bad-call",
    ),
    ("ValueError", "Integers to negative integer powers", "integer-power"),
    ("UFuncTypeError|_UFuncOutputCastingError", "Cannot cast", "integer-array"),
    ("TypeError", "bitwise_xor|for \\^", "caret"),
    ("ValueError|TypeError", "values to unpack|cannot unpack", "unpack"),
    ("RecursionError", "", "recursion"),
    ("EOFError", "", "input"),
    ("SystemExit", "", "exit"),
    ("PermissionError", "", "forbidden"),
]
_LOOKALIKES = dict(zip("、。−×÷“”‘’「」", ",.-*/\"\"''[]", strict=True))
_SHAPE_ERROR = re.compile(
    r"broadcast|mismatch|not aligned|reshape|axes don't match|out of bounds|"
    r"(?<!negative )dimension|indices for|inhomogeneous|same shape|subscripts"
)


def explain_error(error: Error, keys: list[str], code: str = "") -> Clue:
    """`keys` are those of the exercise's dictionaries, and `code` is the answer's."""
    shapes = [Message("detail.operand", {"code": text, "shape": shape}) for text, shape in error.operands]
    details = [Message("detail.inside", {"name": error.inside}), *shapes] if error.inside else shapes
    facts: dict[str, object] = {"error": f"{error.type}: {error.message}".removesuffix(": ")}
    clue = _known_error(error, keys, facts)
    if clue and clue.id == "crash.float-size" and not re.search(r"(?<!/)/(?!/)", code):
        clue = None  # the float comes from something other than a division
    if clue is None:
        kind = "shapes" if _SHAPE_ERROR.search(error.message) else "other"
        if error.type == "IndexError" and re.search("index .*out of (bounds|range)", error.message):
            kind = "index"
        clue = symptom(f"crash.{kind}", error.place, **facts)
    if clue.kind == "symptom" or clue.id in ("crash.unpack", "crash.sequence-as-array", "crash.none-used"):
        clue.details = details
    return clue


def _known_error(error: Error, keys: list[str], facts: dict[str, object]) -> Clue | None:
    if error.place is None:
        return None
    if error.type == "KeyError" and keys and not error.inside:
        key = error.message.strip("'")
        similar = difflib.get_close_matches(key.lower(), [known for known in keys if known != key], n=4, cutoff=0.3)
        name = "crash.nested-key" if key in keys else "crash.key"
        return cause(name, error.place, is_secret=False, key=key, keys=similar or keys[:8])
    for types, pattern, name in _CAUSES:
        match = re.search(pattern, error.message) if error.type in types.split("|") else None
        # What a stand-in complains of is the effect of an earlier mistake, not the mistake.
        if match and (not error.inside or name in ("sequence-as-array", "none-used")):
            return cause(f"crash.{name}", error.place, is_secret=False, **match.groupdict(), **facts)
    return None


def explain_syntax(cell: int, broken: BrokenStatement) -> Clue:
    place = (cell, broken.line)
    code = re.sub(r"#.*|\"[^\"]*\"|'[^']*'", "", broken.text)
    for character in code:
        plain = _LOOKALIKES.get(character) or unicodedata.normalize("NFKC", character)
        if plain != character and plain.isascii() and not plain.isalnum():
            key = "syntax.wide-space" if plain == " " else "syntax.wide-character"
            return cause(key, place, is_secret=False, character=character, plain=plain)
        if not character.isascii() and unicodedata.category(character) in ("Sm", "So", "No", "Po"):
            return cause("syntax.symbol", place, is_secret=False, character=character)
    is_indentation = "indent" in broken.message or "outside function" in broken.message
    return cause(
        "syntax.indentation" if is_indentation else "syntax.other", place, is_secret=False, error=broken.message
    )


def explain_stop(stop: Stopped, limits: Limits) -> Clue:
    limit = {Limit.TIME: limits.seconds, Limit.MEMORY: limits.memory_mb, Limit.FILES: limits.files_mb}.get(
        stop.reason, limits.output_mb
    )
    return symptom(f"stopped.{stop.reason}", stop.place, limit=limit)
