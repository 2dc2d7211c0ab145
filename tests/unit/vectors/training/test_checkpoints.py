import pytest

from jinlin import vectors
from jinlin.core import progress
from jinlin.vectors.training import checkpoints


class StoppingReporter(progress.Reporter):
    """Raises once the task `title` is half done, and records the notes."""

    def __init__(self, title=None):
        self.title, self.notes = title, []

    def update(self, task):
        if task.title == self.title and task.done > task.total / 2:
            raise KeyboardInterrupt

    def show_note(self, message):
        self.notes.append(str(message))


@pytest.fixture(autouse=True)
def checkpoint_constantly(monkeypatch):
    monkeypatch.setattr(checkpoints, "MIN_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(checkpoints.Checkpointer, "is_due", True)


def interrupt_training(source, title="Training", **options):
    with pytest.raises(KeyboardInterrupt), progress.reporting(StoppingReporter(title)):
        vectors.train(source, **options)


def train_with_notes(source, **options):
    with progress.reporting(reporter := StoppingReporter()):
        return vectors.train(source, **options), " ".join(reporter.notes)


@pytest.mark.parametrize(
    ("title", "options"),
    [
        ("Training", {}),
        ("Training", {"objective": "softmax"}),
        ("Training", {"objective": "softmax", "model": "cbow"}),
        ("Resample 2 of 2", {"bootstrap": 2}),
    ],
)
def test_resumed_run_equals_uninterrupted_run(sentences, tmp_path, title, options):
    options = options | {"dim": 8, "epochs": 2, "threads": 1}
    interrupt_training(sentences, title, checkpoint=tmp_path, **options)
    resumed, notes = train_with_notes(sentences, checkpoint=tmp_path, **options)
    expected = vectors.train(sentences, **options)
    assert "Resuming" in notes
    assert resumed.vectors.tobytes() == expected.vectors.tobytes()
    assert resumed.provenance == expected.provenance
    assert resumed.similar("cat").equals(expected.similar("cat"))


@pytest.mark.parametrize("change", ["text", "seed", "damage"])
def test_checkpoint_of_other_run_is_not_resumed(sentences, tmp_path, change):
    options = {"dim": 8, "epochs": 2, "threads": 1, "checkpoint": tmp_path}
    interrupt_training(sentences, **options)
    [path] = tmp_path.iterdir()
    if change == "damage":
        path.write_bytes(path.read_bytes()[:-99])
    _, notes = train_with_notes(
        sentences[:: -1 if change == "text" else 1], seed=int(change == "seed"), **options
    )
    assert "Resuming" not in notes
    assert len(list(tmp_path.iterdir())) == 1


def test_command_resumes_and_deletes_only_its_checkpoints(run, write, sentences, tmp_path):
    text = write("text.txt", "\n".join(map(" ".join, sentences)))
    interrupt_training(text, epochs=2, checkpoint=tmp_path / "model.checkpoint")
    notes = write("model.checkpoint/notes.txt", "mine")
    assert "Resuming" in run("vectors", "train", text, "--epochs", 2, "-o", tmp_path / "model").err
    assert list(notes.parent.iterdir()) == [notes]
    notes.unlink()
    run("vectors", "train", text, "--epochs", 2, "-o", tmp_path / "model")
    assert not notes.parent.exists()
