"""The roles that a model gives to a table's columns."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal

from bayescli.errors import DataError, OptionError
from bayescli.model.model import Model
from bayescli.model.roles import Roles
from bayescli.model.schema import Schema
from bayescli.names import counted
from bayescli.options.fitting import NO_GROUPS
from bayescli.rows.context import Context
from bayescli.rows.reader import Reader
from bayescli.rows.sources import Source, each_table
from bayescli.tables.table import Table

Purpose = Literal["score", "count", "test", "refit", "draw"]
"""Scoring needs no labels, and nor does counting the classes, which uses any weights and groups. A refit needs all
that training did, and a drawing uses labels if there are any."""


def tables_for(model: Model, sources: Iterable[Source], context: Context) -> Iterator[Table]:
    """Open the tables in turn, to be read as the model's training rows were."""
    return each_table(sources, model.given_columns, context.with_missing_codes(model.missing_codes))


def reader_for(
    model: Model, table: Table, purpose: Purpose, label: str | None = None, groups: str | None = None
) -> Reader:
    """Return a reader that gives rows in the model's own columns, levels and classes."""
    steps = model.training and model.training.steps
    schema = _schema_for_refit(model) if purpose == "refit" else model.schema
    logged = steps.log if purpose == "refit" and steps else model.logged
    roles = Roles("", schema.numeric, tuple(schema.categories), logged=logged)
    remedy = "Cross-validation chooses the columns again, so it needs all those of training."
    features = set(table.find(roles.columns, remedy if roles.columns != model.schema.columns else ""))
    _check_width(model, table)
    if purpose == "count":
        weights = _weights(model, table, is_needed=False)
        groups = _groups(model, table, features, None, is_needed=False)
        return Reader(table, replace(roles, weights=weights, groups=groups), schema)
    found = None if purpose == "score" else _label_column(model, table, features, label, is_needed=purpose != "draw")
    if found is None:
        return Reader(table, roles, schema)
    roles = replace(roles, label=table.titles[found], weights=_weights(model, table, is_needed=purpose == "refit"))
    if purpose != "draw":
        roles = replace(roles, groups=_groups(model, table, {*features, found}, groups, is_needed=purpose == "refit"))
    return Reader(table, roles, schema, model.classes)


def _schema_for_refit(model: Model) -> Schema:
    """Each fold chooses its own flags and level scores, and selects again from all the candidates."""
    if model.training and (candidates := model.training.candidates):
        return Schema(candidates.numeric, candidates.categories)
    schema = model.schema
    return Schema(schema.numeric, schema.indicated | dict.fromkeys(schema.scores, ()))


def _check_width(model: Model, table: Table) -> None:
    """Columns with no names go by position, so the table must be as wide as in training, or lack only its label."""
    trained = model.training and model.training.headerless_columns
    if not (trained and table.headerless):
        return
    width = len(table.columns)
    lacks_only_the_label = width == trained - 1 and model.label == f"x{trained}"
    if width != trained and not lacks_only_the_label:
        raise DataError(
            f"{table.name} has no header and {counted(width, 'column')}, but the model was trained on "
            f"{trained}, so they may not line up.",
            "Give it the columns of the training table, or add a header such as x1,x2.",
        )


def _label_column(model: Model, table: Table, features: set[int], given: str | None, is_needed: bool) -> int | None:
    """Return the named column or the model's own. For a model that has none, it is the one that is no feature."""
    name = model.label if given is None else given
    others = [j for j in range(len(table.columns)) if j not in features]
    if name is None and len(others) == 1:
        return others[0]
    if not is_needed and given is None and (name is None or not table.index.matches(name)):
        return None
    if name is None:
        raise DataError(f"The model does not say which column of {table.name} is the label.", "Name it with `label`.")
    (found,) = table.find([name], "The true classes are needed: name their column with `label`.")
    if found in features:
        raise OptionError(f"The column '{name}' is a feature.", "Give `label` another.")
    return found


def _weights(model: Model, table: Table, is_needed: bool) -> str | None:
    name = model.training.weights if model.training else None
    if name is None or not (is_needed or table.index.matches(name)):
        return None
    table.find([name], "The model was trained with these weights, so `cv` needs them.")
    return name


def _groups(model: Model, table: Table, taken: set[int], given: str | None, is_needed: bool) -> str | None:
    name = given or model.trained_groups
    if name is None or name == NO_GROUPS or not (is_needed or given or table.index.matches(name)):
        return None
    (found,) = table.find([name], "" if given else "The model was trained with these groups, so `cv` needs them.")
    if found in taken:
        raise OptionError(f"The column '{name}' is a feature or the label.", "Give `groups` another, or train with it.")
    return name
