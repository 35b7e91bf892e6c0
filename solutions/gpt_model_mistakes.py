"""Mistakes shared by `gpt_forward` and `gpt_step`, whose references spell the edited steps alike."""

from autograder.exercise import Mistake

FINAL_NORM = 'layer_norm(x, final["gamma"], final["beta"], eps=1e-5)'
TOKENS = 'params["token_embedding"][token_ids]'
POSITIONS = 'params["position_embedding"][positions]'
# `positional_encoding`, written out: a cosine is a sine a quarter turn ahead.
SINUSOIDS = (
    "(lambda d: np.sin(positions[:, None] * 1e4 ** (-(np.arange(d) // 2 * 2) / d) + np.arange(d) % 2 * np.pi / 2))"
    '(params["position_embedding"].shape[1])'
)

EMBEDDING_AND_LOGITS = [
    Mistake(
        "no-positions",
        {f" + {POSITIONS}": ""},
        near=r"token_embedding",
        en=(
            "the position embedding is not added",
            "A token then enters the first layer as the same vector wherever it stands.",
            "Add to each token's vector the row of `position_embedding` for its position.",
        ),
        ja=(
            "位置埋め込みが足されていません",
            "これでは、トークンはどの位置にあっても同じベクトルとして最初の層に入ります。",
            "各トークンのベクトルに、その位置に対応する `position_embedding` の行を足してください。",
        ),
    ),
    Mistake(
        "sinusoidal-positions",
        [
            {POSITIONS: SINUSOIDS},
            {POSITIONS: f"{POSITIONS} + {SINUSOIDS}"},
        ],
        near=r"positional_encoding|np\.sin",
        en=(
            "the sinusoidal encoding of assignment 3 is added",
            "GPT-2 never saw those sines and cosines. It learned its own vector for each position.",
            "Take the positions' vectors from `position_embedding` alone.",
        ),
        ja=(
            "課題 3 の正弦波の位置エンコーディングが足されています",
            "GPT-2 はこの sin と cos を使っていません。位置ごとのベクトルを自分で学習しています。",
            "位置のベクトルは `position_embedding` だけから取ってください。",
        ),
    ),
    Mistake(
        "positions-one-too-high",
        {POSITIONS: 'params["position_embedding"][positions + 1]'},
        near=[r"\+ *1\b|arange\(1|\[1 *:", r"position_embedding"],
        en=(
            "every position is one too high",
            "The very first token of a text stands at position 0, so a token's position is the number of tokens before it.",
            "Count positions from 0.",
        ),
        ja=(
            "位置がすべて 1 つ後ろにずれています",
            "文章の最初のトークンは位置 0 です。つまりトークンの位置は、その前にあるトークンの数と同じです。",
            "位置は 0 から数えてください。",
        ),
    ),
    Mistake(
        "positions-from-ids",
        {POSITIONS: 'params["position_embedding"][token_ids]'},
        near=r"position_embedding",
        en=(
            "the position table is looked up with the token ids",
            "An id says which word it is, not where it stands. The same word then gets the same position everywhere.",
            "Look up the positions by counting along the sequence.",
        ),
        ja=(
            "位置埋め込みの表をトークン ID で引いています",
            "ID が表すのは「どの単語か」であり、「どこにあるか」ではありません。これでは同じ単語がいつも同じ位置になります。",
            "位置は、系列に沿って数えた番号で引いてください。",
        ),
    ),
    Mistake(
        "embedding-scaled",
        {TOKENS: TOKENS + ' * np.sqrt(params["token_embedding"].shape[1])'},
        near=[r"sqrt|\*\* *0?\.5", r"token_embedding"],
        en=(
            "the token embedding is multiplied by √d",
            "The original Transformer does that, but GPT-2 does not, so the tokens drown out the positions.",
            "Add the two embeddings as they are.",
        ),
        ja=(
            "トークン埋め込みに √d が掛けられています",
            "元の Transformer はそうしますが、GPT-2 は掛けません。掛けると、位置の情報がトークンに埋もれてしまいます。",
            "2 つの埋め込みをそのまま足してください。",
        ),
    ),
    Mistake(
        "no-final-norm",
        {FINAL_NORM: "x"},
        near=[r"@.*(\.T|transpose)", r"logits", r"return"],
        en=(
            "the final norm is missing from the logits",
            "Pre-norm layers never normalise the residual path, so it reaches the output matrix at whatever size it has grown to.",
            "Apply `final_norm` once, after the last layer, and compute the logits from its result.",
        ),
        ja=(
            "ロジットの計算から、最後の正規化が抜けています",
            "Pre-LN の層は残差の経路を正規化しないので、大きくなった値がそのまま出力の行列に届きます。",
            "最後の層の後に `final_norm` を 1 回適用し、その結果からロジットを計算してください。",
        ),
    ),
    Mistake(
        "probabilities-for-logits",
        {"return logits,": "return softmax(logits),"},
        near=r"softmax|next_token_probs",
        en=(
            "probabilities are returned in place of logits",
            "`next_token_probs` and `cross_entropy` take the softmax themselves. Taken twice, it makes all tokens almost equally likely.",
            "Return the scores before any softmax.",
        ),
        ja=(
            "ロジットではなく確率を返しています",
            "softmax は `next_token_probs` や `cross_entropy` の中で取ります。2 回取ると、どのトークンもほぼ同じ確率になってしまいます。",
            "softmax を取る前のスコアを返してください。",
        ),
    ),
    Mistake(
        "last-position-only",
        [{"return logits,": "return logits[..., -1, :],"}, {"return logits,": "return logits[..., -1:, :],"}],
        near=[r"\[[^\]]*, *-1 *:? *[,\]]", r"return"],
        en=(
            "only the last position's logits are returned",
            "Writing text needs just that row, but scoring a text needs the prediction made at every position.",
            "Return a row of logits for each token passed in.",
        ),
        ja=(
            "最後の位置のロジットだけを返しています",
            "文章の生成にはその行だけで足りますが、文章を評価するにはすべての位置での予測が必要です。",
            "渡されたトークンごとに 1 行ずつロジットを返してください。",
        ),
    ),
    Mistake(
        "nothing-projected",
        {' @ params["token_embedding"].T': ""},
        near=[r"return", r"final"],
        en=(
            "the hidden vectors are returned in place of logits",
            "They have `d` numbers per token. Logits have one score for each of the `V` words in the vocabulary.",
            "Take the dot product of each vector with every row of the token embedding.",
        ),
        ja=(
            "ロジットではなく、隠れ状態のベクトルを返しています",
            "隠れ状態はトークンごとに `d` 個の数です。ロジットは、語彙の `V` 語それぞれに 1 つずつのスコアです。",
            "各ベクトルと、トークン埋め込みのすべての行との内積を取ってください。",
        ),
    ),
]
