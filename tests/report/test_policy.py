import riskpilot
from tests.workflows.test_policy import POLICY, train

MARKUP = "<script>window.ran=1</script><b>bold</b>"


def test_the_section_shows_rules_segments_and_the_swap_set_with_users_text_as_text(open_page, tmp_path):
    train(tmp_path / "old")
    policy = POLICY | {
        "rules": [{"decline_if": f"home = '{MARKUP}'", "reason": MARKUP}],
        "segments": [{"name": MARKUP, "when": "home = 'own'"}],
    }
    found = riskpilot.apply_policy(tmp_path / "old", policy, out=tmp_path / "new").decisions.policy
    page = open_page((tmp_path / "new" / "report.html").read_text("utf-8"), width=390)
    assert page.evaluate("window.ran") is None
    assert page.locator("#policy").bounding_box()["width"] <= 390
    assert f"1. {MARKUP}" in page.inner_text("#policy-rules")
    assert MARKUP in page.inner_text("#policy-cutoffs")
    assert f"{found.holdout.approve.share.value:.1%}" in page.inner_text("#policy-decisions")
    assert f"{found.holdout.confusion[1].recall.value:.1%}" in page.inner_text("#policy-confusion")
    for expected in ("never fires", "No longer approved", found.policy_fingerprint):
        assert expected in page.inner_text("#policy")
