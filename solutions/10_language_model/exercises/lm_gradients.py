from collections.abc import Iterator

import torch
from torch_language_model import Factors, Model, dropout_factors, loss_and_gradients, model_params, some_ids

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(
    inputs: torch.Tensor, targets: torch.Tensor, model: Model, n_heads: int, factors: Factors = (1.0, 1.0)
) -> tuple[torch.Tensor, Model]:
    return loss_and_gradients(inputs, targets, model, n_heads, factors)


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, d: int = 4, vocab_size: int = 5, n_heads: int = 2, dropped: bool = False) -> Case:
        options = {"factors": tuple(dropout_factors(draw, *shape, d) for _ in range(2))} if dropped else {}
        ids = some_ids(draw, vocab_size, *shape[:-1], shape[-1] + 1)
        return Case(ids[..., :-1], ids[..., 1:], model_params(draw, d, vocab_size), n_heads, **options)

    yield Group.random(case(4, vocab_size=4), case(2, 4, d=6, n_heads=3), case(2, 2, 3))
    yield Group("with-dropout", case(3, dropped=True), case(2, 3, dropped=True), weight=1.5)


ATTENTION_LINE, NORM_LINE, TABLE_LINE = r"multi_head_attention_backward", r"layer_norm_backward", r"embedding_backward"

exercise = Exercise(
    cases,
    oracle,
    returns=("loss", "grads"),
    mistakes=[
        Mistake("no-direct-path", {"grad_h + via_branch": "via_branch"}, near=(TABLE_LINE, NORM_LINE)),
        Mistake("direct-path-from-y", {"grad_h + via_branch": "grad_y + via_branch"}, near=(r"\+", TABLE_LINE)),
        Mistake(
            "one-use-of-the-input",
            [{"via_q + via_kv": one} for one in ("via_q", "via_kv")],
            near=(NORM_LINE, ATTENTION_LINE),
        ),
        Mistake("no-causal-mask", {"n_heads, mask)": "n_heads)"}, near=ATTENTION_LINE),
        Mistake("attention-given-x", {"normed, normed,": "x, x,"}, near=ATTENTION_LINE),
        Mistake("output-layer-given-y", {"(grad_logits, final,": "(grad_logits, y,"}, near=r"linear_backward"),
        Mistake(
            "norm-given-its-output",
            [{"(grad_final, y,": "(grad_final, final,"}, {"via_kv, x,": "via_kv, normed,"}],
            near=NORM_LINE,
        ),
        Mistake(
            "factors-missing-on-the-way-back",
            [{"factors[0] * ": ""}, {", factors[1])": ")"}, {"factors[0] * ": "", ", factors[1])": ")"}],
            near=(r"^(?!.*factors).*(attention|block)_backward", ATTENTION_LINE),
        ),
        Mistake("forward-without-factors", {"n_heads, factors)\n": "n_heads)\n"}, near=r"lm_forward"),
        Mistake("table-by-targets", {"(grad_x, inputs,": "(grad_x, targets,"}, near=TABLE_LINE),
        Mistake(
            "loss-as-upstream",
            {"backward(1.0,": "backward(cross_entropy(logits, targets),"},
            near=r"cross_entropy_backward",
        ),
    ],
)
