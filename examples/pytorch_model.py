"""Any model can be measured through a function of the table. This one is a small PyTorch network.

    python examples/pytorch_model.py
    sensiflow measure examples/pytorch_model.py:predict iris.csv --target target

The first command writes iris.csv. A real module would load its weights where this one trains them.
"""

import numpy as np
import pandas as pd
import torch
from sklearn.datasets import load_iris

IRIS = load_iris(as_frame=True)
COLUMNS = list(IRIS.feature_names)


def as_tensor(table: pd.DataFrame) -> torch.Tensor:
    return torch.tensor(table[COLUMNS].to_numpy(np.float32))


def train() -> torch.nn.Module:
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(4, 16), torch.nn.Tanh(), torch.nn.Linear(16, 3))
    optimizer = torch.optim.Adam(network.parameters(), lr=0.02)
    rows, labels = as_tensor(IRIS.data), torch.tensor(IRIS.target.to_numpy())
    for _ in range(150):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(network(rows), labels).backward()
        optimizer.step()
    return network.eval()


NETWORK = train()


def predict(table: pd.DataFrame) -> np.ndarray:
    """A row of class probabilities for each row of the table."""
    with torch.inference_mode():
        return NETWORK(as_tensor(table)).softmax(dim=1).numpy()


if __name__ == "__main__":
    IRIS.frame.to_csv("iris.csv", index=False)
