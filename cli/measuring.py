"""`sensiflow measure`: no Prefect, and nothing stored."""

from sensiflow.cli.options import Data, Json, Measuring, Model, Reading, Report, Spanning, Train
from sensiflow.cli.terminal import note, working
from sensiflow.inputs.source import shown
from sensiflow.tasks.progress import tell
from sensiflow.tasks.request import Request


def measure(
    model: Model,
    data: Data,
    /,
    *,
    train: Train = None,
    report: Report = None,
    json: Json = False,
    span: Spanning = Spanning(),  # noqa: B008
    settings: Measuring = Measuring(),  # noqa: B008
    reading: Reading = Reading(),  # noqa: B008
) -> None:
    request = Request.of(
        {"model": model, "data": data, "train": train} | vars(span) | vars(settings) | vars(reading)
    )
    with working():
        from sensiflow.cli import documents, views
        from sensiflow.engine.measure import measure_dataset
        from sensiflow.tasks.reading import read_inputs

        if report:
            from sensiflow.report.page import check_destination, write_report

            check_destination(report)
        inputs = read_inputs(request)
        tell("calibrate")
        result = measure_dataset(
            inputs.estimator, inputs.needed(), request.settings, inputs.train, progress=tell
        )
    if json:
        documents.print_json(documents.of_result(result))
    else:
        views.show_result(result)
    if report:
        note(f"Report: {write_report(report, result, title=shown(model))}", "")
