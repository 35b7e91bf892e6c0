"""Mistakes that `encoder` and `decoder` share. Both references add the encoding to `x` and pass `state` up the layers."""

from autograder.exercise import Mistake

ENCODING = "positional_encoding(length, width)"
INPUT = f"x + {ENCODING}"
ENCODING_LINE = (r"\+.*(positional_encoding|\bpe\b|\bpos)", r"positional_encoding")
LAYER_LINE = r"coder_layer"
LOOP_LINE = r"\bfor\b"

STACK_MISTAKES = [
    Mistake("no-positions", {INPUT: "x"}, near=(*ENCODING_LINE, r"^\s*\w+\s*=\s*x(\.copy\(\))?\s*$", LOOP_LINE)),
    Mistake(
        "positions-in-every-layer",
        [
            {INPUT: "x", "_layer(state,": f"_layer(state + {ENCODING},"},
            {"_layer(state,": f"_layer(state + {ENCODING},"},
        ],
        near=(r"^\s{8,}.*\+.*(positional_encoding|\bpe\b|\bpos)", *ENCODING_LINE),
    ),
    Mistake(
        "positions-after-the-layers", {INPUT: "x", "return state": f"return state + {ENCODING}"}, near=ENCODING_LINE
    ),
    Mistake(
        "input-scaled",
        [
            {INPUT: f"x * np.sqrt(width) + {ENCODING}"},
            {INPUT: f"({INPUT}) * np.sqrt(width)"},
            {INPUT: f"{INPUT} / np.sqrt(width)"},
        ],
        near=(r"sqrt|\*\*", *ENCODING_LINE),
    ),
    Mistake(
        "positions-not-added",
        [{INPUT: f"x * {ENCODING}"}, {INPUT: f"x - {ENCODING}"}, {INPUT: ENCODING}],
        near=(r"[*-]=?\s*(positional_encoding|pe\b|pos)", r"positional_encoding"),
    ),
    Mistake(
        "positions-by-batch",
        [{ENCODING: "positional_encoding(len(x), width)"}, {ENCODING: "positional_encoding(len(x), width)[:, None]"}],
        near=(r"shape\[0\]|len\(x\)", r"positional_encoding"),
    ),
    Mistake(
        "layers-not-chained", [{"_layer(state,": f"_layer({INPUT},"}, {"_layer(state,": "_layer(x,"}], near=LAYER_LINE
    ),
    Mistake(
        "one-layer-reused",
        [{"in layers:": "in [layers[0]] * len(layers):"}, {"in layers:": "in [layers[-1]] * len(layers):"}],
        near=(r"layers\[", LAYER_LINE),
    ),
    Mistake("layers-reversed", {"in layers:": "in layers[::-1]:"}, near=(r"reversed|::-1", LOOP_LINE)),
    Mistake(
        "final-norm",
        [
            {"return state": "return layer_norm(state, np.ones(width), np.zeros(width))"},
            {"return state": 'return layer_norm(state, **params.get("norm3", params["norm2"]))'},
        ],
        near=(r"norm", r"return"),
    ),
]
