import pickle
import shutil

import pytest

from jinlin import InputError, vectors


def read_all_bytes(directory):
    return b"".join(path.read_bytes() for path in directory.rglob("*") if path.is_file()).lower()


@pytest.mark.parametrize("options", [[], ["--no-keep-text"], ["--bootstrap", 2]])
def test_model_holds_no_text_rare_word_or_input_path(run, write, sentences, tmp_path, options):
    lines = [*map(" ".join, sentences), "Patient Quixley, record MRN48213, had zygomycoses."]
    path = write("ward-seven.txt", "\n".join(lines))
    run("vectors", "train", path, "--epochs", 2, "-o", tmp_path / "model", *options)
    pickled = pickle.dumps(vectors.load(tmp_path / "model")).lower()
    for secret in (b"quixl", b"48213", b"zygomyc", b"ward-seven", lines[0].encode()):
        assert secret not in read_all_bytes(tmp_path / "model") + pickled
    assert (b"mrn48213" in read_all_bytes(tmp_path / "model.corpus")) == ("--no-keep-text" not in options)


def test_model_copied_alone_answers_and_names_missing_corpus(model_path, space, tmp_path):
    copy = vectors.load(shutil.copytree(model_path, tmp_path / "copy"))
    assert copy.similar("Insulin in asthma").equals(space.similar("insulin asthma"))
    assert copy.contexts("insulin").equals(space.contexts("insulin"))
    with pytest.raises(InputError, match=r"copy\.corpus"):
        copy.evidence("insulin")


def test_saving_without_text_deletes_earlier_corpus(space, tmp_path):
    space.save(tmp_path / "model")
    space.save(tmp_path / "model", keep_text=False)
    assert not (tmp_path / "model.corpus").exists()
    with pytest.raises(InputError, match="without its text"):
        vectors.load(tmp_path / "model").evidence("insulin")


def test_open_model_keeps_answering_after_its_directory_is_saved_again(space, sentences, tmp_path):
    space.save(tmp_path / "model")
    opened = vectors.load(tmp_path / "model")
    vectors.train(sentences, epochs=1).save(tmp_path / "model")
    assert "cat" in vectors.load(tmp_path / "model")
    assert opened.contexts("insulin").equals(space.contexts("insulin"))
    assert opened.evidence("insulin").equals(space.evidence("insulin"))
    opened.save(tmp_path / "model")
    assert vectors.load(tmp_path / "model").evidence("insulin").equals(space.evidence("insulin"))


def test_pickled_model_gives_same_answers(space):
    copy = pickle.loads(pickle.dumps(space))
    assert copy.similar("Symptoms").equals(space.similar("Symptoms"))
    assert copy.contexts("insulin").equals(space.contexts("insulin"))
