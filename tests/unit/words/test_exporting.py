import re
import shutil
import subprocess
from pathlib import Path

import jieba
import pytest

from jinlin import InputError, words

RIME_DATA = Path("/usr/share/rime-data")
RIME_SCHEMA = """schema: {{schema_id: probe, version: "1"}}
translator: {{dictionary: {name}, enable_user_dict: false}}
"""


def test_jieba_export_takes_effect_and_splits_no_latin_word(tmp_path):
    result = words.export(["学习能力", "维A酸", "PP", "T恤衫", "口红2", "A/B测试"], tmp_path / "user.txt")
    assert list(result.omitted) == ["PP", "T恤衫", "口红2", "A/B测试"]
    tokenizer = jieba.Tokenizer()
    tokenizer.load_userdict(str(result.path))
    assert tokenizer.lcut("提高学习能力，OPPO，口红2024，维A酸")[::2] == ["提高", "，", "，", "2024", "维A酸"]


def test_check_attributes_changes_and_latin_splits_to_entries(run, write, tmp_path):
    entries, text = (
        write("list.txt", "学习能力\nPP\n没用到\n"),
        write("text.txt", "提高学习能力\n\nOPPO手机\n你好\n"),
    )
    outcome = run("words", "export", entries, "--keep-latin", "--check", text, "-o", tmp_path / "user.txt")
    assert outcome.table.rows() == [
        ("PP", 1, 1, "OPPO", "O/PP/O"),
        ("学习能力", 1, 0, "学习/能力", "学习能力"),
    ]
    assert re.findall(r"lines[a-zA-Z ]* (\d)", outcome.err) == ["3", "2", "1"]


@pytest.mark.parametrize(
    "options",
    [("--field", "text"), ("--format", "ik", "--check", __file__), ("--format", "ik", "--keep-latin")],
)
def test_inapplicable_export_option_is_refused(run, lexicon_path, tmp_path, options):
    run("words", "export", lexicon_path, *options, "-o", tmp_path / "user.txt", code=2)
    assert not (tmp_path / "user.txt").exists()


def test_ik_export_is_lower_case(run, lexicon_path, tmp_path):
    run("words", "export", lexicon_path, "-o", tmp_path / "ik.dic")
    text = (tmp_path / "ik.dic").read_text(encoding="utf-8")
    assert "5g基站" in text.split()
    assert text == text.lower()


def test_rime_name_correction_never_replaces_another_dictionary(write, tmp_path):
    write("other.dict.yaml", "mine")
    with pytest.raises(InputError, match=r"other\.dict\.yaml"):
        words.export(["栖霞茶舍"], tmp_path / "other.yaml", "rime")


@pytest.mark.skipif(
    not (shutil.which("rime_deployer") and (RIME_DATA / "essay.txt").exists()),
    reason="needs librime (Debian: apt-get install librime-bin rime-data-luna-pinyin rime-essay)",
)
@pytest.mark.posix
def test_rime_compiles_export_with_preset_vocabulary(run, write, tmp_path):
    """The base table is a small one of the same name, because compiling the real one takes ten seconds."""
    codes = {"栖": "qi", "霞": "xia", "茶": "cha", "舍": "she", "朋": "peng", "友": "you"}
    header = '---\nname: luna_pinyin\nversion: "1"\n...\n'
    write("luna_pinyin.dict.yaml", header + "".join(f"{text}\t{code}\n" for text, code in codes.items()))
    write("essay.txt", "朋友\t100\n")
    run("words", "export", write("list.txt", "栖霞茶舍\n5G基站\n"), "-o", tmp_path / "other.yaml")
    schema = write("probe.schema.yaml", RIME_SCHEMA.format(name="other"))
    command = ["rime_deployer", "--compile", schema, tmp_path, tmp_path, tmp_path / "build"]
    log = subprocess.run(
        command, env={"GLOG_logtostderr": "1"}, capture_output=True, text=True, check=True
    ).stderr
    assert (tmp_path / "build" / "other.table.bin").exists()
    assert re.findall(r"total (\d+) entries", log)[-2:] == ["7", "8"]  # The export, then the preset word.
