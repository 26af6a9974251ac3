"""What a compact model, and one without the external scores, cost on Home Credit's applications."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import riskpilot
from riskpilot.validation.wording import shown
from tests.examples.published import EXAMPLES

FEATURES, MARGIN = 18, 0.005
SPEC = {
    "applications": {"target": "target"},
    "split": {"holdout_column": "holdout"},
    "variants": {"compact": {"max_features": FEATURES}, "independent": {"without": ["EXT_SOURCE_*"]}},
}


def measure() -> list[str]:
    copies = Path(os.environ.get("RISKPILOT_DATA", EXAMPLES.parents[1] / "shared" / "data"))
    table = copies.parent / "accuracy" / "home_credit_applications.parquet"
    if not table.is_file():
        return ["Variants: not measured. Set RISKPILOT_DATA to the folder of the public data sets."]
    return _trained_on(table)


def _trained_on(table) -> list[str]:
    with TemporaryDirectory() as folder:
        found = riskpilot.train(SPEC, tables={"applications": table}, out=Path(folder, "run")).variants
    lines = {"main": f"Home Credit, main model: {_described(found.main)}"}
    for name, variant in found.variants.items():
        lines[name] = (
            f"Home Credit, {name}: {_described(variant)}; less the main model's "
            f"{shown(variant.less_main['auc'], '+.4f')}, and out of fold "
            f"{shown(variant.less_main_out_of_fold['auc'], '+.4f')}"
        )
    compact = found.variants["compact"]
    fits = max(len(compact.needs.features), len(compact.needs.columns)) <= FEATURES
    met = fits and compact.less_main["auc"].value >= -MARGIN
    lines["compact"] += f" (target within {MARGIN}: {'met' if met else 'MISSED'})"
    return list(lines.values())


def _described(model):
    return (
        f"{len(model.needs.features)} features from {len(model.needs.columns)} columns, holdout AUC "
        + shown(model.holdout["auc"], ".4f")
    )


if __name__ == "__main__":
    print("\n".join(measure()))
