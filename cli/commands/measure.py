"""`sensiflow measure`: no Prefect, and nothing stored."""

from sensiflow.cli.options import Data, Json, Measuring, Model, Reading, Report, Spanning, Train
from sensiflow.cli.output.terminal import note, working
from sensiflow.locations import shown
from sensiflow.options.request import Request
from sensiflow.progress import tell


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
        from sensiflow.cli.output import documents, results
        from sensiflow.engine.measure import measure_dataset
        from sensiflow.runs.inputs import read_inputs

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
        results.show_result(result)
    if report:
        note(f"Report: {write_report(report, result, title=shown(model))}", "")
