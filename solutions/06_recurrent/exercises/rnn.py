from collections.abc import Iterator, Mapping

import numpy as np
import recurrent_cells as cells
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(x: torch.Tensor, h0: torch.Tensor, params: Mapping[str, torch.Tensor]) -> torch.Tensor:
    *batch, length, d = x.shape
    module = cells.load(torch.nn.RNN(d, h0.shape[-1], batch_first=True), params, suffix="_l0")
    states: torch.Tensor = module(x.reshape(-1, length, d), cells.rows(h0)[None])[0]
    return states.reshape(*batch, length, -1)


def cases(draw: Draw) -> Iterator[Group]:
    def case(length: int, d: int, d_h: int, *batch: int) -> Case:
        x, h0 = draw.normal(*batch, length, d), cells.random_state(draw, *batch, d_h)
        return Case(x, h0, cells.random_params(draw, d, d_h))

    outer, batch, length, d, d_h = draw.sizes(5)
    yield Group.random(case(3, 3, 3), case(length, d, d_h), case(8, d, d_h))
    yield Group.random(
        case(length, d, d_h, batch),
        case(3, 3, 3, 3),
        case(length, d, d_h, outer, batch),
        title=cells.BATCHES,
        weight=2,
    )
    yield Group(cells.ONE_STEP, case(1, d, d_h), case(1, d, d_h, batch))
    whole = case(4, d, d_h)
    x, h0, params = whole.args
    other_ending = Case(np.concatenate([x[:2], draw.normal(2, d)]), h0, params)
    yield Group(
        Text("A state does not depend on later inputs", "状態は後の入力に左右されない"),
        whole.agrees_with(other_ending, np.s_[:2], np.s_[:2]),
        weight=0.5,
    )


