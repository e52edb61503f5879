import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from matplotlib.collections import PathCollection
from scipy.stats import norm
from sklearn.metrics import roc_curve
from support import (
    COMMAND,
    IRIS,
    TEXTBOOK,
    WINE,
    blobs,
    rings,
    typed,
    words,
    write,
)


def test_a_plot_from_a_notebooks_shell():
    environment = os.environ | {"MPLBACKEND": "module://absent"}
    subprocess.run(
        [*COMMAND, "boundary", TEXTBOOK, "--plot", "p.png"], env=environment, check=True, capture_output=True
    )
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("features", ["petal_width", "petal_width,sepal_width", "petal_width,sepal_width,petal_length"])
def test_plots_show_names_as_text_and_are_repeatable(cli, features):
    name = r"_[/b] $\nope{$"
    data = write("t.csv", IRIS.read_text().replace("setosa", name))
    model = cli.train(data, "--features", features, "--covariance", "full")
    for path in ("one.svg", "two.svg"):
        assert name in cli("boundary", model, "--plot", path, "--data", data).out
    picture = Path("one.svg").read_text(encoding="utf-8")
    assert picture == Path("two.svg").read_text(encoding="utf-8")
    assert name in picture
    assert "misclassified" in picture
    assert ("these two axes alone" in picture) == (features.count(",") == 2)


@pytest.mark.parametrize(("name", "start"), [("plot.PNG", b"\x89PNG"), ("plot.pdf", b"%PDF")])
def test_plot_formats_and_rows_without_labels(cli, name, start):
    cli("boundary", TEXTBOOK, "--plot", name, "--data", write("t.csv", "x1,x2\n3,4\n2,-1\n"))
    assert Path(name).read_bytes().startswith(start)


def test_a_mixture_has_no_equation_and_each_component_is_drawn(cli, drawn):
    model = cli.train(write("t.csv", rings(400)), "--components", 4)
    assert "--components 1" in words(cli("boundary", model, "--plot", "p.svg", "--title", "Rings").out)
    assert not {"linear", "constant"} & cli.report("boundary", model)["boundaries"][0].keys()
    assert sum(len(line.get_xdata()) == 200 for line in drawn[0].lines) == 8
    assert drawn[0].get_title("left") == "Rings"


def test_a_plot_has_the_canonical_scores_on_one_scale_and_no_needless_caption(cli, drawn):
    model = cli.train(IRIS, "--covariance", "shared")
    cli("boundary", model, "--plot", "p.svg", "--data", IRIS, "--axes", "CV2,cv1")
    points = np.concatenate([c.get_offsets() for c in drawn[0].collections if isinstance(c, PathCollection)][:3])
    np.testing.assert_allclose(
        points, cli.classify(model, IRIS, "--canonical")[["cv2", "cv1"]].astype(float), atol=1e-9
    )
    assert drawn[0].get_aspect() == 1
    assert "axes alone" not in Path("p.svg").read_text(encoding="utf-8")
    cli.refuses("boundary", model, "--axes", "CV1,CV3", naming=["2 canonical variates"], status=2)


def test_the_ticks_of_a_transformed_axis_are_in_its_own_unit(cli, drawn):
    cli("boundary", cli.train(IRIS, "--log", "petal_width"), "--axes", "petal_width,sepal_width", "--plot", "p.png")
    labels = [float(label.get_text()) for label in drawn[0].get_xticklabels()]
    np.testing.assert_allclose(np.log(labels), drawn[0].get_xticks())
    assert len(labels) > 3


def test_an_axis_whose_ends_round_to_one_number_is_still_drawn(cli, drawn):
    transforms = {"x1": {"kind": "asinh", "centre": 1e150}}
    model = typed(("a", 0.5, [0]), ("b", 0.5, [2]), covariance=[1], transforms=transforms)
    with np.errstate(all="ignore"):
        cli("boundary", model, "--plot", "p.svg")
    assert "1e+150" in [text.get_text() for text in drawn[0].texts]


SHARED = "--covariance", "shared"


def test_the_roc_plot_draws_the_measured_curve_the_theoretical_one_and_the_rule(cli, drawn):
    model, frame = typed(("a", 0.5, [0]), ("b", 0.5, [1.5]), covariance=[1]), blobs(200, 1).rename(columns={"v0": "x1"})
    cli("error-rate", model, write("t.csv", frame), "--roc", "--theory", "--plot", "p.svg")
    measured, theoretical, _, rule = (line.get_xydata() for line in drawn[0].lines)
    alarms, hits, _ = roc_curve(frame.y == "b", frame.x1, drop_intermediate=False)
    np.testing.assert_allclose(measured[::-1], np.c_[alarms, hits], atol=1e-12)
    np.testing.assert_allclose(theoretical[:, 1], norm.sf(norm.isf(theoretical[:, 0]) - 1.5), atol=1e-9)
    np.testing.assert_allclose(rule[0], (frame.x1 > 0.75).groupby(frame.y).mean())
    assert drawn[0].get_title("left").endswith("detecting 'b'")


def test_the_score_plot_draws_the_densities_and_the_rows(cli, drawn):
    model, frame = (
        typed(("a", 0.5, [0]), ("b", 0.5, [2]), covariance=[1]),
        blobs(4000, 1, gap=2).rename(columns={"v0": "x1"}),
    )
    cli("error-rate", model, write("t.csv", frame), "--positive", "a", "--plot", "p.svg")
    for line, bars, mean in zip(drawn[0].lines, drawn[0].patches, (-2, 2), strict=False):
        np.testing.assert_allclose(line.get_ydata(), norm.pdf(line.get_xdata(), mean, 2), atol=1e-3)
        heights, edges, _ = bars.get_data()
        np.testing.assert_allclose(heights, norm.pdf((edges[1:] + edges[:-1]) / 2, mean, 2), atol=0.07)
    assert drawn[0].get_xlabel() == "log P(a | x) / P(b | x)" and len(drawn[0].patches) == 2


def test_the_confusion_and_reliability_plots_draw_the_reports_figures(cli, drawn):
    model = cli.train(WINE, "--features", "alcohol", *SHARED)
    found = cli.report("error-rate", model, WINE, "--plot", "p.svg")["observed"]
    counts = np.array(found["confusion"])
    np.testing.assert_allclose(drawn[0].images[0].get_array(), 100 * counts / counts.sum(axis=1, keepdims=True))
    cli("error-rate", model, WINE, "--calibration", "--plot", "p.svg")
    bins = [(entry["mean_posterior"], entry["share"]) for entry in found["calibration"] if entry["rows"]]
    np.testing.assert_allclose(drawn[1].lines[1].get_xydata(), bins)


def test_a_picture_of_noise_gives_the_held_out_error(cli, drawn):
    model = cli.train(write("t.csv", blobs(40, 100, gap=0)), "--pooling", 1, "--shrinkage", 0.1)
    cli("boundary", model, "--data", "t.csv", "--plot", "p.svg")
    error = cli.report("error-rate", model)["leave_one_out"]["error_rate"]
    assert f"erred on {error:.1%} of held-out rows" in words(drawn[0].texts[-1].get_text())
