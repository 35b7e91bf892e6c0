"""Mistakes shared by `top_k_filter` and `top_p_filter`, whose references spell the edited steps alike."""

from autograder.exercise import Mistake

RENORMALISE = "kept / kept.sum(axis=-1, keepdims=True)"

FILTERING = [
    Mistake("not-renormalised", {RENORMALISE: "kept"}, near=r"return"),
    Mistake(
        "softmax-of-probabilities",
        [{"np.where(keep, probs, 0.0)": f"np.exp(np.where(keep, probs, {dropped}))"} for dropped in ("0.0", "-np.inf")],
        near=r"softmax|exp",
    ),
    Mistake("sum-over-all-rows", {RENORMALISE: "kept / kept.sum()"}, near=r"/.*sum|sum"),
    Mistake("sum-without-keepdims", {RENORMALISE: "kept / kept.sum(axis=-1)"}, near=r"/.*sum|sum"),
    Mistake(
        "left-sorted",
        [{RENORMALISE: f"-np.sort(-({RENORMALISE}), axis=-1)"}, {RENORMALISE: f"np.sort({RENORMALISE}, axis=-1)"}],
        near=[r"return", r"sort"],
    ),
    Mistake(
        "least-probable-kept", {"np.argsort(-probs, axis=-1)": "np.argsort(probs, axis=-1)"}, near=r"sort|partition"
    ),
    Mistake(
        "kept-equally-likely",
        {"np.where(keep, probs, 0.0)": "np.where(keep, 1.0, 0.0)"},
        near=[r"where|mask|keep", r"return"],
    ),
    Mistake(
        "rows-share-tokens",
        {"np.where(keep, probs, 0.0)": "np.where(keep.reshape(-1, keep.shape[-1]).any(axis=0), probs, 0.0)"},
        near=[r"\[(\.\.\.|:) *, *\w+\] *=", r"\] *= ", r"sort"],
    ),
]