FROM_INPUT = 'x[..., t, :] @ params["w_x"]'
FROM_STATE = 'h @ params["w_h"]'
UPDATE = "h = np.tanh(total)"
STACK = "np.stack(states, axis=-2)"
NEAR_STATE = (r"(@|dot|matmul|einsum).*w_?h|w_?h.*(@|dot)", r"tanh", *cells.NEAR_PRODUCT)
NEAR_RESULT = (r"stack|np\.(as)?array\(\w+\)|concatenate", r"return")

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "Each state needs the one before it, so this time a Python loop over the time steps is the right tool.",
            "各状態の計算には 1 つ前の状態が必要です。今回は、時刻についての Python のループを使うのが正解です。",
        ),
        Text(
            "Time is the second axis from the end. `x[..., t, :]` is step `t` of every sequence, however many batch axes there are.",
            "時間の軸は後ろから 2 番目です。バッチ軸がいくつあっても、`x[..., t, :]` で全系列の時刻 `t` を取り出せます。",
        ),
        Text(
            "Keep the current state in one variable, starting from `h0`. Replace it at each step and collect it in a list. `np.stack` can join the list along any new axis.",
            "現在の状態を 1 つの変数に持ち、`h0` から始めます。各時刻で更新してリストに集めましょう。`np.stack` なら、好きな位置に新しい軸を作ってリストをまとめられます。",
        ),
    ],
    mistakes=[
        cells.NO_BIAS,
        Mistake(
            "h0-ignored",
            {"h = h0": "h = np.zeros_like(h0)"},
            near=(
                r"zeros(_like\(h0\)|\(h0\.shape\))",
                r"\[.*\w\s*-\s*1.*\]",
                r"^\s*(?-i:h|h_?(t|prev)|state|hidden)\s*=.*(zeros|\b0\b)",
                r"zeros",
                *NEAR_STATE,
            ),
            en=(
                "the state starts from zeros, not from `h0`",
                "The initial state is how an RNN is told what came before: a decoder starts from the encoder's last state.",
                "Use `h0` as the previous state of the first step.",
            ),
            ja=(
                "状態が `h0` ではなく 0 から始まっています",
                "初期状態は、それまでの内容を RNN に伝える手段です。たとえばデコーダは、エンコーダの最後の状態から始めます。",
                "最初の時刻では、`h0` を 1 つ前の状態として使ってください。",
            ),
        ),
        Mistake(
            "state-not-carried",
            {FROM_STATE: 'h0 @ params["w_h"]'},
            near=NEAR_STATE,
            en=(
                "every step starts again from `h0`",
                "The first state is right, but nothing passes from one step to the next, so the network has no memory.",
                "Let each new state become the previous state of the next step.",
            ),
            ja=(
                "どの時刻も `h0` から計算し直しています",
                "最初の状態は正しいのですが、次の時刻へ何も受け渡されないため、ネットワークは記憶を持てません。",
                "新しい状態を、次の時刻の「1 つ前の状態」にしてください。",
            ),
        ),
        Mistake(
            "w-h-not-applied",
            [{FROM_STATE: "0"}, {FROM_STATE: "h"}],
            near=NEAR_STATE,
            en=(
                "`w_h` has no effect on the result",
                "That matrix is how the network learns what to keep of the earlier words.",
                "Add the previous state times `w_h` inside the tanh.",
            ),
            ja=(
                "`w_h` が結果に反映されていません",
                "この行列は、それまでの単語の何を残すかをネットワークが学習するためのものです。",
                "1 つ前の状態に `w_h` を掛けたものを、tanh の中で足してください。",
            ),
        ),
        Mistake(
            "weights-transposed",
            [
                {'params["w_h"]': 'params["w_h"].T'},
                {'params["w_x"]': 'params["w_x"].T'},
                {'params["w_h"]': 'params["w_h"].T', 'params["w_x"]': 'params["w_x"].T'},
            ],
            near=(r"\.T\b|transpose", r"w_?[hx]\W*\s*@", *NEAR_STATE),
            en=(
                "a weight matrix acts as its transpose",
                "Many books write `W h` for a column vector, and PyTorch stores transposed weights. Here vectors are rows. With a square matrix the wrong way round raises no error.",
                "Put the vector on the left and the matrix, as it is given, on the right.",
            ),
            ja=(
                "重み行列が転置された形で掛かっています",
                "多くの本は列ベクトルを使って `W h` と書き、PyTorch も重みを転置して保持します。このコースのベクトルは行ベクトルです。正方行列では、向きが逆でもエラーになりません。",
                "ベクトルを左に、行列を転置せずに右に置いてください。",
            ),
        ),
        Mistake(
            "not-tanh",
            [
                {"np.tanh(total)": "total"},
                {"np.tanh(total)": "1 / (1 + np.exp(-total))"},
                {"np.tanh(total)": "np.maximum(total, 0)"},
                {"np.tanh(total)": "np.tan(total)"},
            ],
            near=(r"tan\(|exp\(|sigmoid|maximum|relu", *NEAR_STATE),
            en=(
                "the sum does not go through tanh",
                "tanh makes the step non-linear and keeps every entry of the state between −1 and 1, however long the sequence is.",
                "Apply `np.tanh` at every step.",
            ),
            ja=(
                "和が tanh を通っていません",
                "tanh は各ステップを非線形にし、系列がどれだけ長くても状態の各要素を −1 と 1 の間に保ちます。",
                "各時刻で `np.tanh` を適用してください。",
            ),
        ),
        Mistake(
            "term-outside-tanh",
            [
                {"np.tanh(total)": 'np.tanh(total - params["b"]) + params["b"]'},
                {"np.tanh(total)": f"np.tanh(total - {FROM_STATE}) + {FROM_STATE}"},
                {"np.tanh(total)": f"np.tanh({FROM_INPUT}) + total - {FROM_INPUT}"},
            ],
            near=r"tanh",
            en=(
                "part of the sum is added after the tanh",
                "The state can then leave the range from −1 to 1.",
                "Check the brackets: the input's term, the state's term and the bias all go inside.",
            ),
            ja=(
                "和の一部が tanh の後で足されています",
                "これでは、状態が −1 から 1 の範囲を外れることがあります。",
                "かっこを確かめてください。入力の項、状態の項、バイアスはすべて tanh の中に入ります。",
            ),
        ),
        Mistake(
            "carried-before-tanh",
            {UPDATE: "h = total", "states.append(h)": "states.append(np.tanh(h))"},
            near=r"tanh",
            en=(
                "the next step receives the sum from before the tanh",
                "Only the returned values are squashed. What is carried on can grow without limit, and all states after the first are wrong.",
                "Carry on the same state that you return.",
            ),
            ja=(
                "次の時刻に、tanh を通す前の和が渡されています",
                "tanh が掛かるのは返す値だけです。受け渡される値はいくらでも大きくなれるので、2 番目以降の状態がすべて違ってきます。",
                "返すのと同じ状態を、次の時刻に渡してください。",
            ),
        ),
        Mistake(
            "last-state-only",
            {STACK: "states[-1]"},
            near=r"return",
            en=(
                "only the last state is returned",
                "The backward pass and attention both need the state of every step.",
                "Collect all T states.",
            ),
            ja=(
                "最後の状態だけを返しています",
                "逆伝播にも Attention にも、すべての時刻の状態が必要です。",
                "T 個の状態をすべて集めてください。",
            ),
        ),
        Mistake(
            "h0-in-result",
            [
                {"states = []": "states = [h0]"},
                {"states = []": "states = [h0]", "np.stack(states": "np.stack(states[:-1]"},
            ],
            near=(r"\[\s*h\w*(\.copy\(\))?\s*\]", r"append|\]\s*=\s*h", r"return"),
            en=(
                "the result begins with `h0`",
                "Row t should be the state after reading input t. With `h0` in front, every state stands one row late.",
                "Store each state after its update, and leave `h0` out.",
            ),
            ja=(
                "結果の先頭が `h0` になっています",
                "t 行目は、t 番目の入力を読んだ後の状態のはずです。先頭に `h0` があると、すべての状態が 1 行ずつ後ろにずれます。",
                "状態は更新した後で保存し、`h0` は含めないでください。",
            ),
        ),
        Mistake(
            "last-state-repeated",
            {STACK: "np.stack([h] * len(states), axis=-2)"},
            near=(r"\[(:|\.\.\.)\]\s*=|out\s*=", r"append", r"\]\s*=", r"return"),
            en=(
                "every time step holds the last state",
                "The earlier states were overwritten. That happens when one array is updated in place and stored again and again, or when each step writes to all rows.",
                "Store each step's state separately.",
            ),
            ja=(
                "どの時刻にも最後の状態が入っています",
                "前の状態が上書きされています。1 つの配列をその場で書き換えながら何度も保存したり、各時刻ですべての行に書き込んだりすると、こうなります。",
                "各時刻の状態を別々に保存してください。",
            ),
        ),
        Mistake(
            "time-axis-misplaced",
            [{"axis=-2": "axis=0"}, {"axis=-2": "axis=1"}, {"axis=-2": "axis=-1"}],
            near=NEAR_RESULT,
            en=(
                "the states are right, but time is on the wrong axis of the result",
                "Time must be the second axis from the end, as in `x`. An axis counted from the front is right for only one number of batch axes.",
                "Join the states along a new axis just before the last.",
            ),
            ja=(
                "状態は正しいのですが、結果の時間の軸の位置が違います",
                "時間の軸は、`x` と同じく後ろから 2 番目です。前から数えた軸は、バッチ軸が特定の個数のときしか合いません。",
                "最後の軸の直前に新しい軸を作って、状態をまとめてください。",
            ),
        ),
        Mistake(
            "reshaped-into-place",
            {STACK: "np.stack(states).reshape(x.shape[:-1] + (-1,))"},
            near=(r"(stack|array|concatenate).*reshape|return.*reshape", *NEAR_RESULT),
            en=(
                "the states of different sequences and steps are mixed up",
                "The states are collected with time first. `reshape` gives them the right shape but keeps the order of the numbers, so it cannot move time behind the batch axes.",
                "Stack along the second axis from the end, or move the time axis there.",
            ),
            ja=(
                "別々の系列や時刻の状態が入り混じっています",
                "状態は時間の軸を先頭にして集められています。`reshape` は形状を合わせるだけで数の並び順は変えないので、時間の軸をバッチ軸の後ろへ移すことはできません。",
                "後ろから 2 番目の軸でまとめるか、時間の軸をそこへ移動してください。",
            ),
        ),
        Mistake(
            "loops-over-batch",
            [
                {"x.shape[-2]": "len(x)", "x[..., t, :]": "x[t]"},
                {"x.shape[-2]": "len(x)", "x[..., t, :]": "x[t]", "axis=-2": "axis=0"},
                {"x[..., t, :]": "x[t]"},
            ],
            near=(r"\bx\[\w+(,\s*:)?\]|\bin x\b", r"\bfor\b"),
            en=(
                "the loop walks along the first axis of `x`",
                "For a single sequence that is time. In a batch it is the batch axis, so the state passes from one sentence to another.",
                "Take each step from the second axis from the end.",
            ),
            ja=(
                "ループが `x` の最初の軸に沿って進んでいます",
                "系列が 1 つなら最初の軸は時間ですが、バッチではバッチ軸です。そのため、状態が別の文へ受け渡されてしまいます。",
                "各時刻の入力は、後ろから 2 番目の軸から取り出してください。",
            ),
        ),
    ],
)
