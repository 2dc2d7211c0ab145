import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.metrics import compute_abbreviation_f1
from jinlin import pubmed


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "We measured health-related quality of life (HRQoL).",
            [("HRQoL", "health-related quality of life")],
        ),
        ("Two randomized controlled trials (RCTs; n = 9) ran.", [("RCTs", "randomized controlled trials")]),
        ("It raised (odds ratio [OR] 2.1) the risk.", [("OR", "odds ratio")]),
        (
            "Some had POTS (postural orthostatic tachycardia syndrome).",
            [("POTS", "postural orthostatic tachycardia syndrome")],
        ),
        ("One sign (heart rate, HR) rose.", [("HR", "heart rate")]),
        ("It binds 5-hydroxytryptamine (5-HT).", [("5-HT", "5-hydroxytryptamine")]),
        ("They did a six-minute walk test (6MWT).", [("6MWT", "six-minute walk test")]),
        ("It has a low tidal volume (VT).", [("VT", "tidal volume")]),
        ("An acute and severe asthma attack (SAA) recurs.", [("SAA", "severe asthma attack")]),
        ("Patients (n = 12) in Boston (USA) improved (p < 0.05) in part (ii).", []),
        ("It was mild. Symptoms (MS) varied.", []),
    ],
)
def test_definitions_are_found(text, expected):
    assert pubmed.find_abbreviations(text) == expected


@given(st.lists(st.sampled_from([*"()[],;. -", "AB", "a", "big", "apple", "İ", "1", "of", " (", "s"])))
def test_both_forms_occur_in_the_text(fragments):
    text = "".join(fragments)
    assert all(form in text for pair in pubmed.find_abbreviations(text) for form in pair)


def test_command_lists_each_definition_once_a_record(run, write):
    path = write("a.csv", "pmid,title,abstract\n7,Brain fog (BF),Brain fog (BF) is common.\n8,None,Here.\n")
    assert run("pubmed", "abbreviations", path).table.rows() == [(7, "BF", "Brain fog")]


def test_f1_on_the_ab3p_development_set(shared_data):
    directory = shared_data / "pubmed" / "abbreviations"
    found = pubmed.read(directory / "records.jsonl.gz").find_abbreviations()
    assert compute_abbreviation_f1(found, directory / "gold.csv") >= 91
