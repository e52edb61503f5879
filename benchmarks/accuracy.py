"""The 10-fold error of the default against scikit-learn's Gaussian classifiers, on data that ship with that package."""

import warnings

import numpy as np
from sklearn import datasets
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.naive_bayes import GaussianNB
from timing import header, row

import bayescli

PEERS = {
    "LDA": LinearDiscriminantAnalysis(),
    "LDA, shrunk": LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
    "QDA": QuadraticDiscriminantAnalysis(),
    "QDA, shrunk": QuadraticDiscriminantAnalysis(solver="eigen", shrinkage="auto", tol=0),
    "GaussianNB": GaussianNB(),
}


def problems():
    for name in ("iris", "wine", "breast_cancer", "digits"):
        yield name, getattr(datasets, f"load_{name}")(as_frame=True).frame
    yield "digits, first 200 rows", datasets.load_digits(as_frame=True).frame[:200]
    diabetes = datasets.load_diabetes(as_frame=True, scaled=False).frame
    yield "diabetes, above the median or not", diabetes.assign(target=(diabetes.target > diabetes.target.median()) * 1)


def ours(training, test):
    return bayescli.train(training, "target").classify(test).decision.astype(int)


def peer(estimator):
    def decide(training, test):
        return estimator.fit(training.drop(columns="target"), training.target).predict(test.drop(columns="target"))

    return decide


def error(decide, frame):
    folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=3, random_state=0).split(frame, frame.target)
    try:
        wrong = [decide(frame.iloc[training], frame.iloc[test]) != frame.target.iloc[test] for training, test in folds]
    except np.linalg.LinAlgError:
        return np.nan
    return np.concatenate(wrong).mean()


def cells(errors):
    return ("refused" if np.isnan(value) else f"{value:.1%}" for value in errors)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="sklearn")
    header("Data", "bayescli", *PEERS)
    table = []
    for name, frame in problems():
        table.append([error(decide, frame) for decide in (ours, *map(peer, PEERS.values()))])
        row(name, *cells(table[-1]))
    row("Mean", *cells(np.mean(table, axis=0)))
