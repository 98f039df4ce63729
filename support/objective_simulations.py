"""Simulated tables for the metrics that go with an objective."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit
from simulations import SLOPES, Case
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.multioutput import MultiOutputClassifier

QUERY = 10
CUTS = np.array([0.0, 2.0])


def fitted(model, slopes, intercept=0.0):
    model.n_features_in_, model.coef_, model.intercept_ = len(SLOPES), slopes, intercept
    return model


@dataclass(frozen=True)
class ByObjective(Case):
    """`predicted`, `labels` and `lost` are reckoned without Sensiflow."""

    def model(self):
        return fitted(LinearRegression(), SLOPES)

    def predicted(self, X):
        return X @ SLOPES

    def moved(self, own, predicted):
        return self.lost(own, predicted)

    def draw(self, rng, rows):
        X = self.features(rng, rows)
        return X, self.labels(rng, X), np.ones(rows)

    def truth(self, rows):
        rng = np.random.default_rng(12345)
        X, y, _ = self.draw(rng, rows)
        own, rises = self.predicted(X), []
        for column in range(len(SLOPES)):
            changed = X.copy()
            changed[:, column] = rng.permutation(X[:, column])
            after = self.predicted(changed)
            rises.append([self.moved(own, after), self.lost(y, after) - self.lost(y, own)])
        sensitivity, importance = np.array(rises).T
        return np.stack([sensitivity, importance, 100 * sensitivity / sensitivity.sum()])


class Quantile(ByObjective):
    def model(self):
        return fitted(LinearRegression(), SLOPES, logit(0.9))

    def predicted(self, X):
        return X @ SLOPES + logit(0.9)

    def labels(self, rng, X):
        return X @ SLOPES + rng.logistic(size=len(X))

    def lost(self, y, predicted):
        return metrics.mean_pinball_loss(y, predicted, alpha=0.9)


class Counts(ByObjective):
    def model(self):
        return self.predicted

    def predicted(self, X):
        return np.exp(X @ SLOPES / 3)

    def labels(self, rng, X):
        return rng.poisson(self.predicted(X))

    def lost(self, y, predicted):
        return metrics.mean_tweedie_deviance(y, predicted, power=1.5 if "tweedie" in self.metric else 1)


class OfScores(ByObjective):
    def moved(self, own, predicted):
        return 1 - metrics.r2_score(own, predicted)


class Queries(OfScores):
    @property
    def units(self):
        return np.arange(self.rows) // QUERY

    def labels(self, rng, X):
        return np.digitize(X @ SLOPES + rng.logistic(size=len(X)), [0.5, 2, 3.5])

    def lost(self, y, predicted):
        gains, scores = y.reshape(-1, QUERY), predicted.reshape(-1, QUERY)
        relevant = gains.any(axis=1)
        return (1 - metrics.ndcg_score(gains[relevant], scores[relevant], ignore_ties=True)) * relevant.mean()


class Lives(OfScores):
    def labels(self, rng, X):
        ends, leaves = rng.exponential(np.exp(X @ SLOPES / 2)), rng.exponential(3, len(X))
        return np.column_stack([np.minimum(ends, leaves), ends < leaves])

    def lost(self, y, predicted):
        """From pairs of rows that lie a few places apart."""
        times, seen = y.T
        steps = (1, 2, 3, -1, -2, -3)
        first = np.concatenate([(seen > 0) & (times < np.roll(times, step)) for step in steps])
        return np.concatenate([predicted > np.roll(predicted, step) for step in steps])[first].mean()


class Anomalies(OfScores):
    def model(self):
        return Detector()

    def labels(self, rng, X):
        return (X @ SLOPES + rng.logistic(size=len(X)) < -4) * 1

    def lost(self, y, predicted):
        return 1 - metrics.roc_auc_score(y, -predicted)


class Detector:
    def score_samples(self, X):
        return X @ SLOPES


class Flags(ByObjective):
    def model(self):
        model = MultiOutputClassifier(LogisticRegression())
        model.estimators_ = [fitted(LogisticRegression(), SLOPES[None], -cut[None]) for cut in CUTS]
        model.classes_ = [np.arange(2) for _ in CUTS]
        for each in model.estimators_:
            each.classes_ = np.arange(2)
        return model

    def predicted(self, X):
        return expit((X @ SLOPES)[:, None] - CUTS)

    def labels(self, rng, X):
        return (rng.random((len(X), len(CUTS))) < self.predicted(X)) * 1

    def lost(self, y, predicted):
        return np.square(y - predicted).mean()


CASES = [
    kind(name, rows, metric)
    for kind, name, metric in [
        (Quantile, "Pinball loss at 0.9", "pinball@0.9"),
        (Counts, "Poisson deviance", "neg_mean_poisson_deviance"),
        (Counts, "Tweedie deviance", "tweedie@1.5"),
        (Queries, "NDCG in queries of ten", "ndcg"),
        (Lives, "Concordance", "concordance"),
        (Anomalies, "A detector's AUC", None),
        (Flags, "Two labels a row, Brier", None),
    ]
    for rows in (300, 2000)
]
