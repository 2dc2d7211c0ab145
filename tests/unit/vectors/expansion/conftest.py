import json
import random

import pytest

from jinlin import vectors

# Each topic has interchangeable names, context words, and the MeSH heading of its records.
TOPICS = [
    (
        [
            "dyspnea",
            "dyspnea",
            "dyspnoea",
            "shortness of breath",
            "air-hunger",
            "shortness of breath (SOB)",
            "SOB",
        ],
        "spirometry oxygen lung airway inhaler wheeze exertion stairs",
        "Dyspnea",
    ),
    (
        ["renal failure", "kidney failure", "Bright's disease"],
        "creatinine dialysis urine nephron filtration graft edema urea",
        "Renal Insufficiency",
    ),
    (["gallstones", "gall stones", "gallstone"], "bile duct colic jaundice ultrasound surgeon", "Gallstones"),
    (["fracture", "fractures", "broken bone"], "cast femur splint radiograph fall callus", "Fractures, Bone"),
]


def make_records():
    generator = random.Random(0)
    for number in range(400):
        names, context, heading = TOPICS[number % len(TOPICS)]
        name = generator.choice(names)
        sentences = [
            "The {} and the {} with {name} had a {} or {}.".format(
                *generator.sample(context.split(), 4), name=name
            )
            for _ in range(3)
        ]
        yield {
            "pmid": str(1000 + number),
            "doi": f"10.1000/{number}",
            "title": f"Study {number} of the {generator.choice(context.split())}",
            "abstract": " ".join(sentences),
            "year": 2020 + number % 3,
            "mesh_headings": [heading, "Humans"],
            "keywords": ["air hunger"] if heading == "Dyspnea" else [],
        }


@pytest.fixture(scope="session")
def literature_records():
    return list(make_records())


@pytest.fixture(scope="session")
def literature_model(tmp_path_factory, literature_records):
    directory = tmp_path_factory.mktemp("literature")
    lines = (json.dumps(record) + "\n" for record in literature_records)
    (directory / "records.jsonl").write_text("".join(lines), encoding="utf-8")
    vectors.train(directory / "records.jsonl", dim=24, epochs=20, seed=3, threads=1).save(directory / "model")
    return directory / "model"


@pytest.fixture(scope="session")
def literature_space(literature_model):
    return vectors.load(literature_model)


@pytest.fixture(scope="session")
def scan_pmids(literature_records):
    """Return the PMIDs of the records whose abstract contains any of the given strings."""

    def find_pmids(*texts):
        return {
            record["pmid"]
            for record in literature_records
            if any(text in record["abstract"] for text in texts)
        }

    return find_pmids
