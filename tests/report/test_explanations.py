import pytest

import riskpilot
from tests.borrowers import book

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    applications = book()[0].with_columns(book()[0]["purpose"].replace("small_business", MARKUP))
    policy = {"reasons": {"wording": {"purpose": {"name": f"use {MARKUP}"}}}}
    out = tmp_path_factory.mktemp("explained") / "run"
    results = riskpilot.train(
        applications, target="bad", id="loan", models=["scorecard"], policy=policy, out=out
    )
    return results.decisions.explanations, (out / "report.html").read_text("utf-8")


@pytest.mark.parametrize("width", [1200, 390])
def test_the_section_is_drawn_and_text_stays_text(run, open_page, width):
    results, html = run
    section = open_page(html, width).locator("#explanations")
    assert section.locator(".chart .main-svg .scatterlayer").count() == len(results.dependence) == 6
    assert f"Use {MARKUP}: {MARKUP}" in section.inner_text()
    assert section.locator("img").count() == 0
    assert section.get_by_text("Total, before calibration").count() == len(results.worked) > 1
    assert section.evaluate("part => part.scrollWidth <= part.clientWidth")
