"""Each public file as it lies, with a model trained on it as its users would."""

import lightgbm
import pandas as pd
import pytest
from data.samples import pipeline, read
from pandas.testing import assert_frame_equal
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

ADULT = [f"c{at}" for at in range(14)] + ["income"]


def costa_rica(file):
    table = pd.read_csv(file).drop(columns=["Id", "idhogar"])
    for name in ("dependency", "edjefe", "edjefa"):
        table[name] = pd.to_numeric(table[name].replace({"yes": "1", "no": "0"}))
    return table


def telco(file):
    table = pd.read_csv(file).drop(columns="customerID")
    return table.assign(TotalCharges=pd.to_numeric(table.TotalCharges, errors="coerce"))


def titanic(file):
    return pd.read_csv(file).dropna(how="all").drop(columns=["name", "ticket"])


def adult(**options):
    return lambda file: pd.read_csv(file, names=ADULT, **options)


NO_HEADER = {"header": False, "target": "-1"}
CASES = {
    "costa rica": ("costa_rica/train.csv", costa_rica, "Target", {}),
    "adult": ("adult/adult.data", adult(skipinitialspace=True, na_values="?"), "income", NO_HEADER),
    "adult with spaces": ("adult/adult.data", adult(), "income", {"columns": ADULT}),
    "california": ("california/housing.csv", pd.read_csv, "median_house_value", {}),
    "ames": ("ames/train.csv", pd.read_csv, "SalePrice", {}),
    "ames with None": (
        "ames/train.csv",
        lambda file: pd.read_csv(file, keep_default_na=False, na_values="NA"),
        "SalePrice",
        {},
    ),
    "bike": ("bike/hour.csv", lambda file: pd.read_csv(file).drop(columns="dteday"), "cnt", {}),
    "bank": ("bank/bank.csv", lambda file: pd.read_csv(file, sep=";"), "y", {}),
    "titanic": ("titanic/titanic3.csv", titanic, "survived", {}),
    "telco": ("telco/Telco-Customer-Churn.csv", telco, "Churn", {}),
    "electricity": ("elec/elec.csv", pd.read_csv, "class", {}),
}


@pytest.mark.parametrize("booster", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_the_model_gets_the_rows_that_it_was_trained_on(shared_data, case, booster):
    file, load, target, options = CASES[case]
    table = load(shared_data / file)
    features = [name for name in table if name != target]
    regression = table[target].nunique() > 10
    if booster:
        table = table.astype(dict.fromkeys(table[features].select_dtypes(exclude="number"), "category"))
        kind = lightgbm.LGBMRegressor if regression else lightgbm.LGBMClassifier
        model = kind(n_estimators=1, verbose=-1, n_jobs=1).fit(table[features], table[target])
    else:
        tree = (DecisionTreeRegressor if regression else DecisionTreeClassifier)(max_depth=1)
        model = pipeline(table, tree, target, features)
    dataset = read(shared_data / file, model, **{"target": target} | options)
    assert_frame_equal(dataset.X, table[features], check_dtype=case != "titanic", check_exact=True)
    assert dataset.y.tolist() == table[target].tolist()


def test_madelon_has_no_header_and_its_labels_apart(shared_data):
    data, labels = (shared_data / "madelon" / f"madelon_valid.{suffix}" for suffix in ("data", "labels"))
    X, y = (pd.read_csv(file, sep=r"\s+", header=None) for file in (data, labels))
    model = DecisionTreeClassifier(max_depth=1).fit(X, y)
    dataset = read(data, model, header=False, labels=str(labels))
    assert (X.to_numpy() == dataset.X).all()
    assert dataset.y.tolist() == y[0].tolist()
