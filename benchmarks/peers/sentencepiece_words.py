"""SentencePiece's unigram model: TEXT OUT.csv TEST CUT

Its size and longest piece are the best of a few that were tried on msr's tuning text.
"""

import io
import re
import sys
from pathlib import Path

import sentencepiece
from common import read_lines, write_words

HAN = "\u4e00-\u9fff"
text, model = re.findall(f"[{HAN}]+", " ".join(read_lines(sys.argv[1]))), io.BytesIO()
characters = "".join(text)
sentencepiece.SentencePieceTrainer.train(
    sentence_iterator=iter(text),
    model_writer=model,
    vocab_size=len(set(characters)) + int(8 * len(characters) ** 0.5),
    hard_vocab_limit=False,
    character_coverage=1,
    add_dummy_prefix=False,
    normalization_rule_name="identity",
    max_sentencepiece_length=3,
    minloglevel=2,
)
processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
write_words([processor.id_to_piece(piece_id) for piece_id in range(len(processor))], sys.argv[2])
runs = (re.findall(rf"[{HAN}]+|[^\W{HAN}]+|.", line) for line in read_lines(sys.argv[3]))
segmented = "\n".join(" ".join(map(" ".join, processor.encode(line, out_type=str))) for line in runs)
Path(sys.argv[4]).write_text(segmented.replace("▁", " "), encoding="utf-8")
