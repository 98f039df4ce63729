"""The list of commands, and the exit status of each ending. A command's module is imported when it runs."""

import os
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from sensiflow.cli.output.terminal import complain, note
from sensiflow.errors import InputError, RunError
from sensiflow.privacy import describe_error, is_watched, scrub, withheld_text

DONE, FAILED, BAD_INPUT, STOPPED, INTERRUPTED = 0, 1, 2, 3, 130

_COMMANDS = {
    "demo": "Follow an example model through a year, and write its report and a review.",
    "measure": "Take a quick look at what a model leans on. Nothing is stored.",
    "explain": "Give each row's reasons: what each feature adds to its prediction. Nothing is stored.",
    "prune": "Drop the features that a model does not need, refit it, and show what that costs.",
    "review": "Write a model review as one HTML file, for a reader outside the team.",
    "audit": "Measure a model, record the run and check it for drift.",
    "gate": "Hold a retrained model to the baseline model.",
    "backfill": "Make a history from one dated table.",
    "history": "Show or export a monitor's runs, or list the monitors.",
    "baseline": "Show or move a monitor's baseline.",
    "policy": "Show or change a monitor's policy: mute a feature, or make it more or less strict.",
    "replay": "Show which alerts another policy would have raised. Nothing is sent or stored.",
    "acknowledge": "Take an open episode on, or accept a feature's change as its new normal.",
    "withdraw": "Take a bad run out of a monitor's history.",
    "thin": "Delete a monitor's old, uneventful runs.",
    "rename": "Rename a monitor.",
    "retire": "Stop a monitor, and keep its history.",
    "delete": "Delete a monitor with its history.",
    "report": "Write a monitor's report as one HTML file.",
    "dashboard": "Serve read-only pages over the history.",
    "serve": "Run the monitors of a configuration file on their schedules and triggers.",
    "retrained": "Announce a retrained model, which starts its monitor's gate.",
}


def _version() -> str:
    from importlib.metadata import version

    return version("sensiflow")


app = App(
    name="sensiflow",
    help="What your model leans on, and when that changes.",
    version=_version,
    help_format="plaintext",
    default_parameter=Parameter(negative_iterable=(), negative_none=(), json_list=False, json_dict=False),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
for _place, (_name, _help) in enumerate(_COMMANDS.items()):
    # After a command, --version is the model's.
    app.command(
        f"sensiflow.cli.commands.{_name}:{_name}",
        help=_help,
        sort_key=_place,
        version_flags=(),
        help_format="markdown",
    )


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        status = app(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
        return status or DONE
    except CycloptsError as error:
        complain(scrub(error))
        return BAD_INPUT
    except InputError as error:
        _report(str(error))
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has seen enough, as `head` does. Python would otherwise complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except Exception as error:
        _report(str(error) if isinstance(error, RunError) else describe_error(error))
        return FAILED


def _report(message: str) -> None:
    complain(message)
    if is_watched() and (text := withheld_text(message)):
        for line in text.splitlines():
            note(line)
