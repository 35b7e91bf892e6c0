from collections.abc import Iterator, Mapping

import numpy as np
import torch
from numpy.typing import NDArray

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(grads: Mapping[str, torch.Tensor], max_norm: float) -> dict[str, torch.Tensor]:
    clipped = {name: grad.clone() for name, grad in grads.items()}
    parameters = [torch.nn.Parameter(torch.zeros_like(grad)) for grad in clipped.values()]
    for parameter, grad in zip(parameters, clipped.values(), strict=True):
        parameter.grad = grad
    torch.nn.utils.clip_grad_norm_(parameters, max_norm)
    return clipped


def cases(draw: Draw) -> Iterator[Group]:
    def grad(norm: float, *shape: int) -> NDArray[np.float64]:
        values = draw.normal(*shape)
        return values * float(norm * draw.rng.uniform(0.95, 1.05) / np.linalg.norm(values))

    def layer(*norms: float) -> dict[str, NDArray[np.float64]]:
        return {"w_x": grad(norms[0], d, d_h), "w_h": grad(norms[1], d_h, d_h), "b": grad(norms[2], d_h)}

    # PyTorch divides by norm + 1e-6. Every clipped norm is above 2, so answers with and without that term pass.
    depth, d, d_h = draw.sizes(3)
    yield Group.random(
        Case({"w": grad(5, 3, 3)}, 2.0),
        Case(layer(6, 3, 1), 1.5),
        Case({"table": grad(2, d, d_h), "kernels": grad(3, depth, d, d_h)}, 0.25),
        Case(layer(300, 4000, 200), 5.0),
    )
    yield Group(
        Text("One norm for all the arrays", "すべての配列で 1 つのノルム"),
        Case(layer(3, 3, 3), 4.0),
        Case({"w": grad(8, 3, 3), "b": np.zeros(3)}, 3.0),
    )
    yield Group(
        Text("Small gradients stay as they are", "小さい勾配はそのまま"),
        Case(layer(2, 2, 2), 4.0),
        Case({"w": grad(0.1, 3, 3), "b": grad(0.2, 3)}, 0.5),
        Case({"w": np.zeros((d, d_h)), "b": np.zeros(d_h)}, 1.0),
    )


