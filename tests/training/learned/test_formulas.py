from dataclasses import replace
from random import Random

import numpy as np
import polars as pl
import pytest
from scipy.special import logit

import riskpilot
from benchmarks.learned_books import formulas as simulated
from riskpilot.data.expressions import parse_expression
from riskpilot.data.learned.formulas import FormulasSpec
from riskpilot.training.budget import Budget
from riskpilot.training.learned import formulas
from riskpilot.training.learned.formulas.evidence import Loans
from riskpilot.training.learned.formulas.formula import Formula, column, joined
from tests.training.learned import harness

QUICK = {
    "most": 1,
    "population": 40,
    "generations": 3,
    "columns": ["savings", "deposit", "rent", "instalment"],
}
OPERATIONS = ("add", "sub", "mul", "div", "least", "greatest", "gap")


def quick(book):
    return replace(book, spec=book.spec | {"learned": {"found": {"method": "formulas", **QUICK}}})


def fit(ground, seconds=np.inf):
    return formulas.fit("found", FormulasSpec(**QUICK), ground, Budget(0, seconds), lambda share: None)


def test_finds_the_true_formula_and_recovers_most_of_the_gap():
    (tried,) = harness.check_recovers(simulated.book(3000)).results.tried
    assert tried.expressions == {"found_1": '("savings" + "deposit") / NULLIF("rent" + "instalment", 0)'}
    assert tried.features == {"found_1": "(savings plus deposit) relative to (rent plus instalment)"}


def test_is_dropped_without_its_signal():
    harness.check_dropped(simulated.book(2000, signal=False))


def test_is_not_fooled():
    harness.check_not_fooled(simulated.book(600))


def test_keeps_the_promises_and_can_be_pasted_into_a_spec(tmp_path):
    book = quick(simulated.book(2000))
    run = harness.Run(book, tmp_path)
    harness.check_promises(run)
    (tried,) = run.results.learned.tried
    pasted = {"applications": book.spec["applications"] | {"derive": tried.expressions}}
    by_hand = riskpilot.build_features(pasted, tables=book.tables)
    assert by_hand["found_1"].equals(run.model.build(run.applications)[1].columns["found_1"])


def test_a_trees_values_are_those_of_its_text_to_the_last_bit():
    random, numbers = Random(0), np.random.default_rng(0)
    columns = numbers.choice([0, 1, -1, np.nan, 1e200, 1e-200, *numbers.normal(size=12)], size=(3, 200))
    series = {name: pl.Series(each, nan_to_null=True) for name, each in zip("abc", columns, strict=True)}

    def drawn(depth):
        if depth and (depth == 3 or random.random() < 0.7):
            return joined(random.choice(OPERATIONS), drawn(depth - 1), drawn(depth - 1))
        return random.choice([*map(column, range(3)), Formula("constant", number=12)])

    for formula in (drawn(3) for _ in range(150)):
        written, _ = parse_expression(formula.text("abc"), "test").evaluate(series, 200, {})
        np.testing.assert_array_equal(formula.values(columns), written.to_numpy(), formula.text("abc"))


def test_equal_formulas_have_one_form():
    a, b, c = map(column, range(3))
    assert joined("div", a, joined("div", b, c)).text("abc") == "(a * c) / NULLIF(b, 0)"
    assert joined("sub", joined("sub", a, c), b).text("abc") == "a - (b + c)"
    assert joined("mul", c, joined("gap", b, a)).words("abc") == "c times (the gap between a and b)"


@pytest.mark.parametrize(("everywhere", "passes"), [(True, True), (False, False)])
def test_a_pattern_in_the_searched_rows_alone_fails_its_check(everywhere, passes):
    random = np.random.default_rng(0)
    columns, searched = random.normal(size=(2, 3000)), np.arange(3000) % 3 > 0
    pds = np.where(searched | everywhere, np.where(columns[0] * columns[1] > 0, 0.4, 0.1), 0.25)
    loans = Loans(columns, random.random(3000) < pds, np.full(3000, logit(0.25)), np.arange(3000), searched)
    product, total = (joined(operation, column(0), column(1)) for operation in ("mul", "sub"))
    found, other = loans.gains([product, joined("div", total, total)])
    assert found > 100 > 1 > other
    assert (loans.checked(loans.with_formula(product)) > 2.33) == passes


@pytest.fixture(scope="module")
def ground():
    book = simulated.book(2000)
    applications = book.tables["applications"]
    coded = pl.when(pl.col("id") % 20 == 0).then(-1).otherwise("rent").alias("rent")
    own = book.spec["applications"] | {"protected": ["mileage"], "special": {"rent": [-1]}}
    return harness.ground_of({"applications": own}, {"applications": applications.with_columns(coded)})


def test_a_folds_labels_have_no_say_in_the_formulas_that_score_it(ground, monkeypatch):
    seen = []

    def search(loans, strengths, *_):
        seen.insert(0, (loans.outcomes.tolist(), loans.log_odds.tolist(), loans.searched.tolist(), strengths))
        return [joined("div", column(2), Formula("constant", number=len(seen)))], 1

    monkeypatch.setattr(formulas, "search", search)
    rows, found = ground.rows, fit(ground)
    fit(replace(ground, rows=replace(rows, outcomes=rows.outcomes ^ (rows.folds == 0))))
    assert [seen[place] == seen[place + 4] for place in range(4)] == [True, False, False, False]
    assert [[found.derive[name] for name in own] for own in found.usable] == [
        [f'NULLIF("rent", -1.0) / NULLIF({number}, 0)'] for number in (4, 3, 2, 1)
    ]


def test_it_is_proposed_and_says_when_the_time_ran_out(ground):
    assert formulas.propose(ground) == {"formula": FormulasSpec()}
    found = fit(ground, seconds=0)
    assert "The time ran out" in (getattr(found, "summary", None) or found.reason)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (["savnigs", "rent"], 'No feature matches "savnigs". Did you mean "savings"?'),
        (["mileage", "rent"], '"mileage" is no feature. It is protected.'),
        (["rent"], "A formula needs two numbers"),
    ],
)
def test_unsuitable_columns_are_named(ground, columns, message):
    assert message in formulas.objection(FormulasSpec(columns=columns), ground).reason


def test_a_book_with_few_defaults_is_unsuitable(ground):
    few = replace(ground, rows=replace(ground.rows, outcomes=np.arange(len(ground.rows.outcomes)) < 39))
    assert formulas.propose(few).reason.endswith("find a formula and check it, and one side has 39.")
