"""Lending Club's expected and realised profit: each year, by a model and policy of the years before."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

import riskpilot
from benchmarks.accuracy import _against
from tests.examples.published import EXAMPLES, restore_example

BACKTESTS, TARGET_YEAR = (2009, 2010), 2011


def measure() -> list[str]:
    copies = Path(os.environ.get("RISKPILOT_DATA", EXAMPLES.parents[1] / "shared" / "data"))
    if not copies.is_dir():
        return ["Profit: not measured. Set RISKPILOT_DATA to the folder of the public data sets."]
    with TemporaryDirectory() as folder:
        spec = restore_example("lending_club", copies, Path(folder))
        return [line for year in (*BACKTESTS, TARGET_YEAR) for line in _year(spec, year)]


def _year(example, year):
    spec, run = yaml.safe_load(example.read_text()), example.parent / str(year)
    spec["applications"]["filter"] = f"YEAR(issue_d) <= {year}"
    spec["split"]["holdout_start"] = f"{year}-01-01"
    run.with_suffix(".yaml").write_text(yaml.safe_dump(spec, sort_keys=False))
    champion = riskpilot.train(run.with_suffix(".yaml"), out=run).champion
    before_costs, funded = (
        riskpilot.apply_policy(
            run, EXAMPLES / "lending_club" / f"{name}.yaml", out=f"{run}_{name}"
        ).decisions.strategy.holdout
        for name in ("before_costs", "policy")
    )
    book, gain = before_costs.everyone, funded.gain
    error = book.expected_profit / book.realised_profit - 1
    yield (
        f"Lending Club {year} ({champion}), {_millions(book.lent)} lent, mean PD {book.mean_pd:.1%}, "
        f"bad rate {book.bad_rate:.1%}: expected profit {_millions(book.expected_profit)}, realised "
        f"{_millions(book.realised_profit)}, {error:+.1%} "
        + (_against("within 15%", abs(error) <= 0.15) if year == TARGET_YEAR else "(backtest)")
    )
    yield (
        f"  Funded at 8%, the policy approves {funded.policy.approval_rate:.0%}, expects "
        f"{_millions(funded.policy.expected_profit)} and earns {_millions(funded.policy.realised_profit)}; "
        f"approving everyone earns {_millions(funded.everyone.realised_profit)}. "
        f"Gain {_millions(gain.value)}, 95% interval {_millions(gain.low)} to {_millions(gain.high)} "
        + (_against("above 0", gain.value > 0) if year == TARGET_YEAR else "(backtest)")
    )


def _millions(dollars):
    return f"{'-' * (dollars < 0)}${abs(dollars) / 1e6:.2f}M"


if __name__ == "__main__":
    print("\n".join(measure()))
