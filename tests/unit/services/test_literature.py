from jinlin.services.literature import arrange_terms, split_seeds


def test_ticked_terms_join_the_concept_of_their_seed():
    seeds = split_seeds("loss of smell OR 1,25-D； AND children; ")
    assert seeds == ["loss of smell", "1,25-D", "AND", "children"]
    terms = arrange_terms(
        seeds, ["infant", "anosmia", "unlisted"], {"infant": "children", "anosmia": "loss of smell"}
    )
    assert terms == ["loss of smell", "1,25-D", "anosmia", "unlisted", "AND", "children", "infant"]
