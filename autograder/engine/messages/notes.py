"""What was mended in a submission, and why one could not be read."""

MESSAGES = {
    "note.renamed": ("The notebook was named '{name}'.", "ノートブックのファイル名が「{name}」になっていました。"),
    "note.several": (
        "There were {count} notebooks. '{name}' was graded.",
        "ノートブックが {count} 個ありました。「{name}」を採点しました。",
    ),
    "note.skipped-file": (
        "'{name}' could not be read, and may be a later version.",
        "「{name}」は読み込めませんでした。こちらが新しい版かもしれません。",
    ),
    "note.encoding": (
        "The file was not plain UTF-8. It was read as {encoding}.",
        "ファイルが通常の UTF-8 ではなかったため、{encoding} として読み込みました。",
    ),
    "note.kernel": (
        "The notebook asked for the kernel '{kernel}'. It was graded with the course's Python.",
        "カーネル「{kernel}」が指定されていましたが、講座の Python で採点しました。",
    ),
    "note.cell-type": (
        "The answer cell of `{name}` had become a text cell. It was read as code.",
        "`{name}` の解答セルがテキストのセルになっていたため、コードとして読み込みました。",
    ),
    "note.split": (
        "A function was split over two cells. They were joined.",
        "1 つの関数が 2 つのセルに分かれていたため、つなげて採点しました。",
    ),
    "note.no-metadata": (
        "The cells had lost their nbgrader metadata. The answers were found by their names.",
        "セルの nbgrader メタデータが失われていたため、関数名で解答を探しました。",
    ),
    "note.other-cell": (
        "Found outside the answer cell, and graded there: {names}.",
        "{names} は解答セルの外にありましたが、そのまま採点しました。",
    ),
    "note.duplicated": ("These cells were duplicated: {names}.", "次のセルが複製されていました: {names}。"),
    "note.defined-twice": (
        "Defined more than once, so the last definition was graded: {names}.",
        "{names} は複数回定義されていたため、最後の定義を採点しました。",
    ),
    "note.reordered": (
        "The answer cells were in another order. That changes no grade.",
        "解答セルの順序が変わっていました。採点には影響しません。",
    ),
    "note.magics": (
        "Magics and shell lines (`%`, `!`) were left out.",
        "マジックコマンドとシェルコマンド(`%`、`!`)は実行せずに採点しました。",
    ),
    "note.syntax": (
        "A cell has a syntax error. The code around it was still graded.",
        "構文エラーのあるセルがありました。その部分以外のコードは採点しました。",
    ),
    "note.newer-python": (
        "The error is in an f-string, which a newer Python than the grader's may accept.",
        "エラーは f 文字列の中にあり、採点環境より新しい Python では動く書き方かもしれません。",
    ),
    "note.restored": (
        "These cells were missing and were put back: {names}.",
        "次のセルがなかったため、元に戻しました: {names}。",
    ),
    "note.foreign": (
        "These cells are not part of this assignment and were not graded: {names}.",
        "次のセルはこの課題のものではないため、採点していません: {names}。",
    ),
    "note.written-lost": (
        "The written answer `{name}` could not be found. Any text of yours is shown to the instructor.",
        "記述問題 `{name}` の解答が見つかりませんでした。書き加えられた文章は、教員が確認できるようにしてあります。",
    ),
    "unreadable.no-notebook": (
        "There is no notebook (.ipynb) in the submission. Hand in the notebook file itself.",
        "提出物にノートブック(.ipynb)がありません。ノートブックのファイルそのものを提出してください。",
    ),
    "unreadable.other-assignment": (
        "The notebook has none of this assignment's exercises. Check that it is the right file, and hand it in again.",
        "このノートブックには、この課題の問題が 1 つもありません。ファイルを確かめて、提出し直してください。",
    ),
    "unreadable.cannot-open": (
        "The file cannot be opened ({reason}). Check its name and permissions.",
        "ファイルを開けません({reason})。ファイル名とアクセス権を確かめてください。",
    ),
    "unreadable.empty": (
        "The file is empty. Save the notebook and hand it in again.",
        "ファイルが空です。ノートブックを保存して、提出し直してください。",
    ),
    "unreadable.not-a-notebook": (
        "The file is not a Jupyter notebook; it may be a web page, a PDF or a script under that name. Download the notebook as .ipynb and hand that in.",
        "このファイルは Jupyter のノートブックではありません。ウェブページ、PDF、スクリプトなどの可能性があります。.ipynb 形式でダウンロードして提出してください。",
    ),
    "unreadable.broken-json": (
        "The file is cut off or damaged at its line {line}. Save the notebook again in Jupyter and hand it in again.",
        "ファイルの {line} 行目が途切れているか、壊れています。Jupyter で保存し直して、もう一度提出してください。",
    ),
    "unreadable.too-deep": (
        "The file is nested far more deeply than a notebook. Save it again in Jupyter and hand it in again.",
        "ファイルの入れ子が、ノートブックとしては深すぎます。Jupyter で保存し直して、もう一度提出してください。",
    ),
    "unreadable.too-many-parts": (
        "The file holds millions of pieces of data. Clear the outputs, save, and hand it in again.",
        "ファイルに含まれるデータの数が多すぎます。出力を消去して保存し、提出し直してください。",
    ),
    "unreadable.too-large": (
        "The file is larger than {limit} MB. Clear the outputs, save, and hand it in again.",
        "ファイルが {limit} MB を超えています。出力を消去して保存し、提出し直してください。",
    ),
    "unreadable.too-many-cells": (
        "The notebook has more than {limit} cells. Delete those that you do not need, and hand it in again.",
        "セルの数が {limit} を超えています。不要なセルを削除して、提出し直してください。",
    ),
    "unreadable.too-much-code": (
        "The notebook has more than {lines} lines or {limit} characters of code. Delete pasted data, and hand it in again.",
        "コードが {lines} 行または {limit} 文字を超えています。貼り付けたデータなどを削除して、提出し直してください。",
    ),
    "unreadable.too-many-files": (
        "The submission has more than {limit} files or {notebooks} notebooks. Hand in the notebook alone.",
        "提出物のファイル数が {limit} を、またはノートブックの数が {notebooks} を超えています。ノートブックだけを提出してください。",
    ),
    "unreadable.engine": (
        "The grader failed on this notebook ({reason}). That is no grade: the instructor needs to look at it.",
        "このノートブックの採点中に、採点プログラムでエラーが起きました({reason})。成績は未確定で、教員の確認が必要です。",
    ),
}
