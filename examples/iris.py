"""What a small forest leans on to tell irises apart, on the training set beside the test set."""

import pandas as pd
from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

import sensiflow

X, y = load_iris(return_X_y=True, as_frame=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.3, random_state=12)
model = RandomForestClassifier(n_estimators=3, random_state=32).fit(X_train, y_train)

result = sensiflow.measure(
    model, X_test, y_test, train=(X_train, y_train), metric="accuracy", repeats=30, fast="always"
)

print(f"Accuracy: {result.train_scores.score:.1%} on train, {result.scores.score:.1%} on test.")
print(f"How many times the errors grow when a feature is permuted (route: {result.plan.route}):")
print(pd.DataFrame({"train": result.train["ratio"], "test": result.table["ratio"]}).round(1))
