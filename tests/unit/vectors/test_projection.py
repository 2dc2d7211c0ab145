from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.image import imread
from scipy.spatial.distance import cdist

from jinlin import InputError, vectors
from jinlin.plots.vectors import plot_word_map


def test_pca_keeps_distances_that_its_dimensions_can_hold(run, royals_path):
    result = run("vectors", "plot", royals_path, "king", "--dimensions", 3)
    points = result.table.select("x", "y", "z").to_numpy()
    expected = 2 - 2 * result.table["similarity"]
    assert ((points - points[0]) ** 2).sum(axis=1) == pytest.approx(expected, abs=1e-4)
    assert "Variance explained" in result.err


def test_map_centers_on_term_of_several_words(space):
    projection = vectors.project(space, "insulin in asthma", top=5)
    assert projection.table["word"].to_list() == [
        "insulin in asthma",
        *space.similar("insulin asthma", 5)["word"],
    ]


@pytest.mark.parametrize("method", ["pca", "tsne"])
def test_groups_of_terms_form_clusters(sentences, topics, method):
    space = vectors.train(sentences, dim=16, epochs=15, sample=0, threads=1)
    projection = vectors.project(space, terms=dict(zip("abc", topics, strict=True)), method=method)
    points, groups = projection.table.select("x", "y").to_numpy(), projection.table["group"].to_numpy()
    assert (groups[np.argsort(cdist(points, points))[:, :5]] == groups[:, None]).all()
    assert [trace.name for trace in plot_word_map(projection).data] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("terms.csv", "Group,Term\n$men$,King\n$men$,man\n,stone\nx,ghost\n"),
        ("terms.txt", "King\t$men$\nman\t$men$\n\nstone\nghost\tx"),
    ],
)
def test_svg_has_terms_as_text_and_missing_term_is_reported(run, royals_path, write, tmp_path, name, text):
    result = run("vectors", "plot", royals_path, "--terms", write(name, text), "-o", tmp_path / "map.svg")
    labels = {element.text for element in ElementTree.parse(tmp_path / "map.svg").findall(".//{*}text")}
    assert {"King", "man", "stone", "$men$"} <= labels
    assert "'ghost' is not in the vocabulary, so it is not on the map" in result.err


def test_png_is_drawn_at_print_resolution(run, royals_path, tmp_path):
    run("vectors", "plot", royals_path, "king", "-o", tmp_path / "map.png")
    pixels = imread(tmp_path / "map.png")
    assert pixels.shape[1] > 2500
    assert ((pixels[..., 0] > 0.8) & (pixels[..., 1] < 0.2)).any()  # The query is red.
    assert (
        "two dimensions"
        in run("vectors", "plot", royals_path, "--dimensions", 3, "-o", tmp_path / "a.png", code=2).err
    )


@pytest.mark.parametrize("options", [{"query": "insulin"}, {"top": 3}])
def test_terms_refuse_query_and_top(space, options):
    with pytest.raises(InputError, match="whole map"):
        vectors.project(space, terms=["asthma"], **options)
