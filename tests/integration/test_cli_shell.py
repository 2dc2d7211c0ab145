import subprocess
import sys

from typer.core import TyperOption
from typer.main import get_command

from jinlin.cli.app import app


def iter_commands(group, *path):
    for name, command in group.commands.items():
        yield from (
            iter_commands(command, *path, name)
            if hasattr(command, "commands")
            else [((*path, name), command)]
        )


def test_every_command_refuses_a_repeated_single_value_option(run):
    for path, command in iter_commands(get_command(app)):
        for option in command.params:
            if isinstance(option, TyperOption) and not option.multiple and not option.is_flag:
                result = run(*path, option.opts[0], "1", option.opts[-1], "2", code=2)
                assert f"{option.opts[0]} was given 2 times" in result.err, path
                break


def test_error_names_the_option_of_the_running_command(run, write):
    table = write("a.csv", "name\n书店\n")
    assert "Leave out --table." in run("places", "clean", table, "--table", "x", code=2).err
    assert (
        "--left-table or --right-table"
        in run("places", "match", table, table, "--left-table", "x", code=2).err
    )


def test_wildcards_are_expanded_in_paths(run, write, tmp_path, monkeypatch):
    for name in ("a", "b"):
        write(f"{name}.nbib", f"PMID- {ord(name)}\nTI  - Title {name}\n")
    monkeypatch.chdir(tmp_path)
    assert run("pubmed", "read", "*.nbib").out.count("Title") == 2


def test_wildcards_are_not_expanded_in_queries(demo, write, tmp_path):
    # Only a real process reads sys.argv, which the argument parser would expand on Windows.
    write("insul-notes.txt", "")
    command = [sys.executable, "-m", "jinlin", "vectors", "search", demo / "vectors", "insul*", "--top", "1"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert output.splitlines()[1].startswith(b"insul*,")
