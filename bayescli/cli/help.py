"""Help without Python's names for types."""

from typing import Any

from typer.core import TyperCommand, TyperGroup, TyperOption


class _Plain:
    """Typer would show <bool>, <list[str]> and {DATA}."""

    def get_params(self, ctx: Any) -> list[Any]:
        parameters: list[Any] = super().get_params(ctx)  # type: ignore[misc]
        for parameter in parameters:
            if not (isinstance(parameter, TyperOption) and parameter.metavar):
                parameter.display_type_rich = lambda ctx: None
        return parameters

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [piece.replace("{", "").replace("}", "") for piece in super().collect_usage_pieces(ctx)]  # type: ignore[misc]


class PlainCommand(_Plain, TyperCommand):
    pass


class PlainGroup(_Plain, TyperGroup):
    pass
