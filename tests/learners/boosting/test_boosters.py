"""Every booster against its own library, and bagging, constraints and usable features for every learner."""

import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from pydantic import ValidationError
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from riskpilot import learners
from riskpilot.data.errors import InputError
from riskpilot.data.learners_spec import BOOSTER_SETTINGS, LearnersSpec
from riskpilot.data.scorecard_spec import ScorecardSpec
from riskpilot.features.catalogue import Feature
from riskpilot.learners.boosting.growth import columns_for, grow
from riskpilot.learners.boosting.nodes import forest_of
from riskpilot.learners.boosting.settings import settle
from riskpilot.learners.monotone import check_monotone, directions
from riskpilot.scoring.terms import Forest, PointsTable, term_to_data
from riskpilot.training.folds import assign_folds

every_booster = pytest.mark.parametrize("name", BOOSTER_SETTINGS)
every_learner = pytest.mark.parametrize("name", learners.ALL_LEARNERS)
every_library = pytest.mark.parametrize("name", ["lightgbm", "xgboost", "catboost"])
FEW = {"rounds": 30, "learning_rate": 0.2}


def simulated(count=1500, seed=0, **options):
    """`close` has values that float32 cannot tell apart, `huge` some that it cannot hold."""
    random = np.random.default_rng(seed)
    close, huge, valley = random.normal(size=(3, count))
    late, job = random.choice([0, 1, 2, 96, np.nan], count), random.choice(["clerk", "miner", "nurse"], count)
    log_odds = -3 + close - huge / 2 + np.abs(valley) + (job == "miner") + 1.5 * np.isnan(late) - (late == 96)
    columns = {"close": 1 + close * 1e-12, "huge": huge * 1e300, "valley": valley, "late": late, "job": job}
    features = tuple(
        Feature(name=name, kind="category" if name == "job" else "number", description="", source="",
                special=(96,) if name == "late" else ())
        for name in columns
    )  # fmt: skip
    outcomes = random.logistic(size=count) < log_odds
    folds = assign_folds(outcomes, None, count=3, seed=0)
    return learners.TrainingRows(
        pl.DataFrame(columns, nan_to_null=True), features, outcomes, folds, None, **options
    )


def fit(name, rows, **settings):
    given = FEW | settings if name in BOOSTER_SETTINGS else None
    return learners.fit(name, rows, seed=0, advance=lambda share: None, settings=given)


def fold_forests(name, rows, fits, **settings):
    growth = grow(name, rows, fits, settle(name, rows, FEW | settings), seed=0, watch=lambda *_: False)
    return growth, [[forest_of(*member.model()) for member in bag] for bag in growth.bags]


def on_and_beside_every_cut(rows, coded, count=4000):
    random, frame = np.random.default_rng(1), rows.frame.sample(count, with_replacement=True, seed=0)
    for each in (each for each in coded if each.column.kind == "quantity"):
        cuts = each.thresholds
        values = [*cuts, *np.nextafter(cuts, np.inf), *np.nextafter(cuts, -np.inf), 96, 1.7e308, -1.7e308]
        values += [np.nan] * 3 if each.null_like is None else []
        frame = frame.with_columns(
            pl.Series(each.column.feature, random.choice(values, count), nan_to_null=True)
        )
    return frame


def library_log_odds(name, booster, codes):
    if name == "catboost":
        return sum(model.predict(np.nan_to_num(codes, nan=-1), thread_count=1) for model in booster.models)
    if name == "xgboost":
        return booster.model.inplace_predict(codes, predict_type="margin")
    return booster.model.predict(codes, raw_score=True, num_threads=1)


