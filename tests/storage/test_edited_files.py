"""Whatever is done to one key of a saved file, a command works or says what is wrong. It never ends in a traceback."""

import copy
import json

import numpy as np
import pytest
from support import ROOT, blobs, read_json, with_holes, write

# Numbers at the edge of a double's range may make NumPy warn, which is no traceback outside the tests.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

EDITS_OF_A_FILE = 20  # of some hundreds; raise it after a change to a format
REMOVED = object()

COLUMNS = ["--label", "y", "--ignore", "w,g"]
MODELS = {
    "textbook": [*COLUMNS, "--covariance", "full"],
    "selected": [*COLUMNS, "--covariance", "shared", "--select", 2, "--costs", "a:b=3"],
    "mixture": ["--label", "y", "--weights", "w", "--groups", "g", "--components", 2, "--calibrate", "--log", "v0"],
}
MOMENTS = {
    "whole": COLUMNS,
    "sampled": ["--label", "y", "--weights", "w", "--groups", "g", "--log", "v0", "--sample", 60],
}
MODEL_COMMANDS = [
    ["inspect", "edited.json"],
    ["inspect", "edited.json", "--format", "csv"],
    ["boundary", "edited.json"],
    ["classify", "edited.json", "rows.csv", "--details", "--explain", 1, "--canonical"],
    ["error-rate", "edited.json", "rows.csv", "--cv", 2],
]
MOMENTS_COMMANDS = [
    ["train", "edited.json", "--covariance", "full"],
    ["train", "edited.json", "rows.csv", "--components", 1],
    ["accumulate", "edited.json", "saved.json"],
]


def write_rows():
    frame = blobs(120, 2, gap=2)
    frame["v0"] = np.exp(frame.v0)
    frame.insert(2, "site", np.resize(list("pqrqp"), len(frame)))
    frame = with_holes(frame, 0.05)
    return write("rows.csv", frame.assign(w=np.resize([1, 2], len(frame)), g=np.arange(len(frame)) % 30))


def paths_in(value, path=()):
    """Yield the path of every key, and of the first item of every list."""
    if isinstance(value, dict):
        steps = list(value)
    elif isinstance(value, list) and value:
        steps = [0]
    else:
        steps = []
    for step in steps:
        yield *path, step
        yield from paths_in(value[step], (*path, step))


def replacements(value):
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int):
        return [0, 1, -1, value + 1, 10**6, 10**30, 10**400]
    if isinstance(value, float):
        return [0, 1, -2, 2 * value, 5e-324, 1e-200, 1e150, 1e300, -1e308]
    if isinstance(value, str):
        return ["", "other", "v1", "site"]
    if isinstance(value, list):
        return [[], ["other"], value + value[-1:]]
    if isinstance(value, dict):
        renamed = {"other" if position == 0 else key: item for position, (key, item) in enumerate(value.items())}
        return [{}, renamed]
    return [0, "other"]


def edits_of(document):
    """Yield each path with each value that might be put there."""
    for path in paths_in(document):
        for value in [REMOVED, None, *replacements(at(document, path))]:
            yield path, value


def at(document, path):
    for step in path:
        document = document[step]
    return document


def edited(document, path, value):
    document = copy.deepcopy(document)
    parent = at(document, path[:-1])
    if value is REMOVED:
        del parent[path[-1]]
    else:
        parent[path[-1]] = value
    return json.dumps(document)


def run_on_edits(cli, document, commands):
    edits = list(edits_of(document))
    for i in np.random.default_rng(0).choice(len(edits), EDITS_OF_A_FILE, replace=False):
        write("edited.json", edited(document, *edits[i]))
        for command in commands:
            try:
                cli(*command, status=[0, 1, 2, 3])
            except Exception as error:
                error.add_note(f"{command} after the edit {edits[i]}")
                raise


@pytest.mark.parametrize("kind", MODELS)
def test_an_edited_model_gives_no_traceback(cli, kind):
    run_on_edits(cli, cli.fit(write_rows(), *MODELS[kind]), MODEL_COMMANDS)


@pytest.mark.parametrize("kind", MOMENTS)
def test_edited_moments_give_no_traceback(cli, kind):
    cli("accumulate", write_rows(), *MOMENTS[kind], "-o", "saved.json")
    run_on_edits(cli, read_json("saved.json"), MOMENTS_COMMANDS)


def test_edited_moments_of_version_1_give_no_traceback(cli):
    saved = write("saved.json", (ROOT / "tests/fixtures/moments-1.json").read_bytes())
    run_on_edits(cli, read_json(saved), MOMENTS_COMMANDS)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("training.statistics.features", 0),
        ("training.statistics.features", 10**400),
        ("training.wilks_lambda", 5e-324),
        ("training.box_m.df", 10**400),
        ("training.leave_one_out.rows", 10**400),
        ("training.steps.log", ["other"]),
        ("training.steps.sample", 0),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_figure_of_training_that_cannot_be_is_named(cli, key, value):
    document = cli.fit(write_rows(), *MODELS["textbook"])
    cli.refuses("inspect", write("edited.json", edited(document, key.split("."), value)), naming=[f"'{key}'"])


@pytest.mark.parametrize(
    ("path", "value", "key"),
    [
        (["unlabelled"], 10**30, "unlabelled"),
        (["classes", 0, "rows"], 10**30, "classes[0].rows"),
        (["classes", 0, "population"], 10**30, "classes[0].population"),
        (["classes", 0, "moments", "rows"], 10**30, "classes[0].moments.rows"),
        (["ranges", "v0"], [1], "ranges.v0[1]"),
        (["sample", "group"], None, "sample.group"),
        (["columns", "groups"], "", "columns.groups"),
    ],
)
def test_a_key_of_the_moments_that_cannot_be_is_named(cli, path, value, key):
    cli("accumulate", write_rows(), *MOMENTS["sampled"], "-o", "saved.json")
    cli.refuses("train", write("edited.json", edited(read_json("saved.json"), path, value)), naming=[f"'{key}'"])
