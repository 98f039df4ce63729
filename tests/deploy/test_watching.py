import pytest

from sensiflow import InputError
from sensiflow.flows.serve import watching

pytestmark = pytest.mark.quick

ONE = '[defaults]\nmodel = "m.joblib"\ndata = "d.csv"\n[monitors.one]\n'
TWO = f"{ONE}[monitors.two]\n"


class Clock:
    now = 1000.0

    def monotonic(self):
        return self.now


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "time", Clock())
    for name in ("m.joblib", "d.csv"):
        (tmp_path / name).touch()
    (tmp_path / "sensiflow.toml").write_text(TWO)
    return watching.WatchedFile(tmp_path / "sensiflow.toml")


def changed_after(file, seconds):
    file.has_changed()
    watching.time.now += seconds
    return file.has_changed()


def test_a_change_counts_once_the_file_has_stood_still_and_then_only_once(file):
    assert not changed_after(file, 100)
    for name in ("three", "four"):
        file.path.write_text(f"{TWO}[monitors.{name}]\n")
        assert not changed_after(file, 1.5)
    assert changed_after(file, 1)
    assert list(file.read()) == ["one", "two", "four"]
    file.taken()
    assert not changed_after(file, 100)


def test_the_beginning_of_the_file_is_given_longer_to_be_finished(file):
    file.path.write_text(ONE)
    assert not changed_after(file, 20)
    assert changed_after(file, 20)


def test_a_file_that_is_written_to_as_it_is_read_is_refused(file):
    file.path.write_text(f"{TWO}[monitors.three]\n")
    assert changed_after(file, 5)
    file.path.write_text(ONE)
    with pytest.raises(InputError, match="still being written"):
        file.read()


def test_a_link_that_is_pointed_elsewhere_is_a_change(file, tmp_path):
    (link := tmp_path / "link.toml").symlink_to(file.path)
    linked = watching.WatchedFile(link)
    (tmp_path / "next.toml").write_text(ONE.replace("one", "other"))
    link.unlink()
    link.symlink_to(tmp_path / "next.toml")
    assert changed_after(linked, 5)
    assert list(linked.read()) == ["other"]
