"""`riskpilot demo`."""

from pathlib import Path

from riskpilot.cli import options
from riskpilot.cli.startup import import_lightgbm_alone


def demo(out: options.RunOut = Path("riskpilot-demo"), force: options.Force = False) -> None:
    """Train on a simulated lender. Nothing is downloaded."""
    import_lightgbm_alone()
    from riskpilot.cli.printing import print_demo
    from riskpilot.cli.terminal import showing_progress
    from riskpilot.workflows.demo import demo

    with showing_progress() as progress:
        made = demo(out, force=force, progress=progress)
    print_demo(made, out)
