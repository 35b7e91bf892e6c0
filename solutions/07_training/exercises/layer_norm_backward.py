from collections.abc import Iterator

import numpy as np
import torch
from torch.nn import functional
from torch_gradients import backpropagate

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(
    grad_output: torch.Tensor, x: torch.Tensor, gamma: torch.Tensor, eps: float = 1e-6
) -> tuple[torch.Tensor, ...]:
    def forward(x: torch.Tensor, gamma: torch.Tensor, beta: torch.Tensor) -> torch.Tensor:
        return functional.layer_norm(x, gamma.shape, gamma, beta, eps)

    return backpropagate(grad_output, forward, x, gamma, torch.zeros_like(gamma))


def cases(draw: Draw) -> Iterator[Group]:
    def case(*shape: int, spread: float = 2.0, constant_row: bool = False, **options: float) -> Case:
        # Rows are never nearly constant by chance, so eps matters only where a case means it to.
        steps = draw.rng.permuted(np.broadcast_to(np.linspace(-1.5, 1.5, shape[-1]), shape), axis=-1)
        x = spread * (steps + draw.rng.uniform(-0.4, 0.4, shape)) + draw.normal(*shape[:-1], 1)
        if constant_row:
            x[..., 0, :] = 2.0
        return Case(draw.normal(*shape), x, 1 + draw.normal(shape[-1], scale=0.5), **options)

    batch, length, d = draw.sizes(3, low=3)  # a row of two normalises to ±1 and has next to no gradient
    yield Group.random(case(4, 4), case(3, 4), case(length, d))
    yield Group.random(
        case(3, 3, 3),
        case(batch, length, d),
        case(2, batch, length, d),
        title=Text("Batch axes", "バッチ軸"),
        weight=2.0,
    )
    yield Group(Text("Another `eps`", "`eps` を変えた場合"), case(4, 4, eps=0.5), case(2, length, d, eps=0.1))
    yield Group(
        Text("Rows that barely vary", "ばらつきがごく小さい行"),
        case(4, 4, spread=0.001),
        case(length, d, constant_row=True),
    )


SPREAD = "np.sqrt(x.var(axis=-1, keepdims=True) + eps)"
VIA_MEAN = "grad_hat.mean(axis=-1, keepdims=True)"
PROJECTION = "(grad_hat * x_hat).mean(axis=-1, keepdims=True)"
GAMMA = "(grad_output * x_hat)"
TOKEN_AXES = "tuple(range(x.ndim - 1))"
NEAR_X = (r"(grad_?x|\bdx)\s*=", r"mean.*mean", r"return")
NEAR_SPREAD = (r"eps|1e-", r"sqrt|std")
NEAR_GAMMA = (r"(grad|d)_?gamma\w*\s*\+?=", r"sum")

