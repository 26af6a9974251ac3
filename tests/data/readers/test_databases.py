import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime

import pytest

from riskpilot.data.errors import InputError
from riskpilot.data.readers import fingerprint
from tests.postgresql import PASSWORD, running_postgresql

TABLES = """
    CREATE TABLE loans (id bigint, opened date, seen timestamptz, income numeric, owner boolean, tags int[]);
    INSERT INTO loans VALUES (9007199254740993, '2021-01-31', '2021-01-31 10:00+02', 1.234, true, '{1}');
    CREATE SCHEMA risk;
    CREATE TABLE risk."Old loans" AS SELECT 1 AS id;
    CREATE DOMAIN risk.fee AS money;
    CREATE SEQUENCE counter"""


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "bank?.db")) as connection:
        connection.executescript('''
            CREATE TABLE "new ""loans""" (id, opened, income);
            INSERT INTO "new ""loans"""
            VALUES (1, '2021-01-31', 10), (2, NULL, 'n/a'), (3, '2021-02-01', 1.5);
            CREATE TABLE branches (id)''')
    return tmp_path / "bank?.db"


@pytest.fixture(scope="module")
def postgresql():
    with running_postgresql(TABLES) as url:
        yield url


def test_sqlite(sqlite, typed, read):
    rows = [(1, date(2021, 1, 31), 10), (2, None, None), (3, date(2021, 2, 1), 1.5)]
    assert typed(sqlite, table='new "loans"').rows() == rows
    assert typed(f"sqlite:///{sqlite}#branches").shape == (0, 1)
    raw = read(sqlite, query='SELECT id FROM "new ""loans""" WHERE id > 1')
    assert raw.frame["id"].to_list() == [2, 3] and raw.layout.query is None
    with pytest.raises(InputError, match=r'holds "branches".*table:'):
        read(sqlite)


@pytest.mark.parametrize(
    "query", ["DELETE FROM branches", "ATTACH '{}/new.db' AS new", "SELECT * FROM nothing_"]
)
def test_sqlite_only_reads(sqlite, read, query):
    with pytest.raises(InputError, match="SQLite says"):
        read(sqlite, query=query.format(sqlite.parent))
    assert list(sqlite.parent.iterdir()) == [sqlite]


def test_postgresql_money_is_not_read_in_cents(postgresql, typed):
    query = """SELECT '1234.56'::money AS "a b", '-2'::risk.fee AS fee, 7::bigint AS n, x
        FROM (VALUES (12.000), (950)) AS v (x) ORDER BY x DESC"""
    assert typed(postgresql, query=query).to_dicts() == [
        {"a b": 1234.56, "fee": -2, "n": 7, "x": x} for x in (950, 12)
    ]


def test_postgresql(postgresql, typed, read):
    table = typed(postgresql, query="SELECT id, opened, seen, income, owner FROM loans;")
    assert table.rows() == [
        ("9007199254740993", date(2021, 1, 31), datetime(2021, 1, 31, 8, tzinfo=UTC), 1.234, True)
    ]
    raw = read(postgresql)
    assert (raw.place, raw.layout.table) == ("postgresql:///postgres", "loans")
    old = read(postgresql + "#risk.Old loans")
    assert old.frame.rows() == [(1,)] and fingerprint(postgresql, old) != fingerprint(postgresql, raw)


@pytest.mark.parametrize("query", ["DELETE FROM loans", "SELECT nextval('counter')", "SELECT 1; SELECT 2"])
def test_postgresql_only_reads(postgresql, read, query):
    with pytest.raises(InputError, match="PostgreSQL says"):
        read(postgresql, query=query)
    assert read(postgresql).frame.height == 1


@pytest.mark.parametrize("password", ["s3cret", "s3cret%zz", "s3cret@word", "s3cret/word"])
def test_no_message_shows_the_password(postgresql, read, password):
    with pytest.raises(InputError, match="postgresql:///postgres") as refusal:
        read(postgresql.replace(PASSWORD, password))
    assert "s3cret" not in str(refusal.value)
