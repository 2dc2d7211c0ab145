"""A program that follows the docs of release 0.1.0 still works.

`released_docs/0.1.0/examples` holds the code blocks of each page of that release. The TOML files beside it
list the documented commands, functions and output columns. The product may add names, but not remove any.
"""

import inspect
import pkgutil
import re
import shlex
import shutil
import tomllib
from contextlib import chdir
from pathlib import Path

import fastexcel
import polars as pl
import pytest
from typer.main import get_command

import jinlin
from jinlin import places, pubmed, vectors, words
from jinlin.cli.app import app
from jinlin.demo.abstracts import write_abstracts
from jinlin.demo.reviews import write_reviews

RELEASE_DIRECTORY = Path(__file__).with_name("released_docs") / "0.1.0"
EXAMPLE_PAGES = sorted((RELEASE_DIRECTORY / "examples").glob("*.md"))
COMMANDS, FUNCTIONS, OUTPUTS = (
    tomllib.loads((RELEASE_DIRECTORY / f"{name}.toml").read_text(encoding="utf-8"))
    for name in ("commands", "functions", "outputs")
)


def run_in_process(*arguments):
    """Run a command from a module-scoped fixture, which cannot use `run`."""
    get_command(app).main(list(arguments), standalone_mode=False)


def find_command(arguments):
    """Return the command that the leading `arguments` name, and the remaining arguments."""
    command, remaining = get_command(app), list(arguments)
    while hasattr(command, "commands"):
        command = command.commands[remaining.pop(0)]
    return command, remaining


