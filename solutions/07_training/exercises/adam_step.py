from collections.abc import Iterator

import numpy as np
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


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
    param, m, v = param.clone(), m.clone(), v.clone()
    param.grad = grad
    optimiser = torch.optim.Adam([param], lr=lr, betas=(beta1, beta2), eps=eps)
    # PyTorch keeps the number of steps already taken.
    optimiser.state[param] = {"step": torch.tensor(step - 1.0), "exp_avg": m, "exp_avg_sq": v}
    optimiser.step()
    return param, m, v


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
    yield Group.random(
        case(3, 3, step=1), case(columns, step=1), title=Text("The first step", "最初のステップ"), weight=1.0
    )
    yield Group(
        Text("Other `beta1`, `beta2` and `eps`", "`beta1`、`beta2`、`eps` を変えた場合"),
        case(rows, columns, step=3, beta1=0.7, beta2=0.999),
        case(rows, columns, step=4, eps=0.3),
    )
    yield Group(
        Text("Gradients that are tiny or 0", "勾配がごく小さい場合と 0 の場合"),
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
    hints=[
        Text(
            "There are three stages: update the two averages, correct them, move the parameter. Everything is element by element.",
            "手順は 3 つです。2 つの移動平均を更新する、補正する、パラメータを動かす。計算はすべて要素ごとです。",
        ),
        Text(
            "Give the corrected averages names of their own. They serve this one update, and you return the uncorrected ones.",
            "補正後の移動平均には別の名前を付けましょう。使うのは今回の更新だけで、返すのは補正前の値です。",
        ),
        Text(
            "Each correction raises its own beta to the power `step`. Add `eps` after taking the root, and avoid `-=` and `*=`, which would change the caller's arrays.",
            "補正では、それぞれの beta を `step` 乗します。`eps` は平方根を取った後に足します。`-=` や `*=` は呼び出し元の配列を書き換えるので避けてください。",
        ),
    ],
    mistakes=[
        Mistake(
            "no-bias-correction",
            {M_CORRECTION: "", V_CORRECTION: ""},
            near=NEAR_UPDATE,
            en=(
                "the update lacks the bias correction of both averages",
                "They start at 0, so early on they are too small, and by different factors. The first steps then have the wrong size.",
                "Divide each average by 1 − βᵗ, with its own β, before you use it.",
            ),
            ja=(
                "2 つの移動平均のどちらにも、バイアス補正が抜けています",
                "どちらも 0 から始まるので最初は小さすぎ、しかもその度合いが異なります。そのため、初期の更新の大きさがずれます。",
                "使う前に、それぞれの β を使った 1 − βᵗ で割ってください。",
            ),
        ),
        Mistake(
            "m-not-corrected",
            {M_CORRECTION: ""},
            near=NEAR_UPDATE,
            en=(
                "the update lacks the bias correction of m, 1/(1 − β₁ᵗ)",
                "m starts at 0, so without it the first steps are too short.",
                "Use the corrected m in the update.",
            ),
            ja=(
                "更新に、m のバイアス補正 1/(1 − β₁ᵗ) が抜けています",
                "m は 0 から始まるので、補正がないと初期の更新が小さくなりすぎます。",
                "更新には補正後の m を使ってください。",
            ),
        ),
        Mistake(
            "v-not-corrected",
            {V_CORRECTION: ""},
            near=(r"sqrt", *NEAR_UPDATE),
            en=(
                "the update lacks the bias correction of v, 1/(1 − β₂ᵗ)",
                "v starts at 0 and stands in the denominator, so without it the first steps are too long.",
                "Use the corrected v under the root.",
            ),
            ja=(
                "更新に、v のバイアス補正 1/(1 − β₂ᵗ) が抜けています",
                "v は 0 から始まり、しかも分母にあるので、補正がないと初期の更新が大きくなりすぎます。",
                "平方根の中には補正後の v を使ってください。",
            ),
        ),
        Mistake(
            "step-off-by-one",
            [{"**step": "**(step + 1)"}, {"**step": "**(step - 1)"}],
            near=(r"step\s*[-+]", *NEAR_CORRECTION),
            en=(
                "the bias correction counts the step one off",
                "`step` already counts from 1 and includes this update.",
                "Use `step` as it is.",
            ),
            ja=(
                "バイアス補正のステップ数が 1 ずれています",
                "`step` はすでに 1 から数えていて、今回の更新も含んでいます。",
                "`step` をそのまま使ってください。",
            ),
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
            en=(
                "the bias correction is not a division by 1 − βᵗ",
                "After t steps, the weights in an average add up to exactly 1 − βᵗ, with that average's own β. Dividing by this matters at first and fades later.",
                "Raise β alone to the power `step`, subtract it from 1, and divide: `beta1` for m, `beta2` for v.",
            ),
            ja=(
                "バイアス補正が、1 − βᵗ で割る形になっていません",
                "t ステップ後の移動平均では、重みの合計が、その平均自身の β を使ってちょうど 1 − βᵗ になります。これで割る補正は最初だけ効き、しだいに消えます。",
                "β だけを `step` 乗して 1 から引き、その値で割ってください。m には `beta1`、v には `beta2` を使います。",
            ),
        ),
        Mistake(
            "corrected-averages-returned",
            [
                {"return new_param, new_m, new_v": f"return new_param, {averages}"}
                for averages in ("m_hat, v_hat", "m_hat, new_v", "new_m, v_hat")
            ],
            near=(r"return.*hat", r"^\s*(\w+)\s*(=\s*\1\s*)?/", r"return"),
            en=(
                "a returned average has the bias correction in it",
                "The next step would correct it again, and the averages would grow far too large.",
                "Use the corrected values only for the update, and return the uncorrected ones.",
            ),
            ja=(
                "バイアス補正をした後の移動平均を返しています",
                "次のステップでもう一度補正されるため、移動平均がどんどん大きくなります。",
                "補正後の値は更新にだけ使い、補正前の値を返してください。",
            ),
        ),
        Mistake(
            "old-averages-returned",
            {"return new_param, new_m, new_v": "return new_param, m, v"},
            near=r"return",
            en=(
                "the averages are returned as they came in",
                "They are Adam's memory. If they never change, they stay 0 for the whole training.",
                "Return the averages that include this gradient.",
            ),
            ja=(
                "受け取った移動平均をそのまま返しています",
                "移動平均は Adam の記憶です。更新されなければ、学習の間ずっと 0 のままです。",
                "今回の勾配を反映した移動平均を返してください。",
            ),
        ),
        Mistake(
            "old-averages-used",
            [
                {"m_hat = new_m": "m_hat = m", "v_hat = new_v": "v_hat = v"},
                {"m_hat = new_m": "m_hat = m"},
                {"v_hat = new_v": "v_hat = v"},
                {"lr * m_hat": "lr * grad"},
            ],
            near=(r"=\s*[mv]\s*/", r"lr\s*\*\s*grad", *NEAR_CORRECTION),
            en=(
                "the update does not use the new averages",
                "The step's direction is the new m and its scale the new v, both of which blend the past with this gradient.",
                "Update both averages first, then correct them and use them.",
            ),
            ja=(
                "更新に、新しい移動平均が使われていません",
                "更新の向きは新しい m で、大きさの基準は新しい v で決まります。どちらも、過去の勾配と今回の勾配を混ぜた値です。",
                "先に 2 つの移動平均を更新し、それを補正して使ってください。",
            ),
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
            en=(
                "the denominator is not √v̂ plus the given `eps`",
                "Unlike in LayerNorm, `eps` is added after the root, and after the bias correction. That hardly shows for ordinary gradients, but it decides the step for tiny ones and prevents 0/0.",
                "Add the argument `eps` to the root of the corrected v, and divide by the whole sum.",
            ),
            ja=(
                "分母が、√v̂ に渡された `eps` を足した形になっていません",
                "LayerNorm とは違い、`eps` はバイアス補正と平方根の後に足します。普通の勾配ではほとんど差が出ませんが、勾配がごく小さいときの更新量を左右し、0/0 も防ぎます。",
                "補正後の v の平方根に引数の `eps` を足し、その和全体で割ってください。",
            ),
        ),
        Mistake(
            "no-root",
            {"np.sqrt(v_hat)": "v_hat"},
            near=NEAR_UPDATE,
            en=(
                "the update lacks the square root of v",
                "v averages squared gradients. Only its root has the gradient's own size, which makes the step independent of that size.",
                "Divide by the root of the corrected v, plus `eps`.",
            ),
            ja=(
                "更新に、v の平方根が抜けています",
                "v は勾配の 2 乗の平均です。平方根を取って初めて勾配と同じ尺度になり、更新量が勾配の大きさに左右されなくなります。",
                "補正後の v の平方根に `eps` を足した値で割ってください。",
            ),
        ),
        Mistake(
            "v-not-of-squares",
            [
                {"grad**2": wrong}
                for wrong in ("grad", "grad * 2", "abs(grad)", "(grad**2).sum()", "(grad**2).mean()", "new_m**2")
            ],
            near=NEAR_V,
            en=(
                "v does not average each gradient's own square",
                "v measures how large the gradient of each single weight usually is, whatever its sign.",
                "Square the gradient element by element.",
            ),
            ja=(
                "v が、各要素の勾配の 2 乗の平均になっていません",
                "v は、個々の重みの勾配が普段どれくらいの大きさかを、符号に関係なく測るものです。",
                "勾配を要素ごとに 2 乗してください。",
            ),
        ),
        Mistake(
            "average-lacks-factor",
            [
                {"(1 - beta1) * ": ""},
                {"(1 - beta2) * ": ""},
                {"(1 - beta1) * ": "", "(1 - beta2) * ": ""},
            ],
            near=(r"beta[12]\s*\*\s*[mv]\s*\+\s*grad", NEAR_M),
            en=(
                "a running average lacks the factor 1 − β on the new term",
                "The two weights of an average must add up to 1. Without this one it is a running sum, up to 1/(1 − β) times too large.",
                "Weight the old average by β and the new term by 1 − β.",
            ),
            ja=(
                "移動平均の新しい項に、係数 1 − β が抜けています",
                "平均の 2 つの重みは、足して 1 になる必要があります。この係数がないと累積和になり、最大で 1/(1 − β) 倍になります。",
                "前の平均に β を、新しい項に 1 − β を掛けてください。",
            ),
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
            en=(
                "a running average has its weights mixed up",
                "β is the share of the old average that is kept, and each average has its own.",
                "Weight the old m by `beta1` and the old v by `beta2`, and each new term by the rest.",
            ),
            ja=(
                "移動平均の重みを取り違えています",
                "β は前の平均を残す割合で、移動平均ごとに別の値です。",
                "前の m には `beta1` を、前の v には `beta2` を掛け、新しい項にはそれぞれ残りの割合を掛けてください。",
            ),
        ),
        Mistake(
            "uphill",
            {"param - lr": "param + lr"},
            near=NEAR_UPDATE,
            en=(
                "the parameter moves with the gradient",
                "The gradient points to where the loss rises, so this would make the model worse at every step.",
                "Subtract the update.",
            ),
            ja=(
                "パラメータを勾配と同じ向きに動かしています",
                "勾配は損失が増える向きを指すので、ステップごとにモデルが悪くなります。",
                "更新量は引いてください。",
            ),
        ),
        Mistake(
            "no-learning-rate",
            {"lr * ": ""},
            near=(r"param\s*-", r"return"),
            en=(
                "the update lacks the factor `lr`",
                "The ratio of the two averages is about 1 in size, so the learning rate alone sets how far a weight moves.",
                "Multiply the update by the learning rate.",
            ),
            ja=(
                "更新量に `lr` が掛かっていません",
                "2 つの移動平均の比は大きさが 1 程度なので、重みが動く量は学習率で決まります。",
                "更新量に学習率を掛けてください。",
            ),
        ),
        Mistake(
            "update-returned",
            [{"param - lr": "lr"}, {"param - lr": "-lr"}],
            near=(r"return", *NEAR_UPDATE),
            en=(
                "`new_param` lacks the old parameter: it is only the update",
                "The caller replaces its weights with what you return.",
                "Return the parameter minus the update.",
            ),
            ja=(
                "`new_param` にもとのパラメータが含まれておらず、更新量だけになっています",
                "呼び出す側は、返された値で重みを置き換えます。",
                "パラメータから更新量を引いた値を返してください。",
            ),
        ),
    ],
)
