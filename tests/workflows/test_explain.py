import itertools
import json

import polars as pl
import pytest
from typer.testing import CliRunner

import riskpilot
from riskpilot import InputError
from riskpilot.cli.app import app
from riskpilot.scoring.explained import Explanation
from tests.borrowers import LEARNERS, book, trained, under

UPDATES = {"instalment": "AMT_CREDIT / term"}
AMOUNTS, TERMS = range(1_000, 30_001, 1_000), (12, 24, 36)
POLICY = {
    "approve": {"approval_rate": 0.6},
    "rules": [
        {"reason": "Instalment too large", "decline_if": "instalment > 1500"},
        {"reason": "No loans of this size", "decline_if": "AMT_CREDIT BETWEEN 9000 AND 14000"},
    ],
    "money": {"amount": "AMT_CREDIT", "lgd": 0.5, "exposure": 1},
    "adjustable": {
        "AMT_CREDIT": {"min": 1_000, "max": 30_000, "step": 1_000, "updates": UPDATES},
        "term": {"values": TERMS, "updates": UPDATES},
    },
}


def by_brute_force(model, application, payments):
    """The smallest approved change, from scoring raw tables that hold every combination."""
    amount, term = application["AMT_CREDIT"][0], application["term"][0]
    grid = pl.DataFrame(
        list(itertools.product({*AMOUNTS, amount}, TERMS)),
        {"AMT_CREDIT": pl.Float64, "term": pl.Float64},
        orient="row",
    ).with_row_index("loan")
    changed = grid.join(application.drop(grid.columns), how="cross")
    changed = changed.with_columns(instalment=pl.col("AMT_CREDIT") / pl.col("term"))
    history = grid.select("loan").join(payments.filter(loan=application["loan"][0]).drop("loan"), how="cross")
    scores = model.score(changed, {"payments": history}, keep=["AMT_CREDIT", "term"])
    size = (pl.col("AMT_CREDIT") - amount).abs() / 29_000 + (pl.col("term") - term).abs() / 24
    return scores.filter(decision="approve").sort(size.round(9), "pd").head(1)


@pytest.mark.parametrize("learner", LEARNERS)
def test_it_agrees_with_score_and_finds_the_smallest_change(learner):
    model = under(POLICY, learner)
    applications, tables = book()[0].head(14), book()[1]
    scores, kinds = model.score(applications, tables, money=True), set()
    for place, scored in enumerate(scores.rows(named=True)):
        found = riskpilot.explain(model, applications, tables, id=scored["loan"])
        assert (found.row, found.pd, found.decision) == (place + 1, scored["pd"], scored["decision"])
        assert found.reasons == tuple(filter(None, (scored[f"reason_{n}"] for n in range(1, 5))))
        assert found.money == {"expected_loss": scored["expected_loss"]}
        assert found.baseline + sum(each.log_odds for each in found.contributions) == pytest.approx(
            found.log_odds, abs=1e-9
        )
        assert (found.rules[0].outcome == "fired") == (applications["instalment"][place] > 1500)
        if found.decision == "approve":
            assert found.counterfactual is None
            continue
        best, change = by_brute_force(model, applications[place], tables["payments"]), found.counterfactual
        kinds.add(best.height)
        if best.is_empty():
            assert change.changes == ()
            assert change.statement.startswith("No allowed change to AMT_CREDIT or term would be approved")
        else:
            assert change.pd == pytest.approx(best["pd"][0], abs=1e-12)
            new = applications.row(place, named=True) | {each.column: each.new for each in change.changes}
            assert (new["AMT_CREDIT"], new["term"]) == best.select("AMT_CREDIT", "term").row(0)
    assert 1 in kinds


def test_a_category_can_be_adjusted_and_a_knock_out_may_leave_no_way():
    applications, tables = book()
    policy = {"approve": {"pd": 0.999}, "adjustable": {"purpose": {"values": ["car", "home"]}}}
    row = applications["purpose"].index_of("home") + 1
    for condition, statement in (
        ("purpose = 'home'", "It would be approved with purpose car in place of home."),
        ("term > 0", "No allowed change to purpose would be approved (1 combination tried)."),
    ):
        model = under(policy | {"rules": [{"reason": "No", "decline_if": condition}]})
        assert riskpilot.explain(model, applications, tables, row=row).counterfactual.statement == statement


