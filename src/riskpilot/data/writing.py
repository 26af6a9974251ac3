"""Writing a table in the format that its extension names, whole or not at all."""

import io
import logging
import secrets
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import polars as pl

from riskpilot.data.errors import InputError, as_bad_input, counted, listed

_log = logging.getLogger("riskpilot")
_FORMULA = r"^[=+\-@\t\r]"


def write_csv(frame: pl.DataFrame, file: IO[bytes], separator: str = ",") -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text = frame.cast({pl.Categorical: pl.String, pl.Enum: pl.String}).select(pl.selectors.string())
    guarded = [inert_text(column) for column in (pl.Series(frame.columns), *text)]
    if changed := sum(count for _, count in guarded):
        _log.warning(
            f"Put an apostrophe before {counted(changed, 'cell')} that a spreadsheet would run as a formula."
        )
    frame = frame.with_columns(column for column, _ in guarded[1:])
    frame.columns = guarded[0][0].to_list()
    frame.write_csv(file, separator=separator)


def inert_text(values: pl.Series) -> tuple[pl.Series, int]:
    """The values as a CSV file holds them, and how many were changed."""
    risky = values.str.contains(_FORMULA).fill_null(False)
    if risky.any():
        risky &= values.cast(pl.Float64, strict=False).is_null() & (values.str.len_chars() > 1)
        values = ("'" + values).zip_with(risky, values).rename(values.name)
    return values, int(risky.sum())


_WRITERS: dict[str, Callable[[pl.DataFrame, IO[bytes]], object]] = {
    ".csv": write_csv,
    ".tsv": lambda frame, file: write_csv(frame, file, "\t"),
    ".parquet": lambda frame, file: frame.write_parquet(file, compression="lz4"),
    ".arrow": lambda frame, file: frame.write_ipc(file),
    ".jsonl": lambda frame, file: frame.write_ndjson(file),
}


def check_table_target(path: Path, inputs: Iterable[object]) -> None:
    """Refuse before the work is done, not after."""
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"{path}: the extension picks the format. Choose from {listed(_WRITERS)}.")
    check_target(path, inputs)


def check_target(path: Path, inputs: Iterable[object]) -> None:
    with as_bad_input(path, "write"):
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file.")
    if any(
        path.resolve().is_relative_to(Path(given).resolve())
        for given in inputs
        if isinstance(given, Path | str)
    ):
        raise InputError(f"{path} is an input, or lies inside one. Write to another file.")


def write_table(frame: pl.DataFrame, path: Path) -> None:
    with replacing(path) as file:
        _WRITERS[path.suffix.lower()](frame, file)


def print_table(frame: pl.DataFrame) -> None:
    """CSV on standard output. Python writes the bytes, since Polars hides that an error is a closed pipe."""
    content = io.BytesIO()
    write_csv(frame, content)
    with as_bad_input("Standard output", "write"), suppress(BrokenPipeError):
        sys.stdout.buffer.write(content.getbuffer())
        sys.stdout.buffer.flush()


def beside(path: Path) -> Path:
    """A hidden name in the same folder, from which one rename gives `path`."""
    return path.with_name(f".riskpilot-{secrets.token_hex(6)}.partial")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is complete."""
    with as_bad_input(path, "write", pl.exceptions.ComputeError):
        target = path.resolve()
        partial = beside(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                if target.exists():
                    partial.chmod(target.stat().st_mode)
                yield file
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
