from benchmarks.learned_books import block as simulated
from tests.training.learned import harness


def test_recovers_most_of_the_gap():
    harness.check_recovers(simulated.book(4000))


def test_is_dropped_without_its_signal():
    harness.check_dropped(simulated.book(2000, signal=False))


def test_is_not_fooled():
    harness.check_not_fooled(simulated.book(600))


def test_keeps_the_promises(tmp_path):
    harness.check_promises(harness.Run(simulated.book(1500), tmp_path))
