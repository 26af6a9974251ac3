import numpy as np
import openpyxl
import pytest

import riskpilot
from riskpilot.workflows.export import export
from tests.scoring.export.engines import recalculated
from tests.scoring.test_expert import CARD, load


@pytest.mark.parametrize("kind", ["scorecard", "logistic"])
def test_libreoffice_calculates_our_scores(run_of, kind, tmp_path):
    path = export(run_of(kind), format="xlsx", out=tmp_path / "card.xlsx").path
    sheet = recalculated(path, "Applicants")
    assert len(set(sheet["pd"])) > 20 and len(set(sheet["grade"])) > 2
    np.testing.assert_allclose(sheet["pd"], sheet["expected pd"], rtol=1e-9)
    np.testing.assert_allclose(sheet["score"], sheet["expected score"], rtol=1e-12)
    assert sheet["grade"] == sheet["expected grade"]

    headings, *rows = openpyxl.load_workbook(path, data_only=True)["Applicants"].values
    for heading, shown in zip(headings, zip(*rows, strict=True), strict=True):
        assert list(shown) == pytest.approx(sheet[heading], abs=1e-7), heading


def test_the_points_are_those_of_the_card_and_its_text_stays_text(tmp_path):
    model = load(tmp_path, CARD.replace("{1: 10, 2: 0}", '{"=1+1": 10, "http://a.example": 0}'))
    points = openpyxl.load_workbook(export(model, format="xlsx", out=tmp_path / "card.xlsx").path)["Points"]
    assert [(row[0], *row[2:]) for row in points.values][1:7] == [
        ("Base points", None, None, 540),
        ("age", "missing", None, 5),
        ("age", "special code", 999, -7),
        ("age", "below 25", None, 0),
        ("age", "25 to below 40", 25, 10),
        ("age", "40 or more", 40, 30),
    ]
    cells = [cell for row in points for cell in row if cell.value in ("=1+1", "http://a.example")]
    assert [(cell.data_type, cell.hyperlink) for cell in cells] == [("s", None)] * 2


def test_a_category_typed_with_outer_spaces_keeps_its_points(tmp_path):
    model = load(tmp_path, CARD.replace("{1: 10, 2: 0}", "{north: 10, south: 0}"))
    path = export(model, format="xlsx", out=tmp_path / "card.xlsx").path
    book = openpyxl.load_workbook(path)
    typed = [cell for row in book["Applicants"] for cell in row if cell.value == "north"]
    for cell in typed:
        cell.value = " North "
    book.save(path)
    sheet = recalculated(path, "Applicants")
    assert typed and sheet["score"] == sheet["expected score"]


def test_a_forest_is_refused(run_of, tmp_path):
    with pytest.raises(riskpilot.InputError, match=r'"lightgbm", has trees.*--models scorecard'):
        export(run_of("lightgbm"), format="xlsx", out=tmp_path / "card.xlsx")
    assert not list(tmp_path.iterdir())
