import time

import pytest


@pytest.fixture(scope="session")
def eventually():
    def wait(condition, seconds=240):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline, "it never came true"
            time.sleep(0.25)
        return found

    return wait
