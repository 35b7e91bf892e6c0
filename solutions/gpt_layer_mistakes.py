"""Mistakes shared by `gpt_layer` and `gpt_step`, whose references spell the edited steps alike."""

from itertools import combinations

from autograder.exercise import Mistake

NORM1 = 'layer_norm(x, norm1["gamma"], norm1["beta"], eps=1e-5)'
NORM2 = 'layer_norm(h, norm2["gamma"], norm2["beta"], eps=1e-5)'


def default_eps(*norms: str) -> Mistake:
    """Any of the calls `norms` left at `layer_norm`'s default."""
    return Mistake(
        "default-eps",
        [
            {call: call.replace(", eps=1e-5", "") for call in calls}
            for count in range(len(norms), 0, -1)
            for calls in combinations(norms, count)
        ],
        near=[r"1e-0?6", r"^(?!.*(eps|1e-0?5)).*layer_norm\(.*\)", r"norm"],
    )


OTHER_EPS = Mistake(
    "other-eps", [{"eps=1e-5": f"eps={eps}"} for eps in ("10e-5", "1e-8", "1e5")], near=[r"\de-?\d|0\.000", r"eps"]
)

PRE_NORM_LAYER = [
    Mistake(
        "post-norm",
        {
            f"normed = {NORM1}": "normed = x",
            f"normed_h = {NORM2}": "normed_h = h",
            "x + attended": NORM1.replace("(x,", "(x + attended,"),
            "h + fed": NORM2.replace("(h,", "(h + fed,"),
        },
        near=[r"norm\w*\([^,]*\+", r"layer_norm"],
    ),
    Mistake(
        "residual-from-normed",
        [
            {"x + attended": "normed + attended", "h + fed": "normed_h + fed"},
            {"x + attended": "normed + attended"},
            {"h + fed": "normed_h + fed"},
        ],
        near=[r"^\s*(\w+) *= *\w*norm\w*\(\1\b", r"(norm|ln)\w* *\+", r"\+"],
    ),
    Mistake(
        "norm-on-sublayer-output",
        {
            f"normed = {NORM1}": "normed = x",
            f"normed_h = {NORM2}": "normed_h = h",
            "x + attended": "x + " + NORM1.replace("(x,", "(attended,"),
            "h + fed": "h + " + NORM2.replace("(h,", "(fed,"),
        },
        near=r"layer_norm",
    ),
    Mistake(
        "second-residual-from-input",
        {"h + fed": "x + fed"},
        near=[r"\+.*(feed_forward|ff)", r"feed_forward", r"return"],
    ),
    Mistake(
        "feed-forward-skips-attention",
        [{"layer_norm(h,": "layer_norm(x,"}, {"layer_norm(h,": "layer_norm(attended,"}],
        near=[r"layer_norm.*(norm2|n2)", r"norm2", r"feed_forward"],
    ),
    Mistake(
        "residual-missing",
        [{"x + attended": "attended", "h + fed": "fed"}, {"x + attended": "attended"}, {"h + fed": "fed"}],
        near=[r"^[^+]*feed_forward[^+]*$", r"attention\("],
    ),
    Mistake(
        "norm-missing",
        [{NORM1: "x", NORM2: "h"}, {NORM1: "x"}, {NORM2: "h"}],
        near=[r"attention\( *x\b", r"feed_forward", r"attention\("],
    ),
    Mistake(
        "norm-parameters-mixed-up",
        [
            {'norm2["gamma"], norm2["beta"]': 'norm1["gamma"], norm1["beta"]'},
            {'norm1["gamma"], norm1["beta"]': 'norm2["gamma"], norm2["beta"]'},
            {'norm2["beta"]': 'norm1["beta"]'},
            {"norm1, norm2 = ": "norm2, norm1 = "},
        ],
        near=[r"layer_norm\((?!x\b).*norm1", r"norm[12]"],
    ),
    Mistake(
        "relu-feed-forward",
        {"gpt_feed_forward(": '(lambda h, ffn: np.maximum(h @ ffn["w1"] + ffn["b1"], 0) @ ffn["w2"] + ffn["b2"])('},
        near=[r"(?<!gpt_)feed_forward", r"maximum|relu"],
    ),
]
