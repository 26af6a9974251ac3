import pytest

from riskpilot import InputError
from riskpilot.data.spec_file import read_spec

LOANS = "applications: {file: a.csv, id: id}\n"


@pytest.fixture
def read(tmp_path):
    def read_text(text, encoding="utf-8"):
        (tmp_path / "spec.yaml").write_text(text, encoding)
        return read_spec(tmp_path / "spec.yaml")

    return read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_values_stay_as_they_are_written(read, encoding):
    own = read(
        "applications:\n  time:\n  target: no\n  bad_values: [NO, 010, NULL]\n  protected: věk\n", encoding
    ).applications
    assert (own.time, own.target, own.bad_values, own.protected) == (
        None,
        "no",
        ("NO", "010", "NULL"),
        ("věk",),
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            LOANS + "histories: {p: {key: id, time: t, windws: all}}",
            'histories.p: unknown key "windws". Did you mean "windows"',
        ),
        (LOANS + "history: {}", 'unknown key "history". Did you mean "histories"'),
        (LOANS + "histories: {p: {time: t}}", "histories.p.key: this key is required"),
        (LOANS + "histories: {p: {key: id, time: t, windows: 90}}", '"90" is not a window'),
        (LOANS + "histories: {p: {key: id, time: t, aggregates: avg}}", "'mean'.*not \"avg\""),
        (LOANS + "histories: {p: {key: id}}", "has no time.*undated: true"),
        (LOANS + "histories: {p: {key: id, time: t, via: p}}", "circle: p -> p"),
        (LOANS + "histories: {p: {key: id, time: t, via: q}}", 'no table is called "q"'),
        (LOANS + "split: {holdout_column: h, holdout_share: 0.3}", "give only one of"),
        (LOANS + "seed: 1\nseed: 2", 'line 3: not valid YAML: "seed" is given twice'),
        ("applications: [", "not valid YAML"),
        ("- a", "starts with a key, such as"),
        ("applications: a.csv", "should be keys with values"),
        ("a: &a [*a]", "not valid YAML"),
        ("a: " + "[" * 5000, "nests deeper than 20"),
        ("#" * 1_000_001, "larger than 1,000,000 bytes"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12)),
            "more than 200,000 values",
        ),
    ],
    ids=lambda value: value[-40:],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("```yaml\napplications: {}\n```\n", "Remove the ``` lines"),
        ("applications:\n\tid: id\n", "Indent with spaces"),
        ("applications:\n  file:\u00a0a.csv\n  id: id\n", "no-break spaces"),
    ],
)
def test_what_pasting_leaves_behind_is_named(tmp_path, text, hint):
    (tmp_path / "spec.yaml").write_bytes(text.encode())
    with pytest.raises(InputError, match=hint):
        read_spec(tmp_path / "spec.yaml")
