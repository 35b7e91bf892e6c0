"""Mistakes that `encoder` and `decoder` share. Both references add the encoding to `x` and pass `state` up the layers."""

from autograder.exercise import Mistake

ENCODING = "positional_encoding(length, width)"
INPUT = f"x + {ENCODING}"
ENCODING_LINE = (r"\+.*(positional_encoding|\bpe\b|\bpos)", r"positional_encoding")
LAYER_LINE = r"coder_layer"
LOOP_LINE = r"\bfor\b"

STACK_MISTAKES = [
    Mistake(
        "no-positions",
        {INPUT: "x"},
        near=(*ENCODING_LINE, r"^\s*\w+\s*=\s*x(\.copy\(\))?\s*$", LOOP_LINE),
        en=(
            "the positional encoding does not reach the layers",
            "The first layer receives the bare word vectors, and nothing in them says where each word stands.",
            "Add the encoding to `x`, and give that sum to the first layer.",
        ),
        ja=(
            "位置エンコーディングが層に届いていません",
            "最初の層に単語ベクトルがそのまま渡されていて、各単語の位置を表す情報が入っていません。",
            "`x` に位置エンコーディングを足し、その和を最初の層に渡してください。",
        ),
    ),
    Mistake(
        "positions-in-every-layer",
        [
            {INPUT: "x", "_layer(state,": f"_layer(state + {ENCODING},"},
            {"_layer(state,": f"_layer(state + {ENCODING},"},
        ],
        near=(r"^\s{8,}.*\+.*(positional_encoding|\bpe\b|\bpos)", *ENCODING_LINE),
        en=(
            "the positional encoding is added again before every layer",
            "It belongs to the input. From there the residual connections carry it upwards, and a later layer takes the previous output as it is.",
            "Add it once, before the loop.",
        ),
        ja=(
            "層を通るたびに位置エンコーディングを足しています",
            "位置エンコーディングは入力に足すものです。その先は残差接続が上の層へ運ぶので、後の層は前の層の出力をそのまま受け取ります。",
            "ループの前に 1 回だけ足してください。",
        ),
    ),
    Mistake(
        "positions-after-the-layers",
        {INPUT: "x", "return state": f"return state + {ENCODING}"},
        near=ENCODING_LINE,
        en=(
            "the positional encoding is added after the layers",
            "By then all the attention has been computed without it.",
            "Add it before the first layer.",
        ),
        ja=(
            "位置エンコーディングを、層を通した後で足しています",
            "その時点では、Attention はすべて位置の情報なしで計算し終わっています。",
            "最初の層の前で足してください。",
        ),
    ),
    Mistake(
        "input-scaled",
        [
            {INPUT: f"x * np.sqrt(width) + {ENCODING}"},
            {INPUT: f"({INPUT}) * np.sqrt(width)"},
            {INPUT: f"{INPUT} / np.sqrt(width)"},
        ],
        near=(r"sqrt|\*\*", *ENCODING_LINE),
        en=(
            "the words or the encoding are scaled by √d",
            "The paper multiplies by √d inside its embedding layer. Here `x` is already the finished embedding, so a further factor changes the input of the first layer.",
            "Add `x` and the encoding as they are.",
        ),
        ja=(
            "単語ベクトルか位置エンコーディングが √d でスケーリングされています",
            "論文では埋め込み層の中で √d を掛けます。ここでの `x` は埋め込みを終えた後の値なので、さらに係数を掛けると最初の層への入力が変わってしまいます。",
            "`x` と位置エンコーディングは、そのまま足してください。",
        ),
    ),
    Mistake(
        "positions-not-added",
        [{INPUT: f"x * {ENCODING}"}, {INPUT: f"x - {ENCODING}"}, {INPUT: ENCODING}],
        near=(r"[*-]=?\s*(positional_encoding|pe\b|pos)", r"positional_encoding"),
        en=(
            "the first layer does not get the sum of the words and the encoding",
            "The encoding replaces the words, or is combined with them in another way. Each input row has to carry both what the word is and where it stands.",
            "Add the two.",
        ),
        ja=(
            "最初の層への入力が、単語ベクトルと位置エンコーディングの和になっていません",
            "位置エンコーディングで単語を置き換えているか、足し算以外の方法で組み合わせています。入力の各行には、何の単語かと、どの位置かの両方が必要です。",
            "2 つを足し合わせてください。",
        ),
    ),
    Mistake(
        "positions-by-batch",
        [{ENCODING: "positional_encoding(len(x), width)"}, {ENCODING: "positional_encoding(len(x), width)[:, None]"}],
        near=(r"shape\[0\]|len\(x\)", r"positional_encoding"),
        en=(
            "the positions are counted along the first axis of `x`",
            "With a batch, that axis counts sentences, not words. In a batch of one sentence every word gets position 0, and no error is raised.",
            "Read the length from the second axis from the end, and add the table without a further axis.",
        ),
        ja=(
            "位置を `x` の先頭の軸に沿って数えています",
            "バッチがあるとき、先頭の軸は単語ではなく文の番号です。文が 1 つだけのバッチでは、エラーにならないまま全単語が位置 0 になります。",
            "系列長は後ろから 2 番目の軸から読み取り、表には軸を追加せずにそのまま足してください。",
        ),
    ),
    Mistake(
        "layers-not-chained",
        [{"_layer(state,": f"_layer({INPUT},"}, {"_layer(state,": "_layer(x,"}],
        near=LAYER_LINE,
        en=(
            "a layer does not receive the output of the layer before it",
            "The result is what the last layer alone makes of the input. The work of all the others is thrown away.",
            "Keep one running array, and let each layer both read and replace it.",
        ),
        ja=(
            "前の層の出力が、次の層に渡されていません",
            "結果は、入力を最後の層だけに通したものになっています。ほかの層の計算はすべて捨てられています。",
            "途中の状態を 1 つの変数に持ち、各層がそれを受け取って更新するようにしてください。",
        ),
    ),
    Mistake(
        "one-layer-reused",
        [{"in layers:": "in [layers[0]] * len(layers):"}, {"in layers:": "in [layers[-1]] * len(layers):"}],
        near=(r"layers\[", LAYER_LINE),
        en=(
            "one layer's parameters are used for all the layers",
            "The layers have the same structure, but each has weights of its own.",
            "Give each round of the loop its own item of `layers`.",
        ),
        ja=(
            "1 つの層のパラメータを、すべての層で使い回しています",
            "どの層も構造は同じですが、重みは層ごとに別々です。",
            "ループの各回で、`layers` の対応する要素を渡してください。",
        ),
    ),
    Mistake(
        "layers-reversed",
        {"in layers:": "in layers[::-1]:"},
        near=(r"reversed|::-1", LOOP_LINE),
        en=(
            "the layers run in reverse order",
            "Each layer builds on what the one before it produced, so their order matters.",
            "Start with the first item of `layers`.",
        ),
        ja=(
            "層を逆の順番で実行しています",
            "各層は前の層の出力をもとに計算するので、順番が変わると結果も変わります。",
            "`layers` の先頭の要素から始めてください。",
        ),
    ),
    Mistake(
        "final-norm",
        [
            {"return state": "return layer_norm(state, np.ones(width), np.zeros(width))"},
            {"return state": 'return layer_norm(state, **params.get("norm3", params["norm2"]))'},
        ],
        near=(r"norm", r"return"),
        en=(
            "the output is normalised once more after the last layer",
            "Each of our layers already ends with a LayerNorm. A final norm belongs to pre-norm models, whose layers do not.",
            "Return the last layer's output as it is.",
        ),
        ja=(
            "最後の層の後で、もう一度正規化しています",
            "ここで作る層は、どれも LayerNorm で終わっています。最後に正規化を追加するのは、層が LayerNorm で終わらない Pre-Norm 型のモデルです。",
            "最後の層の出力をそのまま返してください。",
        ),
    ),
]
