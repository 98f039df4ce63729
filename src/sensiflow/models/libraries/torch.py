"""PyTorch, whose models come wrapped in a function."""

from collections.abc import Callable, Mapping
from typing import Any

from sensiflow.models.library import Library


class Torch(Library):
    title, packages = "PyTorch", ("torch",)

    def states(self) -> Mapping[str, Callable[[Any], Any]]:
        return {"Tensor": lambda tensor: tensor.detach().cpu().double().numpy()}


LIBRARY = Torch()
