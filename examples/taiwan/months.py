"""Turn the six months of columns in data/data.csv into a history, data/months.csv, with a row a month."""

from pathlib import Path

import polars as pl


def as_history(path):
    """September, the last month, is 0."""
    wide = pl.read_csv(path, infer_schema_length=None)
    return pl.concat(
        wide.select(
            "ID",
            month=pl.lit(-back),
            status=f"X{6 + back}",
            bill=pl.col(f"X{12 + back}").cast(pl.Float64),
            paid=pl.col(f"X{18 + back}").cast(pl.Float64),
            utilisation=pl.col(f"X{12 + back}") / pl.col("X1"),
        )
        for back in range(6)
    )


if __name__ == "__main__":
    data = Path(__file__).parent / "data"
    as_history(data / "data.csv").write_csv(data / "months.csv")
