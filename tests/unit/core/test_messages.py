import ast
import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pytest

import jinlin
from jinlin import InputError
from jinlin.core.messages import PLACEHOLDER, Message, Parameter
from jinlin.core.validation import (
    PositiveInt,
    Probability,
    parse_byte_size,
    validate_arguments,
    validate_fields,
)

TEMPLATE_CALLS = {"Message", "InputError", "JinlinError", "TransientError", "report_note"}


def test_each_interface_names_parameter_in_its_own_way():
    error = InputError("{path} lacks {name!r}", "Set {@min_count}.", path=Path("{a}.csv"), name="x")
    assert (error.parameter, error.cause, error.remedy) == (
        "min_count",
        "{a}.csv lacks 'x'",
        "Set min_count=.",
    )
    assert error.render(format_parameter="--{}".format) == "{a}.csv lacks 'x'. Set --min_count."
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_nested_messages_are_translated():
    message = Message(
        "{inner}: {names}", inner=Message("{count:,} rows", count=1000), names=[Parameter("a"), "b"]
    )
    assert message.render(lambda template: template.replace("rows", "行")) == "1,000 行: a=, b"


def test_every_template_is_literal_and_has_its_values():
    faults = []
    for path in Path(jinlin.__file__).parent.rglob("*.py"):
        for call in ast.walk(ast.parse(path.read_text("utf-8"))):
            if not isinstance(call, ast.Call) or ast.unparse(call.func).split(".")[-1] not in TEMPLATE_CALLS:
                continue
            names = {keyword.arg for keyword in call.keywords}
            for argument in call.args:
                template = argument.value if isinstance(argument, ast.Constant) else ""
                required = {match["name"] for match in PLACEHOLDER.finditer(template) if not match["marker"]}
                if isinstance(argument, ast.JoinedStr | ast.BinOp) or not (
                    None in names or required <= names
                ):
                    faults.append(f"{path.name}:{call.lineno}")
    assert faults == []


@dataclass
class Settings:
    threshold: Probability = 0.5
    model: Literal["cbow", "skipgram"] = "cbow"

    def __post_init__(self):
        validate_fields(self)


@validate_arguments
def select_rows(top: PositiveInt | None = None):
    return top


@pytest.mark.parametrize(
    ("function", "arguments", "remedy"),
    [
        (Settings, {"threshold": float("nan")}, "Give a number (≥ 0, ≤ 1)."),
        (Settings, {"model": "glove"}, "Choose one of: cbow, skipgram."),
        (select_rows, {"top": -1}, "Give an integer (≥ 1)."),
        (select_rows, {"top": "5"}, "Give an integer (≥ 1)."),
    ],
)
def test_constraint_violation_carries_parameter(function, arguments, remedy):
    with pytest.raises(InputError) as raised:
        function(**arguments)
    assert ([raised.value.parameter], raised.value.remedy) == (list(arguments), remedy)


def test_numpy_scalars_and_none_are_valid():
    assert (select_rows(np.int64(3)), select_rows(None), Settings(1).threshold) == (3, None, 1)


def test_byte_sizes_are_parsed():
    assert [parse_byte_size("memory", size) for size in ("2GB", "1.5 g", "1MiB", 7)] == [2e9, 1.5e9, 2**20, 7]
    with pytest.raises(InputError, match="not an amount of memory"):
        parse_byte_size("memory", "plenty")
