"""Mistakes shared by `gpt_attention` and `cached_attention`, whose references spell the edited steps alike."""

from autograder.exercise import Mistake


def _without(*biases: str) -> dict[str, str]:
    return {f' + params["b_{name}"]': "" for name in biases}


PROJECTIONS = [
    Mistake("no-biases", _without("q", "k", "v", "o"), near=[r"multi_head_attention", r"project_qkv", r"w_q"]),
    Mistake(
        "input-bias-missing",
        [_without("q", "k", "v"), _without("q"), _without("v")],
        near=[r"multi_head_attention", r"project_qkv", r"^(?!.*b_[qv]).*w_[qv]", r"w_q"],
    ),
    Mistake("output-bias-missing", _without("o"), near=[r"w_o", r"return"]),
    Mistake(
        "no-output-projection",
        [{' @ params["w_o"] + params["b_o"]': ""}, {' @ params["w_o"]': ""}],
        near=[r"merge_heads", r"reshape", r"return"],
    ),
    Mistake(
        "bias-before-product",
        [
            {f'x @ params["w_{n}"] + params["b_{n}"]': f'(x + params["b_{n}"]) @ params["w_{n}"]' for n in "qkv"},
            {
                'merge_heads(heads) @ params["w_o"] + params["b_o"]': '(merge_heads(heads) + params["b_o"]) @ params["w_o"]'
            },
        ],
        near=[r"b_[qkvo].*w_[qkvo]", r"b_[qkvo]"],
    ),
    Mistake(
        "scaled-by-model-width",
        {"attention(q, ": "attention(q / np.sqrt(n_heads), "},
        near=[r"sqrt|\*\* *-?0?\.5", r"attention\("],
    ),
]
