"""The commands, and the one place where errors become messages and exit codes."""

import sys
from collections.abc import Callable
from typing import Annotated

import typer

import bayescli
from bayescli.cli import accumulate, boundary, classify, error_rate, inspect, train
from bayescli.cli.flags import PlainCommand, PlainGroup, for_typer
from bayescli.cli.terminal import say
from bayescli.errors import BayesError, GateError, OptionError

DONE, BAD_INPUT, BAD_USAGE, GATE_FAILED = range(4)

COMMANDS: dict[str, tuple[Callable[..., None], str]] = {
    "train": (train.train, train.EXAMPLE),
    "classify": (classify.classify, classify.EXAMPLE),
    "boundary": (boundary.boundary, boundary.EXAMPLE),
    "error-rate": (error_rate.error_rate, error_rate.EXAMPLE),
    "inspect": (inspect.inspect, inspect.EXAMPLE),
    "accumulate": (accumulate.accumulate, accumulate.EXAMPLE),
}


def _print_version(asked: bool) -> None:
    if asked:
        print(f"bayescli {bayescli.__version__}")
        raise typer.Exit


def _top(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """A Gaussian Bayes classifier: train it, classify with it, and see how and how often it errs."""


def _named_command(arguments: list[str]) -> list[str]:
    return [name for name in arguments[:1] if name in COMMANDS]


def application(arguments: list[str]) -> typer.Typer:
    """Typer builds every option of every command before it looks at one, so give it only the command that is named."""
    app = typer.Typer(
        cls=PlainGroup,
        callback=_top,
        no_args_is_help=True,
        context_settings={"help_option_names": ["-h", "--help"]},
        epilog="Example:\n\nbayescli train iris.csv -o model.json\n\nbayescli classify model.json iris.csv",
    )
    for name in _named_command(arguments) or COMMANDS:
        command, example = COMMANDS[name]
        app.command(name, cls=PlainCommand, epilog=f"Example:\n\n{example}")(for_typer(command))
    return app


def run(given: list[str] | None = None) -> int:
    """Return the exit status. On Windows, Typer expands wildcards only in arguments that it takes from the process."""
    arguments = sys.argv[1:] if given is None else given
    try:
        command = typer.main.get_command(application(arguments))
        return command.main(given, "bayescli", standalone_mode=False) or DONE
    except BayesError as error:
        say("error", error.fact, error.remedy)
        return {GateError: GATE_FAILED, OptionError: BAD_USAGE}.get(type(error), BAD_INPUT)
    except typer.TyperException as error:
        if arguments:
            fact = error.format_message().replace("Value error, ", "").rstrip(".")
            help_command = " ".join(["bayescli", *_named_command(arguments), "--help"])
            say("error", f"{fact}.", f"See '{help_command}'.")
        return error.exit_code
    except MemoryError:
        say("error", "There is not enough memory.", "Try fewer `jobs`, or `covariance=diagonal`.")
        return BAD_INPUT
    except SystemExit as leaving:  # Typer and Rich take a closed pipe for a failure
        return DONE if isinstance(leaving.__context__, BrokenPipeError) else int(leaving.code or DONE)
