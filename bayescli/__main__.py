"""The `bayescli` command."""


def main() -> None:
    from bayescli.cli.process import prepare

    prepare()  # before any library is imported, as some read their settings then

    from bayescli.cli.app import run
    from bayescli.cli.process import leave

    leave(run())


if __name__ == "__main__":
    main()
