import subprocess
import sys

from tests.workflows.test_modelling import simulate

PROGRAM = """
import sys, riskpilot.cli
try:
    riskpilot.cli.main()
finally:
    print(sorted({"lightgbm", "matplotlib", "pandas", "scipy.stats", "sklearn"} & sys.modules.keys()))
    import sklearn
"""


def test_train_imports_no_heavy_library_that_it_does_not_use(tmp_path):
    simulate(600).write_csv(tmp_path / "loans.csv")
    command = [sys.executable, "-c", PROGRAM, "train", "loans.csv", "--target", "bad", "--out", "run"]
    trained = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert trained.stdout.splitlines()[-1] == "['lightgbm']"
