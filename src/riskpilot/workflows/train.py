"""The `train` job: from raw tables to a run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from riskpilot.data.readers import Source
from riskpilot.data.spec_file import read_policy
from riskpilot.training.results import TrainingResults
from riskpilot.workflows.inputs import ColumnOptions, SpecOrTable, gather_inputs
from riskpilot.workflows.modelling import with_preset
from riskpilot.workflows.progress import Progress, no_progress
from riskpilot.workflows.run_folder import RunFolder
from riskpilot.workflows.stack import model_names, require_stack
from riskpilot.workflows.training_run import fit_run
from riskpilot.workflows.tuning import Tuner


def train(
    source: SpecOrTable,
    *,
    out: Path | str,
    tables: Mapping[str, Source] | None = None,
    preset: str | None = None,
    models: Sequence[str] | None = None,
    policy: Path | str | Mapping[str, Any] | None = None,
    split_from: Path | str | None = None,
    leak_guard: bool = True,
    force: bool = False,
    progress: Progress = no_progress,
    **options: Unpack[ColumnOptions],
) -> TrainingResults:
    """Train, evaluate and save a default model in the folder `out`.

    `source` is a spec (a YAML path or a mapping) or one table (a path or a frame). `tables` gives frames or
    paths in place of a spec's files. The options are `target`, `bad`, `good`, `id`, `time`, `holdout_column`
    and `seed`, as on the command line. `preset` replaces the spec's, and `models` names the only ones to fit.
    `policy` replaces the spec's policy, and `leak_guard=False` turns the leakage guard off.
    Bad input raises `InputError`, and leaves `out` as it was.
    """
    names = None if models is None else model_names(models)
    inputs = gather_inputs(source, tables, **options)
    if preset is not None:
        inputs = with_preset(inputs, preset)
    if not leak_guard:
        guard = inputs.spec.guard.model_copy(update={"leaks": False})
        inputs = replace(inputs, spec=inputs.spec.model_copy(update={"guard": guard}))
    if policy is not None:
        files = () if isinstance(policy, Mapping) else (Path(policy),)
        spec = inputs.spec.model_copy(update={"policy": read_policy(policy)})
        inputs = replace(inputs, spec=spec, paths=(*inputs.paths, *files))
    require_stack(inputs.spec, names)
    run = RunFolder(Path(out), force, inputs.paths)
    run.check()
    tuner = Tuner(inputs.spec, names, run.path)
    results, write = fit_run(
        inputs, names, tuner, progress, split_from=Path(split_from) if split_from else None
    )
    with run.writing() as folder:
        write(folder)
    tuner.forget()
    return results