@pytest.mark.parametrize(
    ("adjustable", "message"),
    [
        ({"AMT_CRDIT": {"values": [1]}}, 'Did you mean "AMT_CREDIT"'),
        ({"load": {"values": [1]}}, '"load" is not a column of the applications\' file'),
        ({"bad": {"values": [0]}}, 'no decision may depend on "bad"'),
        ({"term": {"values": ["long"]}}, '"long" is not a quantity'),
        ({"NumLatePayments": {"values": [98]}}, "is not a quantity"),
        ({"has_phone": {"values": [1]}}, "only a number or a category"),
        ({"purpose": {"values": ["cars"]}}, 'no training row has the text "cars". Did you mean "car"'),
        ({"term": {"values": [1], "updates": {"instalment": "purpose"}}}, "another kind of value"),
        ({"term": {"values": [1], "updates": {"term": "2"}}}, '"term" is adjustable itself'),
        ({name: {"min": 0, "max": 999, "step": 1} for name in ("term", "income")}, "1,000,000 combinations"),
    ],
)
def test_what_cannot_be_adjusted_is_refused(adjustable, message):
    with pytest.raises(InputError, match=message):
        under({"adjustable": adjustable})


@pytest.mark.parametrize(
    ("naming", "message"),
    [
        ({}, "has 2,500 applications. Name one with  --id ID  or  --row N"),
        ({"id": 7}, 'no application has the id "7"'),
        ({"id": ""}, 'no application has the id ""'),
        ({"row": 0}, "there is no row 0"),
        ({"row": 2_501}, "there is no row 2501"),
        ({"row": 1, "id": 1_000}, "not both"),
    ],
)
def test_an_application_must_be_named(naming, message):
    with pytest.raises(InputError, match=message):
        riskpilot.explain(trained("scorecard")[1], *book(), **naming)


def test_the_command(tmp_path):
    run = tmp_path / "run"
    (tmp_path / "policy.yaml").write_text(json.dumps(POLICY))
    riskpilot.apply_policy(trained("scorecard")[0], tmp_path / "policy.yaml", out=run)
    applications, tables = book()
    applications.write_csv(tmp_path / "new.csv")
    tables["payments"].write_csv(tmp_path / "payments.csv")
    command = [
        "explain",
        str(run),
        str(tmp_path / "new.csv"),
        "--table",
        f"payments={tmp_path / 'payments.csv'}",
    ]
    row = applications["AMT_CREDIT"].index_of(9_000.0) + 1
    printed = CliRunner().invoke(app, [*command, "--id", str(999 + row)]).stdout
    for part in (
        f"Application {999 + row}: decline",
        "1. No loans of this size",
        "Baseline",
        "Expected loss",
        "be approved",
    ):
        assert part in printed
    as_json = json.loads(CliRunner().invoke(app, [*command, "--row", str(row), "--json"]).stdout)
    assert Explanation.model_validate(as_json) == riskpilot.explain(
        run, applications[row - 1], tables
    ).model_copy(update={"row": row})


def test_a_model_that_uses_no_feature_is_all_baseline(tmp_path):
    noise = pl.DataFrame({"noise": [0.0, 0.0, 1.0, 1.0] * 150, "bad": [0, 1] * 300})
    results = riskpilot.train(noise, target="bad", models=["scorecard"], out=tmp_path / "run")
    found = riskpilot.explain(tmp_path / "run", noise, row=3)
    assert (found.id, found.contributions, found.log_odds) == (None, (), found.baseline)
    assert results.decisions.explanations.importance == ()
    with pytest.raises(InputError, match=r"knows of no id column here. Name the application with  --row N"):
        riskpilot.explain(tmp_path / "run", noise, id=3)