@every_booster
def test_the_term_equals_the_library_on_and_beside_every_cut(name):
    rows = simulated()
    growth, [[forest]] = fold_forests(name, rows, [3], feature_fraction=1)
    coded = columns_for(name, rows, settle(name, rows, None), 0)[-1].coded
    frame = on_and_beside_every_cut(rows, coded)
    values = [each.column.read(frame[each.column.feature]) for each in coded]
    codes = np.column_stack(
        [
            np.where(np.isnan(own), np.nan, (own[:, None] > each.thresholds).sum(axis=1))
            for each, own in zip(coded, values, strict=True)
        ]
    )
    start = np.log(rows.outcomes.sum() / (~rows.outcomes).sum())
    theirs = start + library_log_odds(name, growth.bags[0][0]._booster, codes).astype(float)
    assert set(forest.inputs) == set(rows.frame.columns)
    # XGBoost adds its leaves in float32.
    np.testing.assert_allclose(
        forest.log_odds(frame), theirs, rtol=0, atol=1e-5 if name == "xgboost" else 1e-9
    )

    found = fit(name, rows, feature_fraction=1)
    ours = found.term.log_odds(frame)
    assert isinstance(found.term, PointsTable if name == "additive" else Forest)
    # Six figures of points are rounded to 0.01, and the shift that is shown to 0.0001.
    np.testing.assert_allclose(
        ours - found.settings["log_odds_shift"], theirs, rtol=0, atol=1.1e-3 if found.scorecard else 7e-5
    )
    assert [found.term.log_odds(frame[row])[0] for row in range(100)] == ours[:100].tolist()


@every_booster
def test_out_of_fold_log_odds_are_those_of_the_models_as_cut_back(name):
    rows = simulated(600)
    settings = settle(name, rows, {"learning_rate": 0.5, "patience": 20, "good_share": 0.5})
    growth = grow(name, rows, [1], settings, seed=0, watch=lambda *_: False)
    held = rows.folds == 1
    ours = np.mean(
        [forest_of(*each.model()).log_odds(rows.frame.filter(held)) for each in growth.bags[0]], axis=0
    )
    assert growth.ending == "stopped falling"
    assert growth.rounds > 0
    np.testing.assert_allclose(growth.out_of_fold[held], ours, atol=1e-5)


@every_booster
def test_a_folds_outcomes_do_not_shape_its_model(name):
    rows = simulated(600, learners=LearnersSpec(monotone_from_binning=True))
    outcomes = rows.outcomes.copy()
    outcomes[rows.folds == 0] = outcomes[rows.folds == 0][::-1]
    [[before]], [[after]] = (
        fold_forests(name, each, [0], good_share=0.5, bags=1)[1]
        for each in (rows, replace(rows, outcomes=outcomes))
    )
    np.testing.assert_equal(term_to_data(before), term_to_data(after))


@every_booster
def test_downsampling_leaves_the_pds_at_the_bad_rate_before_any_shift(name):
    rows, fresh = simulated(4000), simulated(4000, seed=1)
    found = fit(name, rows, good_share=0.25)
    assert found.settings["bags"] == 4
    assert abs(found.settings["log_odds_shift"]) < 0.15  # Uncorrected, it would be ln 0.25, or -1.39.
    assert expit(found.out_of_fold).mean() == pytest.approx(rows.outcomes.mean())
    assert expit(found.term.log_odds(fresh.frame)).mean() == pytest.approx(rows.outcomes.mean(), rel=0.05)


def test_the_members_of_a_fit_see_every_default_and_share_out_the_good_loans(monkeypatch):
    from riskpilot.learners.lightgbm import Booster

    rows, seen, construct = simulated(), [], Booster.__init__
    monkeypatch.setattr(
        Booster, "__init__", lambda self, lesson: (seen.append(lesson.learned), construct(self, lesson))[1]
    )
    fold_forests("lightgbm", rows, [1], good_share=0.25)
    times, learned = np.bincount(np.concatenate(seen), minlength=1500), rows.folds != 1
    assert set(times[~learned]) == {0}
    assert set(times[learned & rows.outcomes]) == {4}
    assert times[learned & ~rows.outcomes].min() == 1
    assert (times[learned & ~rows.outcomes] > 1).sum() < 4


