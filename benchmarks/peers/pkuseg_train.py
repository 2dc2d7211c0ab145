"""Train pkuseg on gold text, and cut a file: GOLD TEXT OUTPUT."""

import sys
import tempfile
from pathlib import Path

import spacy_pkuseg

gold, text, output = map(Path, sys.argv[1:])
with tempfile.TemporaryDirectory() as directory:
    # Training reports its progress on a second file, which here is the start of the training file.
    sample, model = Path(directory, "sample.txt"), str(Path(directory, "model"))
    sample.write_text("\n".join(gold.read_text("utf-8").splitlines()[:20]), "utf-8")
    Path(model).mkdir()
    spacy_pkuseg.train(str(gold), str(sample), model)
    segmenter = spacy_pkuseg.pkuseg(model, user_dict=None)
    lines = text.read_text("utf-8").splitlines()
    output.write_text("".join(" ".join(segmenter.cut(line)) + "\n" for line in lines), "utf-8")
