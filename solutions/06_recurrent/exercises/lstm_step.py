from collections.abc import Iterator, Mapping

import recurrent_cells as cells
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(
    x: torch.Tensor, h_prev: torch.Tensor, c_prev: torch.Tensor, params: Mapping[str, torch.Tensor]
) -> tuple[torch.Tensor, torch.Tensor]:
    cell = cells.load(torch.nn.LSTMCell(x.shape[-1], h_prev.shape[-1]), params)
    h, c = cell(cells.rows(x), (cells.rows(h_prev), cells.rows(c_prev)))
    return h.reshape(h_prev.shape), c.reshape(c_prev.shape)


def cases(draw: Draw) -> Iterator[Group]:
    def case(d: int, d_h: int, *batch: int) -> Case:
        h_prev, c_prev = cells.random_state(draw, *batch, d_h), 3 * cells.random_state(draw, *batch, d_h)
        return Case(draw.normal(*batch, d), h_prev, c_prev, cells.random_params(draw, d, d_h, blocks=4))

    outer, batch, d, d_h = draw.sizes(4)
    yield Group.random(case(3, 3), case(d, d_h), case(d_h, d))
    yield Group.random(case(d, d_h, batch), case(4, 4, 4), case(d, d_h, outer, batch), title=cells.BATCHES, weight=2)
    yield Group(cells.ONE_UNIT, case(d, d_h, 1), case(d, 1, batch))


BLOCKS = "a_i, a_f, a_g, a_o ="
CANDIDATE = "np.tanh(a_g)"
KEPT = "f * c_prev"
WRITTEN = "i * g"
OUTPUT = "o * np.tanh(c)"
NEAR_CELL = (r"\*\s*c_prev|c_prev\s*\*", r"^\s*(c|cell|new_c|next_c)(_\w+)?\s*=", r"c_prev")
NEAR_OUTPUT = (r"^\s*(h|hidden|new_h|next_h)(_\w+)?\s*=.*(\*|tanh)", r"tanh\(\s*(new_|next_)?c", r"return")

