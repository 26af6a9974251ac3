"""The chart of a search."""

from itertools import accumulate, cycle

from riskpilot.report.charts import MODEL_COLOURS, Chart, Json, chart_axis, chart_figure
from riskpilot.training.tuning.results import TuningResults


def tuning_charts(tuning: TuningResults | None) -> list[Chart]:
    traces: list[Json] = []
    for search, colour in zip(tuning.searches if tuning else (), cycle(MODEL_COLOURS)):
        finished = {
            number: each.log_loss for number, each in enumerate(search.trials, 1) if each.log_loss is not None
        }
        if finished:
            shared = {"name": search.learner, "legendgroup": search.learner, "x": list(finished)}
            dots = {"mode": "markers", "marker": {"color": colour, "size": 6}, "showlegend": False}
            line = {
                "mode": "lines",
                "line": {"color": colour, "width": 2, "shape": "hv"},
                "hoverinfo": "skip",
            }
            traces.append(shared | dots | {"y": list(finished.values())})
            traces.append(shared | line | {"y": list(accumulate(finished.values(), min))})
    if not traces:
        return []
    most = max(trace["x"][-1] for trace in traces)
    figure = chart_figure(
        traces,
        xaxis=chart_axis("Trial", tickformat="d", hoverformat="d", dtick=1 + most // 10),
        yaxis=chart_axis("Log loss", tickformat=".4~f", hoverformat=".4f"),
    )
    return [
        Chart("The search for a tree shape", "Each trial that was not pruned, and the best so far.", figure)
    ]
