"""The `bayescli` command."""

from bayescli.cli import process


def main() -> None:
    try:
        process.prepare()  # before any library is imported, as some read their settings then
        from bayescli.cli.app import run

        process.leave(run())
    except process.Stopped as stop:
        process.die_of(stop)


if __name__ == "__main__":
    main()
