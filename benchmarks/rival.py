"""The scripts that bayescli replaces: `rival.py polars|pandas train|classify COVARIANCE DATA MODEL OUTPUT`.

With Polars it is the fastest that we could write around scikit-learn; with pandas it is the usual one.
"""

import pickle
import sys
from pathlib import Path


def estimator(covariance):
    """The default, auto, is set against the untuned QDA."""
    if covariance == "diagonal":
        from sklearn.naive_bayes import GaussianNB

        return GaussianNB()
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis

    if covariance == "shared":
        return LinearDiscriminantAnalysis(solver="lsqr" if library == "polars" else "svd")
    return QuadraticDiscriminantAnalysis(solver="eigen" if library == "polars" else "svd")


def with_polars():
    import polars as pl

    frame = pl.read_csv(sys.stdin.buffer.read() if data == "-" else data)
    features = [name for name in frame.columns if name.startswith("x")]
    x = frame.select(features).to_numpy()
    if command == "train":
        classes = frame["class"].unique().sort()
        label = frame["class"].cast(pl.Enum(classes)).to_physical().to_numpy()
        model.write_bytes(pickle.dumps((estimator(covariance).fit(x, label), classes.to_list())))
    else:
        fitted, classes = pickle.loads(model.read_bytes())
        posteriors = fitted.predict_proba(x)
        scores = {f"p_{name}": posteriors[:, k] for k, name in enumerate(classes)}
        decision = pl.Series(classes).gather(posteriors.argmax(axis=1))
        frame.drop(features).with_columns(decision=decision, **scores).write_csv(output)


def with_pandas():
    import pandas as pd

    frame = pd.read_csv(sys.stdin.buffer if data == "-" else data)
    features = [name for name in frame.columns if name.startswith("x")]
    if command == "train":
        model.write_bytes(pickle.dumps(estimator(covariance).fit(frame[features], frame["class"])))
    else:
        fitted = pickle.loads(model.read_bytes())
        posteriors = fitted.predict_proba(frame[features])
        scores = {f"p_{name}": posteriors[:, k] for k, name in enumerate(fitted.classes_)}
        decision = fitted.classes_[posteriors.argmax(axis=1)]
        frame.drop(columns=features).assign(decision=decision, **scores).to_csv(output, index=False)


if __name__ == "__main__":
    library, command, covariance, data, model, output = sys.argv[1:]
    model = Path(model)
    with_polars() if library == "polars" else with_pandas()
