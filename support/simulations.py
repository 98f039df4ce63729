"""Simulated tables whose true figures are known, to hold the intervals to."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression

import sensiflow

SLOPES = np.array([1.5, 1.0, 0.7, 0.4])
FIGURES = ("sensitivity", "importance", "share")
HOUSEHOLD = 5


def hamming(truth, predicted):
    return np.mean(truth != predicted)


def disagreement(truth, predicted):
    """1 less Cohen's kappa."""
    chance = truth.mean() * (1 - predicted.mean()) + predicted.mean() * (1 - truth.mean())
    return hamming(truth, predicted) / chance


def root_error(truth, predicted):
    return np.sqrt(np.mean((truth - predicted) ** 2))


def median_error(truth, predicted):
    return np.median(np.abs(truth - predicted))


@dataclass(frozen=True)
class Case:
    name: str
    rows: int
    metric: object = "r2"
    spread: str = "normal"
    perturbation: str = "permute"
    intercept: float | None = None
    """Of a classifier; None for a regressor."""
    clustered: bool = False
    weighted: bool = False
    sample: int | None = None

    @property
    def units(self):
        return np.arange(self.rows) // HOUSEHOLD if self.clustered else None

    def model(self):
        model = LinearRegression() if self.intercept is None else LogisticRegression()
        model.n_features_in_ = len(SLOPES)
        if self.intercept is None:
            model.coef_, model.intercept_ = SLOPES, 0.0
        else:
            model.coef_, model.intercept_, model.classes_ = (
                SLOPES[None],
                np.array([self.intercept]),
                np.arange(2),
            )
        return model

    def features(self, rng, rows):
        if self.spread == "uniform":
            return rng.uniform(-2, 2, (rows, len(SLOPES)))
        return getattr(rng, self.spread)(size=(rows, len(SLOPES)))

    def draw(self, rng, rows):
        X, noise = self.features(rng, rows), rng.logistic(size=rows)
        if self.clustered:
            shared = self.features(rng, rows // HOUSEHOLD).repeat(HOUSEHOLD, axis=0)
            X, noise = 0.8**0.5 * shared + 0.2**0.5 * X, noise[::HOUSEHOLD].repeat(HOUSEHOLD)
        y = X @ SLOPES + noise
        weight = np.where(X[:, 0] > 0, 3.0, 1.0) if self.weighted else np.ones(rows)
        return X, y if self.intercept is None else (y + self.intercept > 0).astype(int), weight

    def loss(self, truth, X, weight):
        score = X @ SLOPES + (self.intercept or 0)
        if callable(self.metric):
            return self.metric(truth, score if self.intercept is None else score > 0)
        if self.metric == "brier":
            return 2 * np.average((expit(score) - truth) ** 2, weights=weight)
        if self.intercept is None:
            error = np.average((score - truth) ** 2, weights=weight)
            return error / np.cov(truth, aweights=weight) if self.metric == "r2" else error
        if self.metric == "roc_auc":
            return 1 - metrics.roc_auc_score(truth, score)
        if self.metric == "f1_macro":
            return 1 - metrics.f1_score(truth, score > 0, average="macro")
        return hamming(truth, score > 0)

    def truth(self, rows):
        rng = np.random.default_rng(12345)
        X, y, weight = self.draw(rng, rows)
        own = X @ SLOPES + (self.intercept or 0)
        if self.intercept is not None:
            own = expit(own) if self.metric == "brier" else own > 0
        rises = []
        for column in range(len(SLOPES)):
            changed = X.copy()
            donors = rng.choice(rows, rows, p=weight / weight.sum())
            changed[:, column] = 0 if self.perturbation == "missing" else X[donors, column]
            rises.append(
                [self.loss(truth, changed, weight) - self.loss(truth, X, weight) for truth in (own, y)]
            )
        sensitivity, importance = np.array(rises).T
        return np.stack([sensitivity, importance, 100 * sensitivity / sensitivity.sum()])

    def coverage(self, trials, truth_rows=2_000_000):
        """For each figure, the part of all trials and features whose interval holds the truth."""
        truth, model, hits = self.truth(truth_rows), self.model(), []
        for trial in range(trials):
            X, y, weight = self.draw(np.random.default_rng(trial), self.rows)
            table = sensiflow.measure(
                model,
                X,
                y,
                metric=self.metric,
                perturbation=self.perturbation,
                sample_weight=weight if self.weighted else None,
                unit=self.units,
                rows=self.sample,
                seed=trial,
                curves=False,
                workers=1,
            ).table.sort_index()
            low, high = (
                table[[f"{figure}_{end}" for figure in FIGURES]].to_numpy().T for end in ("low", "high")
            )
            hits.append((low <= truth) & (truth <= high))
        return np.mean(hits, axis=0)


SQUARED = "neg_mean_squared_error"
CASES = [
    *(Case("Regression, R²", rows) for rows in (300, 5000)),
    *(Case("Classification, Brier", rows, "brier", intercept=0) for rows in (300, 5000)),
    Case("Accuracy", 1000, "accuracy", intercept=0),
    *(Case("AUC", rows, "roc_auc", intercept=0) for rows in (300, 5000)),
    Case("Macro F1", 1000, "f1_macro", intercept=-2),
    Case("The user's own function", 1000, hamming, intercept=0),
    *(
        Case("Own function, a ratio, with a 15% class", rows, disagreement, intercept=-2.8)
        for rows in (300, 2000)
    ),
    *(Case("Own function, a root of a mean", rows, root_error) for rows in (300, 2000)),
    *(Case("Own function, a median", rows, median_error) for rows in (300, 2000)),
    Case("Sample weights", 1000, weighted=True),
    *(Case("Households of five, with `unit`", rows, clustered=True) for rows in (300, 2000)),
    Case("A 1% class, topped up in 1,000", 40_000, "brier", intercept=-6.3, sample=1000),
    Case("The same by AUC", 40_000, "roc_auc", intercept=-6.3, sample=1000),
    Case("`uniform`", 1000, spread="uniform", perturbation="uniform"),
    Case("`missing`", 1000, perturbation="missing"),
    Case("`conditional`", 1000, perturbation="conditional"),
    *(Case("Exponential features", rows, SQUARED, "exponential") for rows in (300, 5000)),
    *(Case("Lognormal features", rows, SQUARED, "lognormal") for rows in (300, 5000)),
    Case("Lognormal features, R²", 300, spread="lognormal"),
]