exercise = Exercise(
    cases,
    oracle,
    returns=("h", "c"),
    hints=[
        Text(
            "Begin as in the RNN, but without the tanh. The sum is four times as wide as the state.",
            "出だしは RNN と同じですが、tanh は掛けません。和の幅は状態の 4 倍になります。",
        ),
        Text(
            "`np.split` cuts an array into equal blocks along the axis you name. The third block is the odd one out: it is content, not a gate.",
            "`np.split` は、指定した軸に沿って配列を等分します。3 番目のブロックだけは、ゲートではなく書き込む内容です。",
        ),
        Text(
            "Write a small sigmoid inside your function. Update the cell first, with element-wise products, then make the hidden state from the new cell.",
            "関数の中に小さなシグモイド関数を書きましょう。まず要素ごとの積でセルを更新し、その新しいセルから隠れ状態を作ります。",
        ),
    ],
    mistakes=[
        cells.NO_BIAS,
        *cells.GATE_MISTAKES,
        Mistake(
            "gate-order",
            [
                {BLOCKS: ", ".join(f"a_{block}" for block in order) + " ="}
                for order in ("ifog", "figo", "fiog", "igfo", "iofg", "fgio", "gifo")
            ],
            near=(*cells.NEAR_SPLIT, *NEAR_CELL),
            en=(
                "the four blocks play each other's roles",
                "Books and libraries order them differently. Any order can be trained, but given weights only work in the order they were made for.",
                "Read the blocks as input gate, forget gate, candidate, output gate.",
            ),
            ja=(
                "4 つのブロックの役割が入れ替わっています",
                "ブロックの順序は本やライブラリによって違います。どの順序でも学習はできますが、与えられた重みは、作られたときの順序でしか正しく働きません。",
                "入力ゲート、忘却ゲート、候補、出力ゲートの順に読んでください。",
            ),
        ),
        Mistake(
            "blocks-interleaved",
            {"np.split(total, 4, axis=-1)": "(total[..., k::4] for k in range(4))"},
            near=(r"reshape|::", *cells.NEAR_SPLIT),
            en=(
                "each gate takes every fourth column",
                "The shapes fit, but every gate gets a mixture of the four blocks' weights.",
                "Give each gate d_h columns that lie side by side.",
            ),
            ja=(
                "各ゲートが 4 列ごとに 1 列を取っています",
                "形状は合いますが、どのゲートにも 4 つのブロックの重みが混ざってしまいます。",
                "各ゲートには、連続した d_h 列を割り当ててください。",
            ),
        ),
        Mistake(
            "candidate-not-tanh",
            [
                {CANDIDATE: "1 / (1 + np.exp(-a_g))"},
                {CANDIDATE: "a_g"},
                {CANDIDATE: "np.tanh(1 / (1 + np.exp(-a_g)))"},
            ],
            near=(r"^\s*(g|cand\w*|c_(tilde|hat|bar))\s*=", r"sig\w*\(|exp\(", *cells.NEAR_SPLIT),
            en=(
                "the candidate is not the tanh of its block",
                "The candidate is the content to be written. It must lie between −1 and 1 and take either sign, so that the cell can go down as well as up.",
                "Apply tanh, and nothing else, to the third block.",
            ),
            ja=(
                "候補が、対応するブロックの tanh になっていません",
                "候補はセルに書き込む内容です。セルの値を増やすことも減らすこともできるように、−1 と 1 の間で正負どちらの値も取れる必要があります。",
                "3 番目のブロックには tanh だけを適用してください。",
            ),
        ),
        Mistake(
            "forget-gate-inverted",
            {KEPT: "(1 - f) * c_prev"},
            near=NEAR_CELL,
            en=(
                "the old cell is multiplied by 1 − f",
                "Despite its name, the forget gate is the share that is kept: 1 means remember everything.",
                "Multiply the old cell by the gate itself.",
            ),
            ja=(
                "前のセルに 1 − f を掛けています",
                "名前に反して、忘却ゲートは「残す割合」を表します。1 は「すべて覚えておく」という意味です。",
                "前のセルにはゲートの値をそのまま掛けてください。",
            ),
        ),
        Mistake(
            "cell-gate-unused",
            [{KEPT: "c_prev"}, {WRITTEN: "g"}, {WRITTEN: "(1 - f) * g"}, {KEPT: "(1 - i) * c_prev"}],
            near=NEAR_CELL,
            en=(
                "one of the cell's two gates has no effect",
                "An LSTM decides separately how much of the old cell to keep and how much of the candidate to write. The two shares need not add up to 1.",
                "Weight the old cell by the forget gate and the candidate by the input gate.",
            ),
            ja=(
                "セルの 2 つのゲートのうち、片方が使われていません",
                "LSTM は、前のセルをどれだけ残すかと、候補をどれだけ書き込むかを別々に決めます。2 つの割合の和は 1 とは限りません。",
                "前のセルには忘却ゲートを、候補には入力ゲートを掛けてください。",
            ),
        ),
        Mistake(
            "states-confused",
            [{KEPT: "f * h_prev"}, {"h_prev @": "c_prev @"}],
            near=(r"\*\s*h_prev|h_prev\s*\*", r"c_prev\s*@|dot\(c_prev", *NEAR_CELL),
            en=(
                "one of the two previous states stands in for the other",
                "They have the same shape but different jobs: the hidden state steers the gates, and the cell is the memory that the gates act on.",
                "Multiply `h_prev` by `w_h`, and `c_prev` by the forget gate.",
            ),
            ja=(
                "2 つある前の状態の一方を、もう一方の代わりに使っています",
                "形状は同じですが、役割が違います。隠れ状態はゲートを操作し、セルはゲートが働きかける記憶です。",
                "`h_prev` には `w_h` を、`c_prev` には忘却ゲートを掛けてください。",
            ),
        ),
        Mistake(
            "output-from-old-cell",
            {"np.tanh(c)": "np.tanh(c_prev)"},
            near=NEAR_OUTPUT,
            en=(
                "the hidden state is read from the old cell",
                "What this step has just written would only show one step later.",
                "Update the cell first, and use the new one.",
            ),
            ja=(
                "隠れ状態を、更新前のセルから求めています",
                "これでは、この時刻に書き込んだ内容が 1 ステップ後まで外に現れません。",
                "先にセルを更新し、新しいセルを使ってください。",
            ),
        ),
        Mistake(
            "output-not-tanh-of-cell",
            [{OUTPUT: "o * c"}, {OUTPUT: "np.tanh(o * c)"}, {OUTPUT: "o / (1 + np.exp(-c))"}],
            near=NEAR_OUTPUT,
            en=(
                "the output gate does not act on the tanh of the cell",
                "The cell is a running sum and can grow large. tanh first brings it between −1 and 1, and then the gate lets a share of that out.",
                "Take tanh of the new cell, then multiply by the output gate.",
            ),
            ja=(
                "出力ゲートが、セルの tanh に掛かっていません",
                "セルは値を足し込んでいくので、大きくなることがあります。まず tanh で −1 と 1 の間に収め、その一部をゲートが外へ出します。",
                "新しいセルの tanh を取ってから、出力ゲートを掛けてください。",
            ),
        ),
        Mistake(
            "no-output-gate",
            [{OUTPUT: "np.tanh(c)"}, {OUTPUT: "i * np.tanh(c)"}, {OUTPUT: "f * np.tanh(c)"}],
            near=NEAR_OUTPUT,
            en=(
                "the output gate has no effect",
                "It is what lets the LSTM hold something in its cell without showing it yet.",
                "Multiply by the gate from the fourth block when you make the hidden state.",
            ),
            ja=(
                "出力ゲートが使われていません",
                "LSTM が情報をセルに保持したまま、まだ外には出さずにおけるのは、このゲートのおかげです。",
                "隠れ状態を作るときに、4 番目のブロックのゲートを掛けてください。",
            ),
        ),
        Mistake(
            "cell-squashed",
            [{"return h, c": "return h, np.tanh(c)"}, {"h = o": "c = np.tanh(c); h = o"}],
            near=(r"^\s*(c|cell|new_c|next_c)(_(new|next|t))?\s*=.*tanh", r"return"),
            en=(
                "the returned cell has been through tanh",
                "The cell must reach the next step unsquashed. A tanh on that path shrinks the gradient at every step, which is the very problem the LSTM solves.",
                "Use tanh of the cell only for the hidden state.",
            ),
            ja=(
                "返しているセルが tanh を通っています",
                "セルは、そのままの値で次の時刻へ渡す必要があります。この経路に tanh があると毎ステップ勾配が縮み、LSTM が解決したはずの問題が戻ってきます。",
                "セルの tanh は、隠れ状態を作るときだけ使ってください。",
            ),
        ),
        Mistake(
            "old-cell-returned",
            {"return h, c": "return h, c_prev"},
            near=r"return",
            en=(
                "the old cell is returned",
                "The hidden state is right, but what was written is lost, so the memory never changes.",
                "Return the updated cell.",
            ),
            ja=(
                "更新前のセルを返しています",
                "隠れ状態は正しいのですが、書き込んだ内容が失われるため、記憶がいつまでも変わりません。",
                "更新後のセルを返してください。",
            ),
        ),
    ],
)
