import polars as pl
import pytest

import riskpilot

CARD = """
id: loan
scale: {base_score: 600, base_odds: 50, points_to_double: 20}
base_points: 540
derive:
  burden: debt / income
  abroad: country <> 'NO'
grades: {scale: {good: 0.03, poor: 1}}
characteristics:
  age:
    bins:
      - {at_least: 40, points: 30}
      - {below: 25, points: 0}
      - {at_least: 25, below: 40, points: 10}
    special: {999: -7}
    missing: 5
  burden:
    bins: [{below: 0.3, points: 20}, {at_least: 0.3, points: -20}]
    missing: -10
  region:
    categories: {1: 10, 2: 0}
    unseen: -3
    missing: -4
  abroad:
    categories: {true: -20, false: 0}
    unseen: 0
    missing: -1
"""
APPLICATIONS = pl.DataFrame(
    {
        "loan": ["a", "b", "c", "d"],
        "age": [40, 25, 999, None],
        "debt": [29, 30, 5, 0],
        "income": [100, 100, 0, 100],
        "region": [1, 2, 7, None],
        "country": ["NO", "SE", "NO", None],
    }
)


def load(folder, text=CARD):
    (folder / "card.yaml").write_text(text)
    return riskpilot.load(folder / "card.yaml")


def test_scores_are_the_sums_of_the_written_points(tmp_path):
    model = load(tmp_path)
    APPLICATIONS.write_csv(tmp_path / "new.csv")
    scores = model.score(tmp_path / "new.csv")
    assert scores["loan", "score", "grade"].rows() == [
        ("a", 600, "good"), ("b", 510, "poor"), ("c", 520, "poor"), ("d", 560, "poor"),
    ]  # fmt: skip
    assert scores["pd"].to_list() == pytest.approx(
        [1 / (1 + 50 * 2**k) for k in (0, -4.5, -4, -2)], abs=1e-12
    )
    assert scores.equals(model.score(APPLICATIONS.to_pandas()))
    assert scores.equals(pl.concat(model.score(APPLICATIONS[row]) for row in range(4)))


def test_fractional_points_dates_and_default_grades(tmp_path):
    text = """
scale: {base_score: 0, base_odds: 1, points_to_double: 1}
derive: {tenure: applied - opened}
types: {applied: date, opened: date}
characteristics:
  tenure: {bins: [{below: 30, points: 0.5}, {at_least: 30, points: 8}], missing: 0}
"""
    frame = pl.DataFrame({"applied": ["2024-01-30", "2024-01-31"], "opened": ["2024-01-01"] * 2})
    scores = load(tmp_path, text).score(frame)
    assert scores["score"].to_list() == pytest.approx([0.5, 8])
    assert scores["grade"].to_list() == ["H", "A"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("at_least: 40,", "at_least: 41,", "characteristics.age: no bin holds values from 40 to below 41"),
        ("at_least: 40,", "at_least: 35,", "two bins hold values from 35 to below 40"),
        ("{below: 25,", "{at_least: 18, below: 25,", "no bin holds values below 18"),
        ("at_least: 40,", "at_least: 40, below: 99,", "no bin holds values from 99"),
        ("at_least: 25, below: 40", "at_least: 25, below: 25", "is empty"),
        ("{below: 25, points: 0}", "{below: 25}", "age.bins, item 2, points: this key is required"),
        ("    missing: 5\n", "", "age: state the points for a missing value"),
        ("    unseen: -3\n", "", "region: state the points for a category that is not listed"),
        ("{1: 10, 2: 0}", "{1: 10, 1: 0}", '"1" is given twice'),
        ("{1: 10, 2: 0}", "{1: 10, 2: }", "region.categories.2: Input should be a valid number"),
        ("{1: 10, 2: 0}", "{1: 10, NA: 0}", 'region: the category "NA" is read as a missing value'),
        ("special: {999: -7}", "unseen: 0", "special goes with bins, and unseen with categories"),
        ("base_odds: 50, ", "", "scale needs base_odds"),
        ("{scale: {good: 0.03, poor: 1}}", "{most: 5}", "grades cannot be fitted"),
        ("country <> 'NO'", "debt + 1", "abroad: categories need text or a condition"),
        ("debt / income", "LENGTH(note)", "under  types:"),
        ("id: loan", "types: {dept: number}", 'nothing reads "dept". Did you mean "debt"'),
        ("characteristics:", "scorecard:", "is no hand-written scorecard"),
    ],
)
def test_a_card_that_leaves_doubt_is_refused(tmp_path, old, new, message):
    assert old in CARD
    with pytest.raises(riskpilot.InputError, match=message):
        load(tmp_path, CARD.replace(old, new))


def test_a_missing_column_is_an_error(tmp_path):
    with pytest.raises(riskpilot.InputError, match='no column "income", which the model needs'):
        load(tmp_path).score(APPLICATIONS.drop("income"))
