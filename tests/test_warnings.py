import warnings

import pytest

pytestmark = pytest.mark.quick


@pytest.mark.parametrize("kind", [DeprecationWarning, PendingDeprecationWarning, FutureWarning])
def test_a_deprecated_call_of_our_own_fails_the_tests(kind):
    with pytest.raises(kind):
        warnings.warn_explicit("going away", kind, "steps.py", 1, module="sensiflow.engine.steps")
