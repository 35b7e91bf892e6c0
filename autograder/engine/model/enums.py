"""The fixed sets of words that results are made of. Each is stored as its text."""

from enum import Enum


class TextEnum(str, Enum):
    """`enum.StrEnum`, which Python 3.10 lacks."""

    __str__ = str.__str__
    __repr__ = str.__repr__


class Status(TextEnum):
    PASSED = "passed"
    FAILED = "failed"
    NOT_ATTEMPTED = "not_attempted"


class Fault(TextEnum):
    """How a case fails, the gravest first."""

    ERROR = "error"
    STRUCTURE = "structure"
    SHAPE = "shape"
    VALUES = "values"
    PROPERTY = "property"
    DISTRIBUTION = "distribution"
    MEMORY = "memory"
    NOT_BOOLEAN = "not-boolean"
