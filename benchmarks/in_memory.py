"""Time the Python interface against scikit-learn's QDA and mixtures, and the computing of theoretical error tables."""

import statistics
import time
import warnings

import numpy as np
import pandas as pd
from generate import gaussian_classes
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.mixture import GaussianMixture
from timing import header, row

import bayescli
from bayescli.theory.error_rates import theoretical_error


def seconds(*functions, rounds=5):
    def once(function):
        start = time.perf_counter()
        function()
        return time.perf_counter() - start

    return [statistics.median(times) for times in zip(*(map(once, functions) for _ in range(rounds)), strict=True)]


def as_frame(x, label):
    return pd.DataFrame(x).add_prefix("x").assign(label=label)


def interface(shape):
    frame = as_frame(*gaussian_classes(*shape))
    features, label = frame.drop(columns="label"), frame["label"]
    rival = QuadraticDiscriminantAnalysis(solver="eigen").fit(features, label)
    model = bayescli.train(frame, "label", covariance="full")
    for job, functions in {
        "train": (lambda: bayescli.train(frame, "label", covariance="full"), lambda: rival.fit(features, label)),
        "classify": (lambda: model.classify(features), lambda: rival.predict_proba(features)),
    }.items():
        ours, theirs = seconds(*functions, rounds=5 if len(frame) > 1000 else 101)
        row(" × ".join(f"{n:,}" for n in shape), job, f"{ours:.3g} s", f"{theirs:.3g} s", f"{theirs / ours:.1f}")


def mixture():
    x, label = gaussian_classes(200_000, 20, 2)
    frame = as_frame(x, label)
    model = bayescli.train(frame, "label", components=100, pooling=0.5)
    rivals = [
        GaussianMixture(100, max_iter=1, init_params="random_from_data").fit(x[label == k][:5000]) for k in (0, 1)
    ]
    ours, theirs = seconds(
        lambda: model.classify(frame), lambda: [rival.score_samples(x) for rival in rivals], rounds=3
    )
    row("200,000 × 20 × 2", "classify, 200 components", f"{ours:.3g} s", f"{theirs:.3g} s", f"{theirs / ours:.1f}")


def theory(name, x, label):
    model = bayescli.train(as_frame(x, label), "label", covariance="full")._model
    (took,) = seconds(lambda: theoretical_error(model), rounds=3)
    row(name, f"{took:.2g} s", f"{theoretical_error(model).standard_error:.1g}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    header("Shape", "Job", "bayescli", "scikit-learn", "Ratio")
    for shape in ((2_000_000, 20, 5), (100_000, 200, 10), (150, 4, 3)):
        interface(shape)
    mixture()
    header("Theoretical table, with one job", "Time", "Standard error of the total")
    for features in (2, 50, 500):
        theory(f"2 classes, {features} features", *gaussian_classes(5000, features, 2))
    theory("iris", *load_iris(return_X_y=True))
    x, label = gaussian_classes(20_000, 16, 26)
    theory("26 classes, 16 features, overlapping", x, label)
    means = np.array([x[label == k].mean(axis=0) for k in range(26)])
    theory("26 classes, 16 features, three times as far apart", x + 2 * means[label], label)
