"""lleaves' side of the forest benchmark. It runs in the peer's environment; compiling is not timed."""

import json
import sys
import timeit
from pathlib import Path

import lleaves
import numpy as np


def compiled(folder, **options):
    model = lleaves.Model(folder / "model.txt")
    model.compile(raw_score=True, **options)
    return model


def measure(folder, threads, single_rows, repeats):
    def seconds_each(model, inputs, jobs=1):
        def work():
            return [model.predict(each, n_jobs=jobs) for each in inputs]

        return min(timeit.repeat(work, number=1, repeat=repeats)) / len(inputs)

    matrix, model = np.load(folder / "rows.npy"), compiled(folder)
    np.save(folder / "log_odds.npy", model.predict(matrix))
    rows = [matrix[row : row + 1] for row in range(single_rows)]
    # Its manual advises no blocks for one row, which takes minutes to compile. The quicker one counts.
    both = model, compiled(folder, fblocksize=model.num_trees())
    return {
        "batch": seconds_each(model, [matrix]) / len(matrix),
        "threaded": seconds_each(model, [matrix], threads) / len(matrix),
        "single": min(seconds_each(each, rows) for each in both),
        "repeated": min(seconds_each(each, rows[:1] * single_rows) for each in both),
    }


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]), *map(int, sys.argv[2:]))))
