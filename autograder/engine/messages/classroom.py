"""Words of the class's report, which may be shown to the class."""

MESSAGES = {
    "class.title": ("Class report on {assignment}", "{assignment} のクラスレポート"),
    "class.graded": ("Graded", "採点済み"),
    "class.unmarked": ("Awaiting a mark", "手動採点待ち"),
    "class.unreadable": ("Unreadable", "読み込み不可"),
    "class.ungraded": ("Not graded yet", "未採点"),
    "class.missing": ("Nothing handed in", "未提出"),
    "class.passed": ("Passed", "合格"),
    "class.failed": ("Wrong", "誤答"),
    "class.not_attempted": ("Blank", "未着手"),
    "class.scores": ("Scores", "得点の分布"),
    "class.average": (
        "Mean {mean} and median {median}, out of {maximum}.",
        "{maximum} 点満点で、平均 {mean} 点、中央値 {median} 点です。",
    ),
    "class.bins": (
        "Each bar counts the students from that share of the maximum up to the next.",
        "各棒は、得点率がその値から次の値までの人数です。",
    ),
    "class.rates": ("Pass rate of each exercise", "課題ごとの合格率"),
    "class.mistakes": ("What to teach again", "もう一度説明したいところ"),
    "class.count": ("{count} of {total}", "{total} 人中 {count} 人"),
    "class.reports": ("Their reports", "該当する学生のレポート"),
    "class.more": ("{count} rarer ones are not shown.", "このほか、人数の少ないものが {count} 件あります。"),
    "class.unnamed": ("Wrong answers without a name", "原因を特定できなかった誤答"),
    "class.unnamed-why": (
        "Answers that give equal outputs are grouped. A large group is a candidate for the exercise's catalogue.",
        "出力が同じ解答をまとめています。人数の多いものは、既知のミスとして登録する候補です。",
    ),
    "class.person": ("Submissions that need a person", "確認が必要な提出物"),
    "class.none": ("None.", "ありません。"),
    "person.unreadable": ("Unreadable, so it has no grade.", "読み込めないため、成績がありません。"),
    "person.ungraded": (
        "Not graded since it, or the points, changed.",
        "提出物または配点が変わった後、採点されていません。",
    ),
    "person.unmarked": (
        "A written answer awaits its mark in formgrader.",
        "記述問題が formgrader での採点を待っています。",
    ),
    "person.note": ("{note}", "{note}"),
    "person.resubmitted": (
        "Handed in again after it was marked by hand. Confirm the mark in formgrader.",
        "手動で採点した後に再提出されました。formgrader で点数を確認してください。",
    ),
    "person.bad-timestamp": (
        "Its timestamp.txt is not a time such as 2027-04-21 10:30 +09:00, so it was not used for a late penalty.",
        "timestamp.txt を日時(例: 2027-04-21 10:30 +09:00)として読めないため、遅延の減点には使っていません。",
    ),
    "person.above-maximum": (
        "The manual mark for {names} is above its points. Confirm it in formgrader.",
        "{names} の手動の点数が配点を超えています。formgrader で確認してください。",
    ),
    "person.odd-id": (
        "Formgrader cannot show this id safely. To mark the work there, rename its folder in submitted/.",
        "この ID は formgrader で安全に表示できません。手動で採点するには、submitted/ のフォルダ名を変えてください。",
    ),
    "person.marked-late": (
        "The LMS marked it late without a time. For the exact penalty, write one such as 2027-04-21 10:30 +09:00 into its timestamp.txt.",
        "LMS で遅延とされていますが、時刻が分かりません。timestamp.txt に日時(例: 2027-04-21 10:30 +09:00)を書くと、正確な減点になります。",
    ),
}
