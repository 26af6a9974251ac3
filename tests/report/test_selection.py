import riskpilot
from tests.training.fairness.books import simulated_applicants

MARKUP = "<script>window.ran=1</script><b>bold</b>"


def test_the_sections_show_the_curve_and_each_variant_with_users_text_as_text(open_page, tmp_path):
    frame = simulated_applicants(1500).drop("number", "sex").rename({"debt": MARKUP})
    spec = {
        "applications": {"target": "bad"},
        "split": {"folds": 2},
        "selection": {"keep": "elbow"},
        "variants": {"plain": {"without": MARKUP}},
    }
    results = riskpilot.train(spec, tables={"applications": frame}, models=["logistic"], out=tmp_path / "run")
    page = open_page((tmp_path / "run" / "report.html").read_text("utf-8"))
    assert page.evaluate("window.ran") is None
    assert MARKUP in page.inner_text("#selection-ranking")
    drawn = page.evaluate("document.querySelector('#selection .chart').data[1].y")
    assert drawn == [each.auc.value for each in results.selection.curve]
    assert results.variants.variants["plain"].finding in page.inner_text("#variants")
    assert MARKUP in page.text_content("#variants")
    assert (tmp_path / "run" / page.get_attribute("#variants thead a", "href")).is_file()
