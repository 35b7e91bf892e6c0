"""Mistakes shared by `gpt_forward` and `gpt_step`, whose references spell the edited steps alike."""

from autograder.exercise import Mistake

FINAL_NORM = 'layer_norm(x, final["gamma"], final["beta"], eps=1e-5)'
TOKENS = 'params["token_embedding"][token_ids]'
POSITIONS = 'params["position_embedding"][positions]'
# `positional_encoding`, written out: a cosine is a sine a quarter turn ahead.
SINUSOIDS = (
    "(lambda d: np.sin(positions[:, None] * 1e4 ** (-(np.arange(d) // 2 * 2) / d) + np.arange(d) % 2 * np.pi / 2))"
    '(params["position_embedding"].shape[1])'
)

EMBEDDING_AND_LOGITS = [
    Mistake("no-positions", {f" + {POSITIONS}": ""}, near=r"token_embedding"),
    Mistake(
        "sinusoidal-positions",
        [{POSITIONS: SINUSOIDS}, {POSITIONS: f"{POSITIONS} + {SINUSOIDS}"}],
        near=r"positional_encoding|np\.sin",
    ),
    Mistake(
        "positions-one-too-high",
        {POSITIONS: 'params["position_embedding"][positions + 1]'},
        near=[r"\+ *1\b|arange\(1|\[1 *:", r"position_embedding"],
    ),
    Mistake("positions-from-ids", {POSITIONS: 'params["position_embedding"][token_ids]'}, near=r"position_embedding"),
    Mistake(
        "embedding-scaled",
        {TOKENS: TOKENS + ' * np.sqrt(params["token_embedding"].shape[1])'},
        near=[r"sqrt|\*\* *0?\.5", r"token_embedding"],
    ),
    Mistake("no-final-norm", {FINAL_NORM: "x"}, near=[r"@.*(\.T|transpose)", r"logits", r"return"]),
    Mistake(
        "probabilities-for-logits", {"return logits,": "return softmax(logits),"}, near=r"softmax|next_token_probs"
    ),
    Mistake(
        "last-position-only",
        [{"return logits,": "return logits[..., -1, :],"}, {"return logits,": "return logits[..., -1:, :],"}],
        near=[r"\[[^\]]*, *-1 *:? *[,\]]", r"return"],
    ),
    Mistake("nothing-projected", {' @ params["token_embedding"].T': ""}, near=[r"return", r"final"]),
]
