from collections.abc import Iterator

import numpy as np
import torch
from torch_adam import adam

from autograder.exercise import Case, Draw, Exercise, Group, Mistake


def oracle(
    param: torch.Tensor,
    grad: torch.Tensor,
    m: torch.Tensor,
    v: torch.Tensor,
    step: int,
    lr: float,
    beta1: float = 0.9,
    beta2: float = 0.98,
    eps: float = 1e-9,
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    return adam(param, grad, m, v, step, lr=lr, beta1=beta1, beta2=beta2, eps=eps, weight_decay=0)


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, step: int, size: float = 1.0, zero: bool = False, **options: float) -> Case:
        grad, m = draw.normal(*shape, scale=size), draw.normal(*shape, scale=size / 2)
        v = size**2 * draw.rng.uniform(0.1, 1.0, shape)
        if step == 1:
            m, v = np.zeros(shape), np.zeros(shape)
        if zero:
            grad[..., 0] = 0
        # A large rate, so that a wrong update is not lost beside the parameter.
        return Case(draw.normal(*shape), grad, m, v, step, float(draw.rng.uniform(0.2, 0.6)), **options)

    depth, rows, columns = draw.sizes(3)
    yield Group.random(
        case(3, 3, step=2),
        case(columns, step=draw.integer(3, 6)),
        case(rows, columns, step=draw.integer(7, 20)),
        case(depth, rows, columns, step=draw.integer(1000, 2000)),
    )
    yield Group.random(case(3, 3, step=1), case(columns, step=1), title="first-step", weight=1.0)
    yield Group(
        "other-beta1-beta2-eps",
        case(rows, columns, step=3, beta1=0.7, beta2=0.999),
        case(rows, columns, step=4, eps=0.3),
    )
    yield Group(
        "gradients-tiny-or-0",
        case(rows, columns, step=5, size=1e-9),
        case(rows, columns, step=1, zero=True),
        case(rows, columns, step=5, zero=True),
    )


M_CORRECTION, V_CORRECTION = " / (1 - beta1**step)", " / (1 - beta2**step)"
DENOMINATOR = "(np.sqrt(v_hat) + eps)"
NEAR_UPDATE = (r"\blr\b.*param|param.*\blr\b", r"\blr\b")
NEAR_CORRECTION = (r"\*\*\s*\(?\s*(step|t)\b|pow", r"hat\w*\s*=", *NEAR_UPDATE)
NEAR_M, NEAR_V = r"beta1\s*\*[^*]|\*\s*beta1", r"beta2\s*\*[^*]|\*\s*beta2"

exercise = Exercise(
    cases,
    oracle,
    returns=("new_param", "new_m", "new_v"),
    mistakes=[
        Mistake("no-bias-correction", {M_CORRECTION: "", V_CORRECTION: ""}, near=NEAR_UPDATE),
        Mistake("m-not-corrected", {M_CORRECTION: ""}, near=NEAR_UPDATE),
        Mistake("v-not-corrected", {V_CORRECTION: ""}, near=(r"sqrt", *NEAR_UPDATE)),
        Mistake(
            "step-off-by-one",
            [{"**step": "**(step + 1)"}, {"**step": "**(step - 1)"}],
            near=(r"step\s*[-+]", *NEAR_CORRECTION),
        ),
        Mistake(
            "correction-misformed",
            [
                {"**step": ""},
                {"**step": " * step"},
                {"**step)": ")**step"},
                {"/ (1 - beta": "* (1 - beta"},
                {"beta2**step": "beta1**step"},
                {"beta1**step": "beta2**step"},
            ],
            near=NEAR_CORRECTION,
        ),
        Mistake(
            "corrected-averages-returned",
            [
                {"return new_param, new_m, new_v": f"return new_param, {averages}"}
                for averages in ("m_hat, v_hat", "m_hat, new_v", "new_m, v_hat")
            ],
            near=(r"return.*hat", r"^\s*(\w+)\s*(=\s*\1\s*)?/", r"return"),
        ),
        Mistake("old-averages-returned", {"return new_param, new_m, new_v": "return new_param, m, v"}, near=r"return"),
        Mistake(
            "old-averages-used",
            [
                {"m_hat = new_m": "m_hat = m", "v_hat = new_v": "v_hat = v"},
                {"m_hat = new_m": "m_hat = m"},
                {"v_hat = new_v": "v_hat = v"},
                {"lr * m_hat": "lr * grad"},
            ],
            near=(r"=\s*[mv]\s*/", r"lr\s*\*\s*grad", *NEAR_CORRECTION),
        ),
        Mistake(
            "eps-misplaced",
            [
                {DENOMINATOR: "np.sqrt(v_hat + eps)"},
                {DENOMINATOR: "np.sqrt(v_hat) + eps"},
                {DENOMINATOR: "np.sqrt(v_hat) - eps"},
                {" + eps": ""},
                {" + eps": " + 1e-8"},
                {" + eps": " + 1e-9"},
                {" + eps": " + eps / np.sqrt(1 - beta2**step)"},
            ],
            near=(r"eps|1e-", r"sqrt"),
        ),
        Mistake("no-root", {"np.sqrt(v_hat)": "v_hat"}, near=NEAR_UPDATE),
        Mistake(
            "v-not-of-squares",
            [
                {"grad**2": wrong}
                for wrong in ("grad", "grad * 2", "abs(grad)", "(grad**2).sum()", "(grad**2).mean()", "new_m**2")
            ],
            near=NEAR_V,
        ),
        Mistake(
            "average-lacks-factor",
            [{"(1 - beta1) * ": ""}, {"(1 - beta2) * ": ""}, {"(1 - beta1) * ": "", "(1 - beta2) * ": ""}],
            near=(r"beta[12]\s*\*\s*[mv]\s*\+\s*grad", NEAR_M),
        ),
        Mistake(
            "average-weights-mixed-up",
            [
                {
                    "beta1 * m + (1 - beta1)": "(1 - beta1) * m + beta1",
                    "beta2 * v + (1 - beta2)": "(1 - beta2) * v + beta2",
                },
                {"beta2 * v + (1 - beta2)": "beta1 * v + (1 - beta1)"},
                {"(1 - beta2) *": "(1 - beta1) *"},
                {"new_m = ": "beta1, beta2 = beta2, beta1\n    new_m = "},
            ],
            near=(r"beta1.*(\*\*\s*2|square)", NEAR_M),
        ),
        Mistake("uphill", {"param - lr": "param + lr"}, near=NEAR_UPDATE),
        Mistake("no-learning-rate", {"lr * ": ""}, near=(r"param\s*-", r"return")),
        Mistake("update-returned", [{"param - lr": "lr"}, {"param - lr": "-lr"}], near=(r"return", *NEAR_UPDATE)),
    ],
)
