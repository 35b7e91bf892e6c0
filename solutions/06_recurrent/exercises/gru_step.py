from collections.abc import Iterator, Mapping

import recurrent_cells as cells
import torch

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(x: torch.Tensor, h_prev: torch.Tensor, params: Mapping[str, torch.Tensor]) -> torch.Tensor:
    cell = cells.load(torch.nn.GRUCell(x.shape[-1], h_prev.shape[-1]), params)
    h: torch.Tensor = cell(cells.rows(x), cells.rows(h_prev))
    return h.reshape(h_prev.shape)


def cases(draw: Draw) -> Iterator[Group]:
    def case(d: int, d_h: int, *batch: int) -> Case:
        x, h_prev = draw.normal(*batch, d), cells.random_state(draw, *batch, d_h)
        return Case(x, h_prev, cells.random_params(draw, d, d_h, blocks=3))

    outer, batch, d, d_h = draw.sizes(4)
    yield Group.random(case(3, 3), case(d, d_h), case(d_h, d))
    yield Group.random(case(d, d_h, batch), case(3, 3, 3), case(d, d_h, outer, batch), title=cells.BATCHES, weight=2)
    yield Group(cells.ONE_UNIT, case(d, d_h, 1), case(d, 1, batch))


FROM_STATE = 'h_prev @ params["w_h"]'
RESET = "r * u_n"
BLEND = "(1 - z) * n + z * h_prev"
NEAR_CANDIDATE = (r"tanh", r"^\s*(n|cand\w*|h_(tilde|hat))\s*=")
NEAR_BLEND = (r"\(\s*1(\.0?)?\s*-\s*\w+\s*\)", r"\*\s*h_prev|h_prev\s*\*", r"return")

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "Unlike in the LSTM, you cannot add the input's part and the state's part at the start. Which formula needs them apart?",
            "LSTM と違い、入力側と状態側を最初に足してしまうことはできません。2 つを別々に必要とするのはどの式でしょうか。",
        ),
        Text(
            "Cut each of the two parts into three blocks along the last axis. The bias goes with the input's part.",
            "2 つの部分をそれぞれ、最後の軸に沿って 3 つのブロックに分けます。バイアスは入力側に含めます。",
        ),
        Text(
            "The first blocks give r and the second give z. In the candidate, r multiplies the state's third block only. Check your last line with z = 1: the state must stay as it was.",
            "1 番目のブロックから r、2 番目から z を求めます。候補の式で r が掛かるのは、状態側の 3 番目のブロックだけです。最後の行は z = 1 で確かめましょう。状態がそのまま残れば正解です。",
        ),
    ],
    mistakes=[
        cells.NO_BIAS,
        *cells.GATE_MISTAKES,
        Mistake(
            "gate-order",
            {"a_r, a_z, a_n =": "a_z, a_r, a_n =", "u_r, u_z, u_n =": "u_z, u_r, u_n ="},
            near=(*cells.NEAR_SPLIT, *cells.NEAR_SIGMOID),
            en=(
                "the reset gate and the update gate have changed places",
                "Some libraries put the update gate first. Given weights only work in the order they were made for.",
                "Read the blocks as reset gate, update gate, candidate.",
            ),
            ja=(
                "リセットゲートと更新ゲートが入れ替わっています",
                "更新ゲートを先に置くライブラリもあります。しかし、与えられた重みは、作られたときの順序でしか正しく働きません。",
                "リセットゲート、更新ゲート、候補の順に読んでください。",
            ),
        ),
        Mistake(
            "blocks-interleaved",
            {"np.split(": "(lambda part, count, axis: [part[..., k::count] for k in range(count)])("},
            near=(r"reshape|::", *cells.NEAR_SPLIT),
            en=(
                "each block takes every third column",
                "The shapes fit, but the gates and the candidate get a mixture of each other's weights.",
                "Give each block d_h columns that lie side by side.",
            ),
            ja=(
                "各ブロックが 3 列ごとに 1 列を取っています",
                "形状は合いますが、ゲートと候補の重みが互いに混ざってしまいます。",
                "各ブロックには、連続した d_h 列を割り当ててください。",
            ),
        ),
        Mistake(
            "update-gate-inverted",
            {BLEND: "z * n + (1 - z) * h_prev"},
            near=NEAR_BLEND,
            en=(
                "z is used as the share of the candidate",
                "Many books write the GRU that way. In this variant, as in PyTorch, z is the share of the old state, so the same weights would do the opposite.",
                "Exchange z and 1 − z.",
            ),
            ja=(
                "z を候補の割合として使っています",
                "そう書いている本も多くあります。しかし、ここでの定義は PyTorch と同じで、z は前の状態を残す割合です。同じ重みでも働きが逆になってしまいます。",
                "z と 1 − z を入れ替えてください。",
            ),
        ),
        Mistake(
            "reset-before-weights",
            {RESET: '(r * h_prev) @ params["w_h"][:, -r.shape[-1]:]'},
            near=(r"\*\s*h_prev.*(@|w_?h)|h_prev\s*\*.*(@|w_?h)", *NEAR_CANDIDATE),
            en=(
                "the reset gate acts on the state before the product with `w_h`",
                "That is the GRU of the original paper. PyTorch's variant, which this exercise asks for, gates the product instead. The matrix mixes the units, so the two differ.",
                "Multiply by the weights first, then apply the gate to the third block.",
            ),
            ja=(
                "リセットゲートを、`w_h` を掛ける前の状態に適用しています",
                "これは元の論文の GRU です。この演習で作る PyTorch の方式では、行列積の結果にゲートを掛けます。行列はユニットどうしを混ぜるので、両者は一致しません。",
                "先に重みを掛け、その 3 番目のブロックにゲートを適用してください。",
            ),
        ),
        Mistake(
            "no-reset",
            [{RESET: "u_n"}, {RESET: "z * u_n"}],
            near=NEAR_CANDIDATE,
            en=(
                "the reset gate has no effect",
                "It lets the candidate ignore the past, for example at the start of a new phrase.",
                "In the candidate, multiply the state's block by the reset gate.",
            ),
            ja=(
                "リセットゲートが使われていません",
                "このゲートがあるおかげで、たとえば新しい句の始まりで、候補は過去を無視できます。",
                "候補の式で、状態側のブロックにリセットゲートを掛けてください。",
            ),
        ),
        Mistake(
            "reset-on-input",
            [{"a_n + r * u_n": "r * (a_n + u_n)"}, {"a_n + r * u_n": "r * a_n + u_n"}],
            near=NEAR_CANDIDATE,
            en=(
                "the reset gate scales the input's part of the candidate",
                "A closed reset gate should shut out the past only. Yours shuts out the word being read.",
                "Keep the input's block and the state's block apart, and gate only the state's.",
            ),
            ja=(
                "リセットゲートが、候補の入力側に掛かっています",
                "リセットゲートが閉じたときに遮られるのは、過去の情報だけのはずです。これでは、いま読んでいる単語が遮られます。",
                "入力側と状態側のブロックを分けておき、状態側だけにゲートを掛けてください。",
            ),
        ),
        Mistake(
            "bias-on-state-side",
            [
                {FROM_STATE: FROM_STATE + ' + params["b"]'},
                {'params["w_x"] + params["b"]': 'params["w_x"]', FROM_STATE: 'params["b"] + ' + FROM_STATE},
            ],
            near=(r"""h_prev.*\+.*\bb\b""", r"\bb\b"),
            en=(
                "the bias is added to the state's part",
                "The reset gate then scales the candidate's bias along with the past. In this variant the bias belongs to the input's part alone.",
                "Add the bias once, to the product with `w_x`.",
            ),
            ja=(
                "バイアスが状態側に足されています",
                "これでは、リセットゲートが過去の情報と一緒に候補のバイアスも縮めてしまいます。ここでの定義では、バイアスは入力側だけに入ります。",
                "バイアスは、`w_x` との積に 1 回だけ足してください。",
            ),
        ),
        Mistake(
            "state-counted-twice",
            {"np.tanh(a_n": "np.tanh(a_n + u_n"},
            near=NEAR_CANDIDATE,
            en=(
                "the state enters the candidate twice, once without the reset gate",
                "If the two parts are added before they are cut into blocks, the third block already holds the state, and the gate can no longer shut it out.",
                "Take the candidate's first term from the input's part alone.",
            ),
            ja=(
                "状態が候補に 2 回入っており、片方はリセットゲートを通っていません",
                "ブロックに分ける前に 2 つの部分を足すと、3 番目のブロックにはすでに状態が含まれるため、ゲートで遮れなくなります。",
                "候補の最初の項は、入力側だけから取ってください。",
            ),
        ),
        Mistake(
            "candidate-skips-weights",
            {RESET: "r * h_prev"},
            near=NEAR_CANDIDATE,
            en=(
                "the candidate uses the old state without its weights",
                "The third block of `w_h` is never used, so a unit of the candidate cannot see the state's other units.",
                "Gate the third block of the state's product with `w_h`.",
            ),
            ja=(
                "候補の式で、前の状態を重みを掛けずに使っています",
                "`w_h` の 3 番目のブロックが使われないため、候補の各ユニットは状態のほかのユニットを参照できません。",
                "状態と `w_h` の積の 3 番目のブロックに、ゲートを掛けてください。",
            ),
        ),
        Mistake(
            "gates-ignore-state",
            {"(a_r + u_r, a_z + u_z)": "(a_r, a_z)"},
            near=(r"^\s*(r|reset\w*)\s*[=,]", *cells.NEAR_SIGMOID),
            en=(
                "the gates look at the input only",
                "What to keep also depends on what is already remembered.",
                "Add the state's block to the input's block before each sigmoid.",
            ),
            ja=(
                "ゲートが入力だけを見ています",
                "何を残すべきかは、すでに何を覚えているかにもよります。",
                "それぞれのシグモイドの前で、入力側のブロックに状態側のブロックを足してください。",
            ),
        ),
        Mistake(
            "candidate-not-tanh",
            [{"np.tanh(": "("}, {"np.tanh(": "(lambda v: 1 / (1 + np.exp(-v)))("}],
            near=(*NEAR_CANDIDATE, r"\br\s*\*|\*\s*r\b"),
            en=(
                "the candidate does not go through tanh",
                "The new state is a blend of the old state and the candidate, so the candidate must cover the same range, from −1 to 1.",
                "Apply tanh to the candidate's sum.",
            ),
            ja=(
                "候補が tanh を通っていません",
                "新しい状態は前の状態と候補を混ぜたものなので、候補も同じ −1 から 1 の範囲を取る必要があります。",
                "候補の和に tanh を適用してください。",
            ),
        ),
        Mistake(
            "not-a-blend",
            [
                {BLEND: "n"},
                {BLEND: "n + z * h_prev"},
                {BLEND: "(1 - z) * n + h_prev"},
                {BLEND: "1 - z * n + z * h_prev"},
            ],
            near=NEAR_BLEND,
            en=(
                "the new state is not a weighted mean of the candidate and the old state",
                "One gate does two jobs in a GRU: whatever share of the old state it keeps, the candidate fills the rest.",
                "Weight the old state by z and the candidate by (1 − z), brackets included.",
            ),
            ja=(
                "新しい状態が、候補と前の状態の加重平均になっていません",
                "GRU では 1 つのゲートが 2 役を担います。前の状態をある割合で残し、残りを候補で埋めます。",
                "前の状態に z を、候補に (1 − z) を掛けてください。かっこも忘れずに。",
            ),
        ),
    ],
)
