import re

import pytest
import yaml

import riskpilot

EXAMPLE = "polish"


@pytest.fixture(scope="module")
def results(spec):
    return riskpilot.train(spec, out=spec.parent / "run", preset="fast", models=["stack"])


def test_each_description_is_the_data_sets_own(spec, real_data):
    def bare(text):
        return re.sub(r"[ ()\[\]]", "", text)

    published = re.findall(r"@attribute '(.*)' numeric", (real_data / "polish" / "1year.arff").read_text())
    described = yaml.safe_load(spec.read_text())["applications"]["descriptions"]
    assert {name: bare(text) for name, text in described.items()} == {
        f"Attr{number}": bare(text) for number, text in enumerate(published, 1)
    }


def test_every_ratio_is_in_one_module_and_size_sets_the_segment(results):
    stack = results.modelling.stack
    offered = [name for module in stack.modules for name in module.features]
    assert sorted([*offered, *stack.segment_columns]) == sorted(f"Attr{number}" for number in range(1, 65))
    assert [each.loans > 1000 for each in stack.weights] == [True, True, True, False]


def test_the_stack_ranks_well_but_loses_to_plain_lightgbm_and_the_run_says_so(results):
    assert 0.88 < results.models["stack"].out_of_fold.metrics["auc"].value < 0.96
    assert any(each.startswith("The stack lost to plain LightGBM") for each in results.verdict.warnings)


def test_the_published_file_scores(spec, model):
    scores = model.score(spec.parent / "data" / "1year.arff")
    assert scores.height == 7027
    assert scores["pd"].mean() == pytest.approx(271 / 7027, abs=0.01)
