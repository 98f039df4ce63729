"""`sensiflow measure`: no Prefect, and nothing stored."""

from sensiflow.cli.launch import check_report
from sensiflow.cli.options import UNSET, Data, Measured, Model, Report, Train
from sensiflow.cli.output.terminal import note, working
from sensiflow.locations import shown
from sensiflow.options.request import Request
from sensiflow.progress import tell


def measure(
    model: Model, data: Data, /, *, train: Train = None, report: Report = None, measured: Measured = UNSET
) -> None:
    request = Request.of({"model": model, "data": data, "train": train} | measured.keywords())
    with working():
        from sensiflow.cli.output import documents, results
        from sensiflow.engine.chain import Chain
        from sensiflow.runs.inputs import read_inputs

        check_report(report)
        inputs = read_inputs(request)
        tell("calibrate")
        result, _ = Chain().measure(inputs.estimator, inputs.needed(), request.settings, inputs.train)
    if measured.json:
        documents.print_json(documents.of_result(result))
    else:
        results.show_result(result)
    if report:
        from sensiflow.report.page import write_report

        note(f"Report: {write_report(report, result, title=shown(model))}", "")