exercise = Exercise(
    cases,
    oracle,
    returns=("grad_x", "grad_gamma", "grad_beta"),
    hints=[
        Text(
            "First compute s and the normalised input again, exactly as in your `layer_norm`. Then start with the two short gradients.",
            "まず `layer_norm` とまったく同じ方法で、s と正規化した入力を計算し直します。次に、式の短い 2 つの勾配から始めましょう。",
        ),
        Text(
            "There are two kinds of reduction. The means in `grad_x` stay within a row, over the last axis. The sums for `gamma` and `beta` run over all the other axes.",
            "集計の向きは 2 種類あります。`grad_x` の平均は行の中、つまり最後の軸について取ります。`gamma` と `beta` の和は、それ以外のすべての軸について取ります。",
        ),
        Text(
            "Multiply the upstream gradient by `gamma` first, and use that product in all three terms of `grad_x`. Keep the axis of both means, and divide the whole bracket by s.",
            "最初に上流の勾配に `gamma` を掛け、その積を `grad_x` の 3 つの項すべてで使います。2 つの平均では軸を残し、括弧全体を s で割ります。",
        ),
    ],
    mistakes=[
        Mistake(
            "statistics-held-constant",
            {"grad_hat - via_mean - via_variance": "grad_hat"},
            near=NEAR_X,
            en=(
                "`grad_x` lacks both the term through the mean and the term through the variance",
                "You treat μ and s as constants, but they are computed from the row, so every entry also moves the output through them.",
                "Subtract mean(g) and x̂·mean(g·x̂) before you divide by s.",
            ),
            ja=(
                "`grad_x` に、平均を通る項と分散を通る項の両方が抜けています",
                "μ と s を定数として扱っていますが、どちらもその行から計算されるので、各要素はこれらを通しても出力に影響します。",
                "s で割る前に、mean(g) と x̂·mean(g·x̂) を引いてください。",
            ),
        ),
        Mistake(
            "no-mean-term",
            {VIA_MEAN: "0"},
            near=NEAR_X,
            en=(
                "`grad_x` lacks the term through the mean, −mean(g)",
                "Raising one entry raises μ, which lowers every output of the row. With this term, each row of `grad_x` adds up to 0.",
                "Subtract the row's mean of g as well.",
            ),
            ja=(
                "`grad_x` に、平均を通る項 −mean(g) が抜けています",
                "要素を 1 つ大きくすると μ が上がり、その行の出力がすべて下がります。この項があると、`grad_x` の各行の和は 0 になります。",
                "g の行ごとの平均も引いてください。",
            ),
        ),
        Mistake(
            "no-variance-term",
            {f"x_hat * {PROJECTION}": "0"},
            near=NEAR_X,
            en=(
                "`grad_x` lacks the term through the variance, −x̂·mean(g·x̂)",
                "Moving an entry away from the mean raises s, which shrinks the whole normalised row.",
                "Subtract that third term as well.",
            ),
            ja=(
                "`grad_x` に、分散を通る項 −x̂·mean(g·x̂) が抜けています",
                "要素を平均から遠ざけると s が大きくなり、正規化した行の全体が縮みます。",
                "この第 3 項も引いてください。",
            ),
        ),
        Mistake(
            "variance-term-lacks-x-hat",
            [
                {f"x_hat * {PROJECTION}": PROJECTION},
                {PROJECTION: VIA_MEAN},
                {f"x_hat * {PROJECTION}": "(x_hat * grad_hat * x_hat).mean(axis=-1, keepdims=True)"},
                {f"x_hat * {PROJECTION}": f"x_hat * spread * {PROJECTION}"},
                {f"x_hat * {PROJECTION}": f"x_hat * spread**2 * {PROJECTION}"},
                {f"x_hat * {PROJECTION}": "x * (grad_hat * x).mean(axis=-1, keepdims=True)"},
            ],
            near=(r"mean\(.*\*|\*.*\)\.mean", *NEAR_X),
            en=(
                "the variance term of `grad_x` lacks a factor x̂",
                "The normalised input appears in it twice: inside the mean, where it weights the gradient, and outside, where it shares the result out over the row. The raw or merely centred input cannot stand in for it.",
                "Check the third term against x̂·mean(g·x̂).",
            ),
            ja=(
                "`grad_x` の分散を通る項に、係数 x̂ が足りません",
                "正規化した入力は、この項に 2 回現れます。平均の中で勾配に重みを付け、平均の外でその結果を行の各要素に配ります。もとの入力や、平均を引いただけの入力では代用できません。",
                "第 3 項が x̂·mean(g·x̂) になっているか確かめてください。",
            ),
        ),
        Mistake(
            "no-gamma",
            {"grad_output * gamma": "grad_output"},
            near=(r"\b(g|\w*hat|\w*norm)\s*=\s*grad_output", *NEAR_X),
            en=(
                "`grad_x` lacks the factor γ",
                "The forward pass multiplies the normalised input by `gamma`, so the gradient passes through `gamma` on its way back.",
                "Multiply the upstream gradient by `gamma` before anything else.",
            ),
            ja=(
                "`grad_x` に、係数 γ が抜けています",
                "順伝播では正規化した入力に `gamma` を掛けるので、勾配も `gamma` を通って戻ります。",
                "最初に、上流の勾配に `gamma` を掛けてください。",
            ),
        ),
        Mistake(
            "gamma-outside-the-means",
            [
                {"grad_output * gamma": "grad_output", "grad_x = ": "grad_x = gamma * "},
                {"grad_hat.mean": "grad_output.mean", "(grad_hat * x_hat)": GAMMA},
                {"grad_hat.mean": "grad_output.mean"},
                {"(grad_hat * x_hat)": GAMMA},
            ],
            near=(r"grad_output.*mean|mean\(grad_output", r"\bgamma\b", *NEAR_X),
            en=(
                "a mean in `grad_x` lacks the factor γ inside it",
                "`gamma` differs along the very axis that you average over, so it cannot be left out of a mean or pulled in front of it, as it can in batch normalisation.",
                "Multiply the upstream gradient by `gamma` first, and use that in all three terms.",
            ),
            ja=(
                "`grad_x` の平均の中に、係数 γ が入っていません",
                "`gamma` は平均を取る軸に沿って値が変わるので、省くことも、バッチ正規化のように平均の外へ出すこともできません。",
                "先に上流の勾配に `gamma` を掛け、それを 3 つの項すべてで使ってください。",
            ),
        ),
        Mistake(
            "not-divided-by-s",
            [
                {"via_variance) / spread": "via_variance)"},
                {"via_variance) / spread": "via_variance / spread)"},
                {"via_variance) / spread": "via_variance) * spread"},
                {"via_variance) / spread": "via_variance) / spread**2"},
            ],
            near=NEAR_X,
            en=(
                "`grad_x` lacks the factor 1/s on the whole bracket",
                "The forward pass divides the row by s = √(σ² + ε), and that factor stays in all three terms of the derivative.",
                "Divide all three terms by s, once.",
            ),
            ja=(
                "`grad_x` で、括弧全体に掛かるべき係数 1/s がありません",
                "順伝播では行を s = √(σ² + ε) で割るので、この係数は微分の 3 つの項すべてに残ります。",
                "3 つの項すべてを、s で 1 回だけ割ってください。",
            ),
        ),
        Mistake(
            "sums-for-means",
            [
                {"grad_hat.mean": "grad_hat.sum", "x_hat).mean": "x_hat).sum"},
                {"grad_hat.mean": "grad_hat.sum"},
                {"x_hat).mean": "x_hat).sum"},
            ],
            near=(r"sum\(.*-1.*keepdims", *NEAR_X),
            en=(
                "a subtracted term of `grad_x` lacks the factor 1/d",
                "One entry makes up only 1/d of the row's mean and variance, so both terms are means over the row, not sums.",
                "Average over the last axis.",
            ),
            ja=(
                "`grad_x` の引く項に、係数 1/d が抜けています",
                "1 つの要素が行の平均や分散に占める割合は 1/d なので、どちらの項も和ではなく平均です。",
                "最後の軸について平均を取ってください。",
            ),
        ),
        Mistake(
            "term-added",
            [
                {"- via_mean": "+ via_mean"},
                {"- via_variance": "+ via_variance"},
                {"- via_mean - via_variance": "+ via_mean + via_variance"},
            ],
            near=NEAR_X,
            en=(
                "a term of `grad_x` is added where it should be subtracted",
                "A larger mean lowers the outputs and a larger variance shrinks them, so both roads work against the direct one.",
                "Subtract both the mean term and the variance term.",
            ),
            ja=(
                "`grad_x` で、引くべき項を足しています",
                "平均が大きくなると出力は下がり、分散が大きくなると出力は縮みます。どちらの経路も、直接の経路とは逆向きに働きます。",
                "平均の項も分散の項も引いてください。",
            ),
        ),
        Mistake(
            "means-over-other-axes",
            [
                {VIA_MEAN: f"grad_hat.mean({axes})", PROJECTION: f"(grad_hat * x_hat).mean({axes})"}
                for axes in ("", "axis=0, keepdims=True", "axis=-2, keepdims=True", "axis=-1")
            ],
            near=(r"\b(g|grad\w*|d\w+)\b.*\.mean\(|mean\(\s*(g|grad|d)", *NEAR_X),
            en=(
                "the means in `grad_x` are not each row's own",
                "Every token is normalised alone. A mean over another axis mixes tokens, and so does one that has lost its axis and lines up with the columns.",
                "Take both means over the last axis, with `keepdims=True`.",
            ),
            ja=(
                "`grad_x` の平均が、その行自身の平均になっていません",
                "正規化はトークンごとに独立しています。別の軸で平均したり、軸が消えて列に対応してしまったりすると、ほかのトークンの値が混ざります。",
                "どちらの平均も、`keepdims=True` を付けて最後の軸について取ってください。",
            ),
        ),
        Mistake(
            "sample-variance",
            {"x.var(": "x.var(ddof=1, "},
            near=(r"ddof|-\s*1\s*\)\s*$", r"var|std"),
            en=(
                "the variance is divided by d − 1",
                "The forward pass uses the population variance, so your s and x̂ are not the ones that it used.",
                "Divide by d, which is NumPy's default.",
            ),
            ja=(
                "分散を d − 1 で割っています",
                "順伝播は母分散を使うので、s と x̂ が順伝播の値と食い違います。",
                "d で割ってください。NumPy の既定の動作です。",
            ),
        ),
        Mistake(
            "eps-misplaced",
            [
                {SPREAD: "x.std(axis=-1, keepdims=True) + eps"},
                {" + eps": ""},
                {" + eps": " + 1e-6"},
                {" + eps": " + 1e-5"},
                {"via_variance) / spread": "via_variance) / x.std(axis=-1, keepdims=True)"},
            ],
            near=NEAR_SPREAD,
            en=(
                "s lacks the given `eps` under its root",
                "On ordinary rows that hardly shows. With a large `eps`, or a row that barely varies, your s is not the one that the forward pass used.",
                "Add the argument `eps` to the variance, then take the root.",
            ),
            ja=(
                "s の平方根の中に、渡された `eps` が入っていません",
                "普通の行ではほとんど差が出ませんが、`eps` が大きい場合やばらつきがごく小さい行では、s が順伝播の値と食い違います。",
                "分散に引数の `eps` を足してから、平方根を取ってください。",
            ),
        ),
        Mistake(
            "grad-gamma-lacks-x-hat",
            [
                {GAMMA: f"(grad_output * {factor})"}
                for factor in ("x", "(x - x.mean(axis=-1, keepdims=True))", "1", "gamma")
            ],
            near=NEAR_GAMMA,
            en=(
                "`grad_gamma` lacks the factor x̂, the normalised input",
                "`gamma` multiplies the input after it has been centred and divided by s, so that is its derivative.",
                "Multiply the upstream gradient by the normalised input before you sum.",
            ),
            ja=(
                "`grad_gamma` に、正規化した入力 x̂ が掛かっていません",
                "`gamma` が掛かるのは、平均を引いて s で割った後の入力です。`gamma` で微分すると、その値が残ります。",
                "合計する前に、上流の勾配に正規化した入力を掛けてください。",
            ),
        ),
        Mistake(
            "parameter-gradient-times-gamma",
            [
                {GAMMA: "(grad_hat * x_hat)"},
                {"grad_output.sum": "grad_hat.sum"},
                {GAMMA: "(grad_hat * x_hat)", "grad_output.sum": "grad_hat.sum"},
            ],
            near=(r"(grad|d)_?(gamma|beta)\s*=(?!.*grad_output)", *NEAR_GAMMA),
            en=(
                "`grad_gamma` or `grad_beta` has an extra factor γ",
                "g, the upstream gradient times `gamma`, is the gradient of x̂ and is needed only on the way to `x`. The two parameters act on the output directly.",
                "Use the upstream gradient itself for both.",
            ),
            ja=(
                "`grad_gamma` または `grad_beta` に、余分な γ が掛かっています",
                "上流の勾配に `gamma` を掛けた g は x̂ の勾配で、`x` の勾配を求めるときにだけ使います。2 つのパラメータは出力に直接効きます。",
                "どちらにも、上流の勾配そのものを使ってください。",
            ),
        ),
        Mistake(
            "parameter-gradients-averaged",
            [
                {".sum(axis=token_axes)": ".mean(axis=token_axes)"},
                {"x_hat).sum(axis=token_axes)": "x_hat).mean(axis=token_axes)"},
                {"grad_output.sum": "grad_output.mean"},
            ],
            near=(r"(gamma|beta)\w*\s*=.*mean", *NEAR_GAMMA),
            en=(
                "`grad_gamma` or `grad_beta` is an average over the tokens, not a sum",
                "A shared parameter gets the sum of the gradients from all its uses. If the loss is a mean, its 1/N is already inside the upstream gradient.",
                "Add up over the tokens, and do not divide.",
            ),
            ja=(
                "`grad_gamma` または `grad_beta` が、トークンについての和ではなく平均になっています",
                "共有されたパラメータの勾配は、使われたすべての場所からの勾配の和です。損失が平均であれば、その 1/N はすでに上流の勾配に含まれています。",
                "トークンについて合計するだけにして、割らないでください。",
            ),
        ),
        Mistake(
            "parameter-gradients-over-wrong-axes",
            [{TOKEN_AXES: axes} for axes in ("0", "-2", "(0, 1)", "()", "-1", "None")],
            near=(r"(gamma|beta)\w*\s*=.*(axis\s*=\s*\(?-?\d|sum\(\(?-?\d)", *NEAR_GAMMA),
            en=(
                "`grad_gamma` and `grad_beta` are not summed over exactly the token axes",
                "Every token of every sequence shares the two parameters, while each feature has its own entry. So the last axis stays and all others go, however many there are.",
                "Sum over all axes but the last.",
            ),
            ja=(
                "`grad_gamma` と `grad_beta` で、合計する軸がトークンの軸と一致していません",
                "2 つのパラメータはすべての系列のすべてのトークンで共有され、値は特徴ごとに別です。最後の軸を残し、ほかの軸はいくつあってもすべて合計します。",
                "最後の軸以外のすべての軸について合計してください。",
            ),
        ),
    ],
)
