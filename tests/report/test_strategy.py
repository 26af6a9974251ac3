import polars as pl
import pytest
from plotly.offline import get_plotlyjs

from riskpilot.report.page import _environment
from riskpilot.report.strategy import StrategyView
from riskpilot.training.money.fitting import fit_money
from riskpilot.training.money.strategy import study_strategy
from tests.ledger import money_spec, portfolio_of, simulated_loans

HOSTILE = "<img src=x onerror=alert(1)>'</script>"
LOANS = simulated_loans(2000).with_columns(kind=pl.when(pl.col("term") == 24).then(pl.lit(HOSTILE)))
PAGE = """{% extends "page.html" %}{% from "strategy.html" import strategy_section %}
{% block body %}{{ strategy_section(view) }}{% endblock %}"""


def study(spec, held=500, cutoff=0.2):
    portfolio = portfolio_of(LOANS, held)
    money = spec and fit_money(spec, portfolio, "life")
    return study_strategy(money, portfolio, portfolio.training.pds < cutoff, portfolio.holdout.pds < cutoff)


def page_of(results):
    return _environment().from_string(PAGE).render(view=StrategyView(results), plotly=get_plotlyjs())


def column(page, sample, place):
    return page.locator(".books").nth(sample).locator(f"tbody td:nth-of-type({place})").all_inner_texts()


@pytest.mark.parametrize("width", [1200, 360])
def test_the_slider_moves_the_figures_and_the_marks_by_keyboard(open_page, width):
    results = study(money_spec(funding_cost=0.04, by="kind"))
    page = open_page(page_of(results), width)
    slider = page.get_by_role("slider", name="Approve")
    slider.press("End")
    assert column(page, 1, 1) == column(page, 1, 3) != column(page, 1, 2)
    slider.press("Home")
    assert column(page, 0, 1)[:3] == ["0.0%", "n/a", "n/a"]
    for _ in range(12):
        slider.press("ArrowRight")
    book = results.holdout.curve[12]
    assert column(page, 1, 1)[2] == f"{book.bad_rate:.1%}"
    assert column(page, 1, 1)[-1] == f"{book.realised_profit / 1e6:.2f}M"
    words = f"PDs below {100 * results.cutoffs[12]:.4g}%"
    assert page.locator("output").inner_text() == slider.get_attribute("aria-valuetext") == words
    marks = page.evaluate("[...document.querySelectorAll('.chart')].map(chart => chart.data[0].y[1])")
    assert marks == pytest.approx([book.bad_rate, book.realised_profit / 500], rel=1e-5)
    assert HOSTILE in page.locator(".shares").inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_without_money_or_a_holdout_it_shows_the_bad_rate(open_page):
    page = open_page(page_of(study(None, held=0)))
    page.get_by_role("slider").press("End")
    assert page.locator("h2").inner_text() == "Approval rate and bad rate"
    assert page.locator(".chart").count() == 1
    assert column(page, 0, 1) == ["100.0%", f"{LOANS['risk'].mean():.1%}", f"{LOANS['bad'].mean():.1%}"]


def test_assumptions_are_named_and_nothing_is_called_realised_without_cash_flows():
    page = page_of(study(money_spec(cash_flows=None, lgd=0.5), held=1, cutoff=0)).split("<script>")[0]
    assert page.count("<strong>assumed</strong>") == 3
    assert "Implied profit" in page
    assert "realised" not in page.lower()
    assert "The policy approves none of these loans." in page


def test_expected_loss_alone_shows_no_profit():
    page = page_of(study(money_spec(rate=None, term=None, cash_flows={"principal": "principal"})))
    assert "Realised loss" in page
    assert "Expected profit" not in page