@pytest.mark.parametrize("name", ["lightgbm", "additive"])
def test_the_folds_average_ships_as_one_term(name):
    rows = simulated()
    found = fit(name, rows, ship="folds", bags=2)
    each = [
        forest.log_odds(rows.frame) for bag in fold_forests(name, rows, range(3), bags=2)[1] for forest in bag
    ]
    assert len({tuple(own) for own in each}) == 6
    expected = np.mean(each, axis=0) + found.settings["log_odds_shift"]
    np.testing.assert_allclose(
        found.term.log_odds(rows.frame), expected, atol=1.1e-3 if found.scorecard else 1e-4
    )
    again = learners.refit(name, rows, found, seed=0)
    np.testing.assert_allclose(again.term.log_odds(rows.frame), expected, atol=1.1e-3)


@every_learner
def test_each_fit_uses_only_its_own_features(name):
    plain = simulated()
    rows = replace(
        plain,
        frame=plain.frame.with_columns(leak=pl.Series(plain.outcomes * 1.0)),
        features=(*plain.features, Feature(name="leak", kind="number", description="", source="")),
        usable=tuple(map(frozenset, (["leak"], ["close", "late"], [], ["close", "job"]))),
    )
    found = fit(name, rows, ship="folds")
    aucs = [
        roc_auc_score(rows.outcomes[rows.folds == each], found.out_of_fold[rows.folds == each])
        for each in range(3)
    ]
    assert (aucs[0], aucs[2]) == (1, 0.5)
    assert 0.65 < aucs[1] < 0.85
    assert "close" in found.term.inputs
    assert set(found.term.inputs) <= {"close", "job"}
    if name in BOOSTER_SETTINGS:
        assert found.settings["ship"] == "all_rows"
        assert "not their average" in found.convergence
    assert set(learners.refit(name, rows, found, seed=0).term.inputs) <= {"close", "job"}


def steps_along(term, frame, feature):
    grid = pl.DataFrame({feature: frame[feature].sort()[::5]})
    swept = frame.drop(feature).head(40).join(grid, how="cross", maintain_order="left_right")
    return np.diff(term.log_odds(swept).reshape(40, -1))


@every_learner
def test_risk_follows_the_specs_directions_even_against_the_data(name):
    rows = simulated(
        learners=LearnersSpec(monotone={"close": "rising", "huge": "rising", "valley": "falling"})
    )
    term = fit(name, rows).term
    assert steps_along(term, rows.frame, "close").max() > 0
    for feature, sign in (("close", 1), ("huge", 1), ("valley", -1)):
        assert (sign * steps_along(term, rows.frame, feature)).min() >= -1e-12


@every_library
def test_directions_from_the_binning_leave_a_valley_free(name):
    rows = simulated(4000, learners=LearnersSpec(monotone_from_binning=True))
    found = directions(rows)[-1]
    assert (found["close"], found["huge"], "valley" in found) == (1, -1, False)
    term = fit(name, rows).term
    assert steps_along(term, rows.frame, "close").min() >= -1e-12
    assert steps_along(term, rows.frame, "huge").max() <= 1e-12
    valley = steps_along(term, rows.frame, "valley")
    assert valley.min() < 0 < valley.max()


@every_library
def test_a_null_that_training_lacked_scores_as_the_median(name):
    rows = simulated(1501)
    term = fit(name, rows).term
    null, median = (
        rows.frame.with_columns(close=pl.lit(each, pl.Float64))
        for each in (None, rows.frame["close"].median())
    )
    assert np.array_equal(term.log_odds(null), term.log_odds(median))


@pytest.mark.parametrize("constraint", [{"monotone": {"close": "rising"}}, {"monotone_from_binning": True}])
def test_smoothing_is_refused_beside_a_constraint_that_it_would_break(constraint):
    with pytest.raises(ValueError, match="path_smooth lets lightgbm break a monotone constraint"):
        LearnersSpec(settings={"lightgbm": {"path_smooth": 20}}, **constraint)


def test_extra_trees_can_split_off_the_highest_value():
    plain = simulated()
    rows = replace(
        plain, frame=plain.frame.with_columns(valley=np.where(plain.outcomes, 2.0, np.arange(1500) % 2))
    )
    assert roc_auc_score(rows.outcomes, fit("lightgbm_extra_trees", rows).out_of_fold) == 1


