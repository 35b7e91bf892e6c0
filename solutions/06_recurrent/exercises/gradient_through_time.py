from collections.abc import Iterator

import recurrent_cells as cells
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(grad_last: torch.Tensor, states: torch.Tensor, w_h: torch.Tensor) -> torch.Tensor:
    # The inputs are not given, so recover what they and the bias added at each step, and run the RNN again.
    added = torch.atanh(states[..., 1:, :]) - states[..., :-1, :] @ w_h
    with torch.enable_grad():
        chain = [states[..., 0, :].clone().requires_grad_()]
        for step in added.unbind(-2):
            chain.append(torch.tanh(step + chain[-1] @ w_h))
        return torch.stack(torch.autograd.grad(chain[-1], chain, grad_last), dim=-2)


def cases(draw: Draw) -> Iterator[Group]:
    def case(length: int, d_h: int, *batch: int, gain: float = 1.0) -> Case:
        states = cells.random_state(draw, *batch, length, d_h)
        return Case(draw.normal(*batch, d_h), states, gain * draw.weights(d_h, d_h))

    outer, batch = draw.sizes(2)
    length, d_h = draw.sizes(2, low=5)
    yield Group.random(case(3, 3), case(2, d_h), case(length, d_h))
    yield Group.random(
        case(length, d_h, batch),
        case(3, 3, 3),
        case(length, d_h, outer, batch),
        title=cells.BATCHES,
        weight=2,
    )
    yield Group(
        Text("Small and large weights", "小さい重みと大きい重み"),
        case(8, d_h, gain=0.5),
        case(8, d_h, gain=4.0),
    )
    yield Group(cells.ONE_STEP, case(1, d_h), case(1, d_h, batch), weight=0.5)