def find_code_blocks(page, languages):
    pattern = f"^```({languages})\n(.*?)^```"
    return re.findall(pattern, page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


def find_command_lines(code):
    lines = re.findall(r"^(?:\w+=\S+ )?jinlin (.*)", code, re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


@pytest.fixture(scope="module")
def input_directory(tmp_path_factory):
    """Small synthetic inputs under the file names that the examples use."""
    with chdir(directory := tmp_path_factory.mktemp("released-inputs")):
        run_in_process("places", "sample", "--size", "300", "-o", ".")
        write_reviews(directory / "reviews.txt", 800)
        write_abstracts(directory / "abstracts.xml.gz", 150)
        shutil.copy("reviews.txt", "xiyouji.txt")
        shutil.copy("abstracts.xml.gz", "long-covid.xml.gz")
    return directory


@pytest.fixture(scope="module")
def model_directory(input_directory, tmp_path_factory):
    """The inputs, with a stored match result, lexicon and vector model."""
    directory = shutil.copytree(input_directory, tmp_path_factory.mktemp("released-models") / "data")
    with chdir(directory):
        places.match("baidu.csv", "amap.csv").save("result")
        words.discover("reviews.txt").save("lexicon")
        vectors.train("abstracts.xml.gz", epochs=2).save("model")
        Path("queries.txt").write_text("insulin\nasthma\n", encoding="utf-8")
        ratings = "insulin\tmetformin\t9\ninsulin\tasthma\t2\nfatigue\tcovid-19\t6\nasthma\tdiabetes\t4\n"
        Path("ratings.tsv").write_text(ratings, encoding="utf-8")
    return directory


@pytest.fixture
def library_objects(model_directory, monkeypatch):
    """The names that the expressions in the TOML files use."""
    monkeypatch.chdir(model_directory)
    return {
        "places": places,
        "pubmed": pubmed,
        "vectors": vectors,
        "words": words,
        "result": places.load("result"),
        "lexicon": words.load("lexicon"),
        "space": vectors.load("model"),
    }


@pytest.mark.parametrize("page", EXAMPLE_PAGES, ids=lambda page: page.stem)
def test_examples_run(run, input_directory, tmp_path, monkeypatch, page):
    monkeypatch.chdir(shutil.copytree(input_directory, tmp_path / "data"))
    blocks = find_code_blocks(page, "sh|python|toml|text")
    assert blocks
    for language, code in blocks:
        if language == "toml":
            Path("rules.toml").write_text(code, encoding="utf-8")
        elif language == "python":
            exec(code, {})
        for arguments in find_command_lines(code):
            if language == "sh":
                run(*arguments)
                assert "-o" not in arguments or Path(arguments[arguments.index("-o") + 1]).exists()
            else:  # A `text` example has placeholders, or needs a service or a cluster: only parse it.
                command, remaining = find_command(arguments)
                command.make_context(command.name, remaining)


def test_explain_example_runs_with_real_ids(run, library_objects):
    link = library_objects["result"].links.filter(status="match").row(0, named=True)
    assert link["left_name"] in run("places", "explain", "result", link["left_id"], link["right_id"]).out


@pytest.mark.parametrize("name", COMMANDS)
def test_command_keeps_options_and_choices(run, name):
    command, _ = find_command(name.split())
    spellings = {spelling for option in command.params for spelling in (*option.opts, *option.secondary_opts)}
    assert set(COMMANDS[name]["options"]) <= spellings
    help_text = run(*name.split(), "--help").out
    for option, expected_choices in COMMANDS[name].get("choices", {}).items():
        choices = re.search(rf"^  {option} <?([\w|-]+)", help_text, re.MULTILINE)[1].split("|")
        assert set(expected_choices) <= set(choices)


@pytest.mark.parametrize("name", FUNCTIONS["functions"])
def test_function_keeps_keyword_parameters(name):
    signature = inspect.signature(pkgutil.resolve_name(f"jinlin.{name}"))
    signature.bind_partial(**dict.fromkeys(FUNCTIONS["functions"][name]))


@pytest.mark.parametrize("name", FUNCTIONS["methods"])
def test_method_keeps_keyword_parameters(library_objects, name):
    signature = inspect.signature(eval(name, library_objects))
    signature.bind_partial(**dict.fromkeys(FUNCTIONS["methods"][name]))


@pytest.mark.parametrize("expression", FUNCTIONS["attributes"])
def test_object_keeps_attributes(library_objects, expression):
    value = eval(expression, library_objects)
    assert [name for name in FUNCTIONS["attributes"][expression] if not hasattr(value, name)] == []


def test_errors_keep_cause_and_remedy(tmp_path):
    with pytest.raises(jinlin.InputError) as raised:
        places.read(tmp_path / "missing.csv")
    assert isinstance(raised.value, jinlin.JinlinError)
    assert isinstance(raised.value.cause, str)
    assert isinstance(raised.value.remedy, str)
    assert "missing.csv" in raised.value.cause


@pytest.mark.parametrize("command_line", OUTPUTS["commands"])
def test_command_keeps_output_columns(run, model_directory, tmp_path, monkeypatch, command_line):
    monkeypatch.chdir(model_directory)
    run(*shlex.split(command_line), "-o", tmp_path / "output.csv")
    columns = pl.read_csv(tmp_path / "output.csv", infer_schema=False).columns
    assert set(OUTPUTS["commands"][command_line]) <= set(columns)


@pytest.mark.parametrize("expression", OUTPUTS["library"])
def test_library_keeps_output_columns(library_objects, expression):
    assert set(OUTPUTS["library"][expression]) <= set(eval(expression, library_objects).columns)


def test_links_keep_leading_columns_and_statuses(library_objects):
    links = library_objects["result"].links
    expected = ["left_id", "right_id", "status", "probability", "review", "distance_m", "reason"]
    assert links.columns[: len(expected)] == expected
    statuses = set(links["status"])
    assert (
        {"match", "left_only", "right_only"} <= statuses <= {"match", "left_only", "right_only", "set_aside"}
    )


def test_workbook_keeps_sheets_and_label_columns(library_objects, tmp_path):
    places.write(library_objects["result"], tmp_path / "links.xlsx")
    workbook = fastexcel.read_excel((tmp_path / "links.xlsx").read_bytes())
    expected = {"matched", "to review", "only left", "only right", "duplicates", "set aside"}
    assert expected <= set(workbook.sheet_names)
    assert {"left_id", "right_id", "label"} <= set(workbook.load_sheet("to review").to_polars().columns)
