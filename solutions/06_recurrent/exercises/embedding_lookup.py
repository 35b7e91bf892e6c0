from collections.abc import Iterator

import torch
import word_vectors

from autograder.exercise import Case, Draw, Exercise, Group, Mistake, Text


def oracle(token_ids: torch.Tensor, table: torch.Tensor) -> torch.Tensor:
    return word_vectors.look_up(token_ids, table)


def cases(draw: Draw) -> Iterator[Group]:
    def case(vocab_size: int, d: int, *shape: int) -> Case:
        return Case(word_vectors.token_ids(draw, vocab_size, *shape), draw.normal(vocab_size, d))

    outer, batch = draw.sizes(2)
    length, vocab_size, d = draw.sizes(3, low=5)
    yield Group.random(
        case(3, 3, 3),
        case(vocab_size, d, length),
        case(vocab_size, d, batch, length),
        case(3, 3, 3, 3),
        case(vocab_size, d, outer, batch, length),
    )
    yield Group(
        Text("Words that do not occur", "現れない単語"),
        Case(word_vectors.token_ids(draw, vocab_size - 2, length), draw.normal(vocab_size, d)),
    )
    yield Group(
        Text("A single token", "トークンが 1 つだけ"),
        Case(draw.rng.integers(1, vocab_size, 1), draw.normal(vocab_size, d)),
        Case(draw.rng.integers(1, vocab_size, (batch, 1)), draw.normal(vocab_size, d)),
    )


ROWS = "table[token_ids]"
NEAR_ROWS = (r"table\S*\[|take|@|dot|matmul|einsum", r"return")

exercise = Exercise(
    cases,
    oracle,
    hints=[
        Text(
            "Multiply the one-hot vector of id 2 by a small table on paper. What is left of the table?",
            "ID 2 の one-hot ベクトルに小さな表を掛ける計算を、紙の上でしてみましょう。表のどの部分が残りますか。",
        ),
        Text(
            "Each id names one row. You need neither a product nor a loop.",
            "1 つの ID が 1 つの行を指します。行列積もループも要りません。",
        ),
        Text(
            "An int array can be an index. NumPy then puts the row that each entry names in that entry's place, whatever the array's shape.",
            "整数の配列は添字として使えます。配列がどんな形状でも、各要素がその番号の行に置き換わります。",
        ),
    ],
    mistakes=[
        Mistake(
            "ids-from-one",
            {ROWS: "table[token_ids - 1]"},
            near=(r"-\s*1\s*\]", *NEAR_ROWS),
            en=(
                "each token gets the row before its own",
                "Ids count from 0. Id 0 becomes index −1, which NumPy silently reads as the last row.",
                "Use the id itself as the row number.",
            ),
            ja=(
                "各トークンが 1 つ前の行を受け取っています",
                "ID は 0 から数えます。ID 0 は添字 −1 になり、NumPy はエラーを出さずに最後の行を返します。",
                "ID をそのまま行の番号として使ってください。",
            ),
        ),
        Mistake(
            "columns-for-rows",
            [{ROWS: "table.T[token_ids]"}, {ROWS: "table[:, token_ids]"}],
            near=(r"\.T\b|transpose|\[\s*(:|\.\.\.)\s*,", *NEAR_ROWS),
            en=(
                "the ids pick columns of the table",
                "A word's vector is a row. A column holds one feature of all the words, and on a square table taking it raises no error.",
                "Let the ids index the first axis of the table.",
            ),
            ja=(
                "ID で表の列を取り出しています",
                "単語のベクトルは行です。列は全単語の 1 つの特徴量を並べたもので、正方形の表では列を取り出してもエラーになりません。",
                "ID は表の最初の軸の添字にしてください。",
            ),
        ),
        Mistake(
            "table-flattened",
            {ROWS: "np.take(table, token_ids)"},
            near=(r"take|flat|ravel", *NEAR_ROWS),
            en=(
                "each token gets one number of the flattened table, not a row",
                "Unless it is told an axis, `np.take` reads the table as one long list of numbers.",
                "Pick along the first axis.",
            ),
            ja=(
                "各トークンが、行ではなく、1 次元に並べた表の数を 1 つ受け取っています",
                "`np.take` は、軸を指定しないと表を 1 本の長い配列として読みます。",
                "最初の軸に沿って取り出してください。",
            ),
        ),
        Mistake(
            "position-for-id",
            {ROWS: "table[np.zeros_like(token_ids) + np.arange(token_ids.shape[-1])]"},
            near=NEAR_ROWS,
            en=(
                "the rows are chosen by position in the sequence, not by id",
                "Every sentence of this length would get the same vectors, whatever its words.",
                "Index the table with the id that stands at each position.",
            ),
            ja=(
                "ID ではなく、系列の中の位置で行を選んでいます",
                "これでは、どんな単語が並んでいても、同じ長さの文はすべて同じベクトルになります。",
                "各位置にある ID を表の添字にしてください。",
            ),
        ),
        Mistake(
            "tokens-pooled",
            [{ROWS: ROWS + ".sum(axis=-2)"}, {ROWS: ROWS + ".mean(axis=-2)"}],
            near=(r"sum|mean|average|\+=", *NEAR_ROWS),
            en=(
                "the vectors of a sequence have been pooled into one",
                "A sum or a mean forgets the order of the words, which the RNN needs.",
                "Return one vector for each token.",
            ),
            ja=(
                "系列のベクトルが 1 本にまとめられています",
                "合計や平均を取ると、RNN に必要な語順が失われます。",
                "トークンごとに 1 本のベクトルを返してください。",
            ),
        ),
        Mistake(
            "batch-flattened",
            {ROWS: "table[token_ids.ravel()]"},
            near=r"return",
            en=(
                "the batch axes and the time axis have been merged",
                "The rows are right, but they form one long list, so it is no longer clear where each sequence ends.",
                "Give the result the shape of `token_ids`, followed by the table's width.",
            ),
            ja=(
                "バッチ軸と時間の軸が 1 つにまとまっています",
                "取り出した行は正しいのですが、1 列に並んでいるため、系列の切れ目が分からなくなっています。",
                "結果の形状を、`token_ids` の形状の後ろに表の幅を付けたものにしてください。",
            ),
        ),
        Mistake(
            "scaled",
            [{ROWS: ROWS + " * np.sqrt(table.shape[-1])"}, {ROWS: ROWS + " / np.sqrt(table.shape[-1])"}],
            near=(r"sqrt|\*\*", r"return"),
            en=(
                "the rows have been scaled by √d",
                "Some models scale their embeddings afterwards, but that is no part of the look-up.",
                "Return the rows as they stand in the table.",
            ),
            ja=(
                "行が √d でスケーリングされています",
                "埋め込みを後からスケーリングするモデルもありますが、それは表を引く操作には含まれません。",
                "表の行をそのまま返してください。",
            ),
        ),
        Mistake(
            "zero-as-padding",
            {ROWS: ROWS + " * (token_ids != 0)[..., None]"},
            near=(r"[=!]=\s*0|>\s*0|\bif\b", *NEAR_ROWS),
            en=(
                "id 0 gets a vector of zeros",
                "Some programs keep id 0 for padding. Here it is an ordinary word, and its meaning is lost.",
                "Look up id 0 like any other.",
            ),
            ja=(
                "ID 0 がゼロベクトルになっています",
                "ID 0 をパディング用にするプログラムもありますが、ここでは普通の単語です。その意味が失われてしまいます。",
                "ID 0 もほかの ID と同じように表から引いてください。",
            ),
        ),
    ],
)
