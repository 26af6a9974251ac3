import numpy as np
import yaml

from tests.training.fairness.books import simulated_applicants, train_on

MARKUP = "<script>window.ran=1</script>: <b>bold</b>"


def test_the_section_shows_groups_steps_and_age_with_users_text_as_text(open_page, tmp_path):
    frame = simulated_applicants(6000).rename({"trade": MARKUP}).drop("number")
    frame = frame.with_columns(
        frame["sex"].replace("f", "<i>f</i>"), age=np.arange(6000) % 60 + 20 + 6 * frame["bad"].to_numpy()
    )
    train_on(frame, tmp_path, protected=["sex"])
    page = open_page((tmp_path / "run" / "report.html").read_text("utf-8"))
    text = page.inner_text("#fairness")
    assert page.evaluate("window.ran") is None
    for expected in ("<i>f</i>", f"Without {MARKUP}", "quick model", "62 and over", "against the elderly"):
        assert expected in text
    recipe = yaml.safe_load(page.locator("#fairness pre").first.inner_text())
    assert recipe == {"variants": {"fairer1": {"without": [MARKUP]}}}