CHANGES = {
    "learning_rate": 0.5, "rounds": 5, "max_bin": 4, "lambda_l1": 5, "lambda_l2": 500, "path_smooth": 100,
    "feature_fraction": 0.2, "feature_fraction_bynode": 0.3, "bagging_fraction": 0.3, "num_leaves": 2,
    "max_depth": 1, "min_data_in_leaf": 150, "min_sum_hessian_in_leaf": 25, "extra_trees": True,
    "bags": 2, "good_share": 0.5,
}  # fmt: skip


@every_booster
def test_every_setting_that_a_booster_takes_changes_its_model(name):
    rows, base = simulated(600), {"rounds": 10, "feature_fraction": 0.8}

    def scores(**changed):
        return fold_forests(name, rows, [0], **base | changed)[0].out_of_fold[rows.folds == 0]

    usual = scores()
    assert BOOSTER_SETTINGS[name] - CHANGES.keys() == {"most_rounds", "patience", "ship"}
    for key in BOOSTER_SETTINGS[name] & CHANGES.keys():
        assert not np.array_equal(usual, scores(**{key: CHANGES[key]})), key


def test_the_modes_are_different_models():
    rows = simulated(600)
    same = {"num_leaves": 4, "max_depth": 4, "feature_fraction": 1, "max_bin": 63}
    names = [name for name in BOOSTER_SETTINGS if name.startswith("lightgbm")]
    assert len({fit(name, rows, **same).out_of_fold.tobytes() for name in names}) == 4


def test_the_spec_overrides_the_caller_and_time_ends_a_fit():
    rows = simulated(learners=LearnersSpec(settings={"lightgbm": {"num_leaves": 2, "most_rounds": 20}}))
    found = fit("lightgbm", rows, num_leaves=9)
    assert (found.settings["num_leaves"], found.settings["rounds"], found.converged) == (2, 20, False)
    cut = learners.fit("lightgbm", rows, seed=0, advance=lambda share: None, out_of_time=lambda: True)
    assert (cut.convergence, cut.converged) == ("The time ran out, so it has 10 rounds.", False)


def test_the_additive_model_scores_as_its_points_read():
    rows = simulated()
    found = fit("additive", rows, feature_fraction=1)
    card, total = found.scorecard, 0
    for each in card.characteristics:
        assert sum(bin.loans for bin in each.bins) == 1500
        total += sum(bin.loans * bin.points for bin in each.bins)
    assert rows.scale.score(found.term.log_odds(rows.frame)).mean() == pytest.approx(
        card.base_points + total / 1500
    )
    assert all(
        len(f"{cut}") < 7 for each in card.characteristics if each.feature == "valley" for cut in each.cuts
    )


def test_catboost_writes_no_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert fit("catboost", simulated(600)).term.inputs
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["xgboost", "catboost"])
def test_a_missing_extra_gives_the_install_command(name, monkeypatch):
    monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(
        InputError, match=rf'needs {name}\. Install it with  pip install "riskpilot\[{name}\]"'
    ):
        learners.learner_names(["lightgbm", name])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lightgmb": {}}, 'is not a booster. Did you mean "lightgbm"'),
        ({"catboost": {"num_leaves": 4}}, 'catboost has no setting "num_leaves". It has bagging_fraction'),
        ({"xgboost": {"max_depth": 9}}, "less than or equal to 8"),
        ({"xgboost": {"rounds": 9, "patience": 5}}, "rounds is exact"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ValidationError, match=message):
        LearnersSpec(settings=settings)


@pytest.mark.parametrize(
    ("feature", "message"),
    [
        ("clse", 'not a feature. Did you mean "close"'),
        ("job", "is a category"),
        ("sex", "left out of every model. It is protected"),
        ("valley", "is rising, but scorecard.features makes it valley"),
    ],
)
def test_a_direction_that_cannot_hold_is_refused(feature, message):
    shapes = ScorecardSpec(features={"valley": {"shape": "valley"}})
    with pytest.raises(InputError, match=message):
        check_monotone(
            LearnersSpec(monotone={feature: "rising"}),
            shapes,
            simulated().features,
            {"sex": "It is protected"},
        )
