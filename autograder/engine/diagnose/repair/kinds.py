"""The kinds of edit. Each has the id of its message, and the traits by which the search and the ranking weigh it."""

from enum import Enum, Flag, auto


class Trait(Flag):
    NONE = 0
    CERTAIN = auto()  # it cannot hide another mistake, so it counts as soon as it brings the answer closer
    COMPENSATING = auto()  # it can mend a result without touching what went wrong
    REMOVING = auto()  # it takes a step away
    GUESSING = auto()  # it puts another variable in, which can as well make a new mistake
    LUCKY = auto()  # it can pass a case merely because two of its sizes are equal
    TELLING = auto()  # it says how a known mistake came about in this code, which the catalogue's words cannot
    REGROUPING = auto()  # it can cut a step off the result, and so bare a right value that was there all along
    FORM = auto()  # it changes what is returned, which cannot be what ends a crash
    BRANCH = auto()  # it shuts one side of an `if`
    MOVING = auto()  # it moves or deletes whole statements


class Kind(Enum):
    KEEPDIMS = "keepdims", Trait.CERTAIN
    EXTRA_KEEPDIMS = "extra-keepdims"
    AXIS = "axis", Trait.LUCKY
    AXIS_IGNORED = "axis-ignored"
    NO_AXIS = "no-axis", Trait.LUCKY
    SIZE = "size", Trait.LUCKY | Trait.TELLING
    TOO_LARGE = "too-large"
    LEADING_AXES = "leading-axes", Trait.LUCKY
    REVERSES_ALL_AXES = "reverses-all-axes"
    TORCH_TRANSPOSE = "torch-transpose", Trait.CERTAIN
    SWAPPED_AXES = "swapped-axes", Trait.LUCKY
    EXTRA_TRANSPOSE = "extra-transpose"
    MISSING_TRANSPOSE = "missing-transpose", Trait.COMPENSATING
    DOT = "dot"
    EINSUM = "einsum"
    NEW_AXIS = "new-axis", Trait.COMPENSATING
    GLOBAL = "global", Trait.TELLING | Trait.GUESSING
    BUILTIN = "builtin"
    UNDEFINED = "undefined", Trait.GUESSING
    KEY = "key", Trait.TELLING
    WHOLE_DICT = "whole-dict"
    FUNCTION = "function"
    KEYWORD = "keyword", Trait.CERTAIN
    DROPPED_ARGUMENT = "dropped-argument", Trait.TELLING
    EXTRA_ARGUMENT = "extra-argument", Trait.REMOVING | Trait.TELLING
    ARGUMENT_ORDER = "argument-order"
    RETURN_ORDER = "return-order", Trait.CERTAIN | Trait.FORM
    UNPACK_ORDER = "unpack-order", Trait.TELLING
    VARIABLE = "variable", Trait.TELLING | Trait.GUESSING
    MISSING_TERM = "missing-term", Trait.COMPENSATING
    OPERATOR = "operator", Trait.LUCKY
    FLOAT_SIZE = "operator", Trait.CERTAIN
    ELEMENTWISE = "elementwise"
    CARET = "caret", Trait.CERTAIN | Trait.TELLING
    OPERAND_ORDER = "operand-order"
    SIGN = "sign", Trait.COMPENSATING
    CONSTANT = "constant", Trait.LUCKY
    DEFAULT = "default", Trait.TELLING
    HARD_CODED = "hard-coded", Trait.LUCKY | Trait.TELLING
    PARENTHESES = "parentheses", Trait.TELLING | Trait.REGROUPING
    EXTRA_STEP = "extra-step", Trait.REMOVING
    MISSING_STEP = "missing-step", Trait.COMPENSATING
    OFF_BY_ONE = "off-by-one"
    DTYPE = "dtype"
    NONE_TEST = "none-test", Trait.CERTAIN
    NONE_GUARD = "none-guard", Trait.CERTAIN
    ATTRIBUTE_KEY = "attribute-key", Trait.CERTAIN
    UNPACK_DICT = "unpack-dict", Trait.CERTAIN
    BRANCH = "branch", Trait.BRANCH
    NEEDLESS_CONDITION = "needless-condition", Trait.BRANCH
    WRONG_STEP = "wrong-step"
    REUSED_NAME = "reused-name", Trait.TELLING
    NEVER_FILLED = "never-filled", Trait.TELLING
    SHARED_ROWS = "shared-rows", Trait.TELLING
    LATE_BINDING = "late-binding", Trait.TELLING
    ALIAS = "alias", Trait.TELLING
    NEEDS_KEYWORD = "needs-keyword", Trait.TELLING
    INDEX = "index", Trait.LUCKY | Trait.TELLING
    CONDITION = "condition", Trait.COMPENSATING
    DISCARDED = "discarded", Trait.TELLING
    NO_RETURN = "no-return", Trait.CERTAIN
    LEFTOVER_RAISE = "leftover-raise", Trait.CERTAIN
    RETURN_EXTRA = "return-extra", Trait.CERTAIN | Trait.FORM
    RETURN_MISSING = "return-missing", Trait.CERTAIN | Trait.FORM
    NOT_UNPACKED = "not-unpacked", Trait.CERTAIN
    NOT_A_PAIR = "not-a-pair", Trait.CERTAIN
    OVERWRITTEN = "overwritten"
    INDENTED_TOO_FAR = "indented-too-far", Trait.TELLING | Trait.MOVING
    NOT_INDENTED = "not-indented", Trait.TELLING | Trait.MOVING
    LOOP_DIRECTION = "loop-direction"
    EXTRA_STATEMENT = "extra-statement", Trait.REMOVING | Trait.MOVING
    STATEMENT_ORDER = "statement-order", Trait.TELLING | Trait.MOVING
    WEIGHTS_ON_THE_LEFT = "weights-on-the-left"
    MASK_ADDED = "mask-added"
    ADDITIVE_MASK = "additive-mask", Trait.CERTAIN
    TORCH_METHOD = "torch-method", Trait.CERTAIN
    UNDEFINED_HELPER = "undefined-helper", Trait.CERTAIN
    OLD_NUMPY = "old-numpy", Trait.CERTAIN
    LIMIT = "limit"
    ROUNDING = "rounding"
    HALF_PRECISION = "half-precision"
    RETURN_FORM = "return-form", Trait.CERTAIN | Trait.FORM
    RETURN_KEYS = "return-keys", Trait.CERTAIN | Trait.FORM
    RESULT_KEYS = "result-keys", Trait.CERTAIN | Trait.FORM

    def __init__(self, id: str, traits: Trait = Trait.NONE) -> None:
        self.id, self.traits = id, traits