STATE = "states[..., t, :]"
SLOPE = "1 - h**2"
STEP = "(grad * slope) @ w_h.T"
STEPS = "range(states.shape[-2] - 1, 0, -1)"
NEAR_SLOPE = (r"\b1(\.0?)?\s*-", r"\*\*|square", r"@|dot|matmul|einsum")
NEAR_PRODUCT = (r"@|dot|matmul|einsum", r"w_h", *NEAR_SLOPE)
NEAR_RESULT = (r"stack|np\.(as)?array\(\w+(\[::-1\])?\)|concatenate", r"return")

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "Try T = 2 on paper. The result has two rows: one is given, and the other takes one use of the formula.",
            "T = 2 の場合を紙の上で試しましょう。結果は 2 行で、片方は与えられており、もう片方は式を 1 回使えば求まります。",
        ),
        Text(
            "Walk from the last step to the first, T − 1 times. Going back from a step uses that step's own state, which has already been through tanh.",
            "最後の時刻から最初の時刻へ、T − 1 回さかのぼります。ある時刻から戻るときに使うのは、その時刻自身の状態です。この値はすでに tanh を通っています。",
        ),
        Text(
            "Make an array shaped like `states` and put `grad_last` in its last time step. Fill each earlier step from the one after it: first the slope of tanh, element by element, then the transposed weights.",
            "`states` と同じ形状の配列を作り、最後の時刻に `grad_last` を入れます。その前の時刻は、1 つ後の時刻から求めます。まず tanh の傾きを要素ごとに掛け、次に転置した重みを掛けます。",
        ),
    ],
    mistakes=[
        Mistake(
            "no-transpose",
            {"w_h.T": "w_h"},
            near=NEAR_PRODUCT,
            en=(
                "the gradient passes through `w_h` in the forward direction",
                "Entry (i, j) carries unit i of the old state to unit j of the new one, so the gradient must travel from j back to i. The matrix is square, so no error warns you.",
                "Multiply on the right by the transpose.",
            ),
            ja=(
                "勾配が `w_h` を順伝播と同じ向きに通っています",
                "(i, j) 要素は、前の状態のユニット i を次の状態のユニット j へ伝えます。したがって勾配は j から i へ戻る必要があります。正方行列なので、エラーでは気づけません。",
                "転置した行列を右から掛けてください。",
            ),
        ),
        Mistake(
            "no-weights",
            {" @ w_h.T": ""},
            near=NEAR_SLOPE,
            en=(
                "the gradient never passes through `w_h`",
                "The old state reaches the new one only through that matrix. Its repeated product is also what makes a gradient explode.",
                "After the slope of tanh, go back through the weights.",
            ),
            ja=(
                "勾配が `w_h` を通っていません",
                "前の状態は、この行列を通してのみ次の状態に影響します。勾配が爆発するのも、この行列が繰り返し掛かるためです。",
                "tanh の傾きを掛けた後、重みもさかのぼってください。",
            ),
        ),
        Mistake(
            "no-slope",
            {SLOPE: "1"},
            near=NEAR_PRODUCT,
            en=(
                "the slope of tanh is left out",
                "This is the gradient of an RNN with no activation. A unit near ±1 hardly reacts to its input, and should let almost no gradient through.",
                "Multiply by the slope at every step.",
            ),
            ja=(
                "tanh の傾きが抜けています",
                "これは活性化関数のない RNN の勾配です。±1 に近いユニットは入力にほとんど反応しないので、勾配もほとんど通さないはずです。",
                "各時刻で傾きを掛けてください。",
            ),
        ),
        Mistake(
            "tanh-twice",
            [{SLOPE: "1 - np.tanh(h)**2"}],
            near=(r"tanh|cosh", *NEAR_SLOPE),
            en=(
                "the slope is computed as if the states had not been through tanh yet",
                "The slope of tanh at a is 1 − tanh²(a), and a state already is tanh(a). Applying tanh again makes the slope too large.",
                "Square the state itself.",
            ),
            ja=(
                "状態がまだ tanh を通っていないものとして、傾きを計算しています",
                "a での tanh の傾きは 1 − tanh²(a) で、状態はすでに tanh(a) です。もう一度 tanh を適用すると、傾きが大きくなりすぎます。",
                "状態そのものを 2 乗してください。",
            ),
        ),
        Mistake(
            "wrong-slope",
            [{SLOPE: "h * (1 - h)"}, {SLOPE: "1 - h"}, {SLOPE: "(1 - h)**2"}, {SLOPE: "1 + h**2"}],
            near=NEAR_SLOPE,
            en=(
                "the factor at each step is not the slope of tanh",
                "The slope of tanh is 1 where the state is 0, and falls to 0 at both −1 and +1. Your factor does not.",
                "Square the state, then subtract that from 1.",
            ),
            ja=(
                "各時刻で掛けている係数が、tanh の傾きではありません",
                "tanh の傾きは、状態が 0 のとき 1 で、−1 と +1 のどちらでも 0 になります。この係数はそうなっていません。",
                "状態を 2 乗してから、それを 1 から引いてください。",
            ),
        ),
        Mistake(
            "slope-of-another-step",
            [
                {STATE: "states[..., t - 1, :]"},
                {STATE: "states[..., -1, :]"},
                {STATE: "states[..., states.shape[-2] - t, :]"},
                {STATE: "states[..., states.shape[-2] - t - 1, :]"},
            ],
            near=(r"states\[", *NEAR_SLOPE),
            en=(
                "the slope is taken from the state of another time step",
                "Between one state and the next lies the tanh that produced the later of the two. Its slope is the one that counts.",
                "To go from step t to step t − 1, use the state of step t.",
            ),
            ja=(
                "傾きを、別の時刻の状態から求めています",
                "隣り合う 2 つの状態の間にあるのは、後のほうの状態を作った tanh です。必要なのは、その傾きです。",
                "時刻 t から t − 1 へ戻るときは、時刻 t の状態を使ってください。",
            ),
        ),
        Mistake(
            "slope-after-weights",
            {STEP: "(grad @ w_h.T) * slope"},
            near=NEAR_PRODUCT,
            en=(
                "the slope is applied after the weights",
                "Forwards, the weights come first and tanh second. The gradient meets them in the opposite order, and the order matters because the matrix mixes the units.",
                "Multiply by the slope first, then by the matrix.",
            ),
            ja=(
                "重みを掛けた後で傾きを掛けています",
                "順伝播では重みが先で tanh が後です。勾配はその逆の順に通ります。行列はユニットどうしを混ぜるので、順序を入れ替えると結果が変わります。",
                "先に傾きを掛け、その後で行列を掛けてください。",
            ),
        ),
        Mistake(
            "gradient-before-tanh",
            {"grads[::-1], axis=-2)": "grads[::-1], axis=-2) * (1 - states**2)"},
            near=(r"append|insert|\]\s*=", *NEAR_SLOPE),
            en=(
                "the result is the gradient of the sums inside the tanh, not of the states",
                "Each row has been multiplied by its own step's slope already. So the last row is not `grad_last`.",
                "Store each gradient before you multiply it by the slope.",
            ),
            ja=(
                "結果が、状態についての勾配ではなく、tanh の中の和についての勾配になっています",
                "各行に、その時刻の傾きがすでに掛かっています。そのため、最後の行も `grad_last` と一致しません。",
                "傾きを掛ける前の勾配を保存してください。",
            ),
        ),
        Mistake(
            "not-chained",
            {"(grad * slope)": "(grad_last * slope)"},
            near=(r"grad_last.*[*@]|[*@].*grad_last", *NEAR_PRODUCT),
            en=(
                "every step starts again from `grad_last`",
                "The gradient of an early state has to pass through all the steps after it. Yours passes through one, so it can neither vanish nor explode.",
                "Compute each gradient from the one you found just before.",
            ),
            ja=(
                "どの時刻も `grad_last` から計算し直しています",
                "初めのほうの状態の勾配は、その後のすべての時刻を通ってくるはずです。1 ステップしか通らないのでは、消失も爆発も起こりません。",
                "直前に求めた勾配から、次の勾配を計算してください。",
            ),
        ),
        Mistake(
            "accumulated",
            [{"grad = (": "grad = grad + ("}, {"grad = (": "grad = grad_last + ("}],
            near=(r"\+=", r"\+.*@|@.*\+", *NEAR_PRODUCT),
            en=(
                "a later gradient is added to each new one",
                "Gradients add up where a value is used in several places. Here a state reaches the loss by one path only, through the next state.",
                "Let the new gradient replace the old one.",
            ),
            ja=(
                "新しい勾配に、後の時刻の勾配が足されています",
                "勾配を足し合わせるのは、1 つの値が複数の場所で使われるときです。ここでは、状態から損失への経路は次の状態を通る 1 本だけです。",
                "新しい勾配で前の勾配を置き換えてください。",
            ),
        ),
        Mistake(
            "time-reversed",
            {"grads[::-1]": "grads"},
            near=NEAR_RESULT,
            en=(
                "the gradients are listed from the last step to the first",
                "That is the order in which they are computed. But row t of the result must belong to row t of `states`.",
                "Reverse them along time, so that `grad_last` comes last.",
            ),
            ja=(
                "勾配が、最後の時刻から最初の時刻の順に並んでいます",
                "これは計算した順序です。しかし、結果の t 行目は `states` の t 行目に対応している必要があります。",
                "時間の順序を逆にして、`grad_last` が最後に来るようにしてください。",
            ),
        ),
        Mistake(
            "one-step-too-far",
            [
                {STEPS: "range(states.shape[-2] - 1, -1, -1)"},
                {STEPS: "range(states.shape[-2] - 1, -1, -1)", "grads = [grad]": "grads = []"},
            ],
            near=(r"\bfor\b|\bwhile\b", r"append|insert|\]\s*="),
            en=(
                "the result begins with the gradient of h₀",
                "`states` begins with h₁, so every gradient stands one row later than its state.",
                "Store `grad_last` as the last step, and go back only T − 1 times.",
            ),
            ja=(
                "結果の先頭が h₀ の勾配になっています",
                "`states` は h₁ から始まるので、どの勾配も対応する状態より 1 行後ろにずれています。",
                "`grad_last` を最後の時刻として保存し、さかのぼるのは T − 1 回だけにしてください。",
            ),
        ),
        Mistake(
            "last-step-missing",
            [{"grads = [grad]": "grads = []"}, {"grads = [grad]": "grads = [0 * grad]"}],
            near=(r"=\s*\[\]|zeros|empty", r"return"),
            en=(
                "`grad_last` is missing from the result",
                "The last state has a gradient too: it is the one you were given.",
                "Store it as the last time step before the loop begins.",
            ),
            ja=(
                "結果に `grad_last` が入っていません",
                "最後の状態にも勾配があります。引数として与えられたものがそれです。",
                "ループの前に、最後の時刻の値として保存してください。",
            ),
        ),
        Mistake(
            "earliest-only",
            {"np.stack(grads[::-1], axis=-2)": "grads[-1]"},
            near=r"return",
            en=(
                "only the first state's gradient is returned",
                "To see how the gradient changes on its way back, we need it at every step.",
                "Collect all T gradients.",
            ),
            ja=(
                "最初の状態の勾配だけを返しています",
                "さかのぼるにつれて勾配がどう変わるかを見るには、すべての時刻の勾配が必要です。",
                "T 個の勾配をすべて集めてください。",
            ),
        ),
        Mistake(
            "time-axis-misplaced",
            [{"axis=-2": "axis=0"}, {"axis=-2": "axis=1"}, {"axis=-2": "axis=-1"}],
            near=NEAR_RESULT,
            en=(
                "the gradients are right, but time is on the wrong axis of the result",
                "The result must have the shape of `states`. An axis counted from the front is right for only one number of batch axes.",
                "Join the gradients along a new axis just before the last.",
            ),
            ja=(
                "勾配は正しいのですが、結果の時間の軸の位置が違います",
                "結果は `states` と同じ形状になるはずです。前から数えた軸は、バッチ軸が特定の個数のときしか合いません。",
                "最後の軸の直前に新しい軸を作って、勾配をまとめてください。",
            ),
        ),
    ],
)