SQUARES = "sum(np.sum(grad**2) for grad in grads.values())"
NORM = "np.sqrt(squares)"
RATIO = "max_norm / norm"
TEST = "norm > max_norm"
SCALED = "grad * scale"
NEAR_NORM = (r"linalg\.norm|sqrt", r"\*\*|square|abs", r"sum")
NEAR_RATIO = (r"max_norm\s*/|/\s*\(?max_norm", r"/", r"max_norm")

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "Go through the dict twice: once to measure, and once to scale.",
            "辞書を 2 回たどります。1 回目で大きさを測り、2 回目で縮めます。",
        ),
        Text(
            "Add up the squares of every array first. Take a single square root at the very end.",
            "まず、すべての配列の 2 乗和を足し合わせます。平方根は最後に 1 回だけ取ります。",
        ),
        Text(
            "Find one factor, which is 1 unless the norm is over the limit. Build a new dict from each array times that factor; `*=` would change the caller's arrays.",
            "係数を 1 つ求めます。ノルムが上限を超えていなければ 1 です。各配列にその係数を掛けて、新しい辞書を作りましょう。`*=` を使うと呼び出し元の配列が変わってしまいます。",
        ),
    ],
    mistakes=[
        Mistake(
            "each-array-alone",
            {SCALED: "grad * (max_norm / max(np.linalg.norm(grad), max_norm))"},
            near=NEAR_NORM,
            en=(
                "each array is clipped by its own norm",
                "Different arrays then shrink by different factors, which turns the update in another direction. Together they can also still be over the limit.",
                "Compute one norm for the whole dict, and use one factor for all arrays.",
            ),
            ja=(
                "配列ごとに、それぞれのノルムでクリッピングしています",
                "配列によって縮む割合が違うため、更新の向きが変わります。また、全体としては上限を超えたままのこともあります。",
                "辞書全体で 1 つのノルムを求め、すべての配列に同じ係数を掛けてください。",
            ),
        ),
        Mistake(
            "each-entry-alone",
            [
                {SCALED: "np.clip(grad, -max_norm, max_norm)"},
                {SCALED: "np.minimum(grad, max_norm)"},
            ],
            near=(r"clip\(|minimum|where", r"max_norm"),
            en=(
                "each entry is cut off at `max_norm`",
                "That is clipping by value. It shortens the large entries only, so the gradient changes direction, and its norm can stay above the limit.",
                "Measure the norm, and scale all entries alike.",
            ),
            ja=(
                "各要素を `max_norm` で切り詰めています",
                "これは値によるクリッピングです。大きい要素だけが縮むので勾配の向きが変わり、ノルムも上限を超えたままになることがあります。",
                "ノルムを測り、すべての要素を同じ割合で縮めてください。",
            ),
        ),
        Mistake(
            "always-rescaled",
            [{TEST: "True"}, {TEST: "norm > 0"}],
            near=NEAR_RATIO,
            en=(
                "small gradients are scaled up to `max_norm`",
                "Clipping is a ceiling. If every gradient gets the same length, the steps no longer shrink as training nears a minimum.",
                "Scale only when the norm is over the limit.",
            ),
            ja=(
                "小さい勾配が `max_norm` まで拡大されています",
                "クリッピングは上限を設けるものです。どの勾配も同じ長さにすると、極小点に近づいても更新の幅が小さくなりません。",
                "ノルムが上限を超えたときだけ縮めてください。",
            ),
        ),
        Mistake(
            "test-reversed",
            [{TEST: "norm < max_norm"}, {TEST: "0 < norm < max_norm"}],
            near=(r"\bif\b.*[<>]|\bmax(imum)?\(", *NEAR_RATIO),
            en=(
                "small gradients are scaled, and large ones pass untouched",
                "The exploding gradients, which clipping exists to stop, get through.",
                "Turn the comparison round: the factor is never above 1.",
            ),
            ja=(
                "小さい勾配が拡大され、大きい勾配はそのまま通っています",
                "クリッピングで止めたいはずの、爆発した勾配が素通りします。",
                "比較の向きを逆にしてください。係数が 1 を超えることはありません。",
            ),
        ),
        Mistake(
            "nothing-clipped",
            {SCALED: "grad"},
            near=(r"^\s*(\w+)\s*(\*=|=\s*\1\s*\*)", r"return"),
            en=(
                "the gradients come back unchanged, however large they are",
                "No scaled array reaches the result. Giving a loop variable a new value, for example, does not change the dict it came from.",
                "Put the scaled arrays in a new dict, and return that.",
            ),
            ja=(
                "勾配がどれだけ大きくても、そのまま返されています",
                "縮めた配列が結果に入っていません。たとえば、ループ変数に新しい値を代入しても、元の辞書は変わりません。",
                "縮めた配列を新しい辞書に入れ、それを返してください。",
            ),
        ),
        Mistake(
            "no-square-root",
            {NORM: "squares"},
            near=NEAR_NORM,
            en=(
                "the sum of squares is used as the norm",
                "That is the square of the length. A gradient of length 10 is treated as if it had length 100, and shrinks far too much.",
                "Take the square root of the total.",
            ),
            ja=(
                "2 乗和をそのままノルムとして使っています",
                "2 乗和は長さの 2 乗です。長さ 10 の勾配が長さ 100 として扱われ、縮みすぎてしまいます。",
                "合計の平方根を取ってください。",
            ),
        ),
        Mistake(
            "norms-added",
            [
                {NORM: "sum(np.linalg.norm(grad) for grad in grads.values())"},
                {"np.sum(grad**2)": "np.linalg.norm(grad)"},
            ],
            near=NEAR_NORM,
            en=(
                "the arrays' norms are added up, not their squares",
                "Lengths combine as in Pythagoras' theorem: arrays of norm 3 and 4 have a joint norm of 5, not 7.",
                "Add the squared norms, then take one square root.",
            ),
            ja=(
                "各配列のノルムを、2 乗せずに足しています",
                "長さは三平方の定理のように合成されます。ノルムが 3 と 4 の配列を合わせたノルムは、7 ではなく 5 です。",
                "ノルムの 2 乗を足してから、平方根を 1 回取ってください。",
            ),
        ),
        Mistake(
            "another-norm",
            [
                {NORM: "sum(np.abs(grad).sum() for grad in grads.values())"},
                {NORM: "max(np.abs(grad).max() for grad in grads.values())"},
                {"np.sum(grad**2)": "np.mean(grad**2)"},
                {"np.sum(grad**2)": "np.sum(grad)**2"},
                {"np.sum(grad**2)": "np.linalg.norm(grad, 2)**2"},
            ],
            near=NEAR_NORM,
            en=(
                "the size of the gradient is measured by something other than its Euclidean length",
                "The direction is kept, but the clipped gradient does not have length `max_norm`.",
                "Square every entry, add all the squares, and take the root. For a matrix, `np.linalg.norm` with `ord=2` is a different quantity.",
            ),
            ja=(
                "勾配の大きさを、ユークリッドノルム以外の方法で測っています",
                "向きは保たれますが、クリッピング後の長さが `max_norm` になりません。",
                "各要素を 2 乗し、すべて足してから平方根を取ってください。なお、行列に対する `np.linalg.norm` の `ord=2` は別の量です。",
            ),
        ),
        Mistake(
            "one-array-measured",
            [
                {SQUARES: "np.sum(list(grads.values())[-1]**2)"},
                {SQUARES: "np.sum(list(grads.values())[0]**2)"},
                {SQUARES: "max(np.sum(grad**2) for grad in grads.values())"},
            ],
            near=(r"\*\*\s*2|square", *NEAR_NORM),
            en=(
                "the norm comes from just one of the arrays",
                "The others do not count, so the whole gradient can stay over the limit.",
                "Add every array's squares to the total.",
            ),
            ja=(
                "ノルムを 1 つの配列だけから求めています",
                "ほかの配列が数に入らないため、勾配全体では上限を超えたままになることがあります。",
                "すべての配列の 2 乗和を合計に足してください。",
            ),
        ),
        Mistake(
            "unit-length",
            {RATIO: "1 / norm"},
            near=NEAR_RATIO,
            en=(
                "a large gradient is shortened to length 1, not to `max_norm`",
                "Dividing by the norm always gives length 1, whatever limit was asked for.",
                "Multiply by `max_norm` as well.",
            ),
            ja=(
                "大きい勾配が、`max_norm` ではなく長さ 1 に縮められています",
                "ノルムで割るだけでは、指定された上限にかかわらず長さが 1 になります。",
                "さらに `max_norm` を掛けてください。",
            ),
        ),
        Mistake(
            "not-divided-by-norm",
            {RATIO: "max_norm"},
            near=(r"\*\s*max_norm|max_norm\s*\*|=\s*max_norm", *NEAR_RATIO),
            en=(
                "a large gradient is multiplied by `max_norm` itself",
                "The factor must depend on how long the gradient is. With a fixed one, an exploding gradient still explodes.",
                "Divide by the norm as well.",
            ),
            ja=(
                "大きい勾配に `max_norm` そのものを掛けています",
                "係数は勾配の長さに応じて変わる必要があります。一定の係数では、爆発した勾配は爆発したままです。",
                "さらにノルムで割ってください。",
            ),
        ),
        Mistake(
            "ratio-inverted",
            {RATIO: "norm / max_norm"},
            near=NEAR_RATIO,
            en=(
                "a large gradient is made even larger",
                "The factor is upside down: it is above 1 exactly when it should be below.",
                "The norm belongs in the denominator.",
            ),
            ja=(
                "大きい勾配がさらに大きくなっています",
                "係数の分子と分母が逆です。1 より小さくなるべきときに、1 より大きくなります。",
                "ノルムは分母に置いてください。",
            ),
        ),
        Mistake(
            "zero-divided-by-zero",
            {"else 1.0": "else norm / norm"},
            near=(r"/\s*\(?\w*norm", *NEAR_RATIO),
            en=(
                "a gradient of all zeros becomes NaN",
                "Its norm is 0, and 0 / 0 is not a number. One NaN in an update spreads to every weight.",
                "Divide by the norm only when it is over the limit.",
            ),
            ja=(
                "すべて 0 の勾配が NaN になっています",
                "ノルムが 0 なので、0 / 0 を計算してしまいます。更新に NaN が 1 つでも入ると、すべての重みに広がります。",
                "ノルムで割るのは、上限を超えたときだけにしてください。",
            ),
        ),
    ],
)
