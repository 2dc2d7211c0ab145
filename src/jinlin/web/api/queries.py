"""API routes that query a stored model."""

from typing import Any

import polars as pl

from jinlin.io.tables import build_table
from jinlin.web.api import schemas
from jinlin.web.api.blueprints import create_blueprint
from jinlin.web.context import get_workspace

blueprint = create_blueprint("queries")


@blueprint.post("/places/lookup", responses={200: schemas.LinkList})
def look_up_places(body: schemas.LookupBody) -> dict[str, Any]:
    """Find places in an index."""
    index = get_workspace().open_model(body.name, ["places-index"])
    return {"links": index.lookup(build_table(body.rows), crs=body.crs, brand=body.brand).to_dicts()}


@blueprint.post("/words/cut", responses={200: schemas.TokenList})
def cut_text(body: schemas.CutBody) -> dict[str, Any]:
    """Cut Chinese text into words."""
    tokens = get_workspace().open_model(body.name, ["words"]).tokenize(body.text, mode=body.mode)
    return {"tokens": [{"word": word, "start": start, "end": end} for word, start, end in tokens]}


@blueprint.post("/words/keywords", responses={200: schemas.KeywordList})
def extract_keywords(body: schemas.KeywordBody) -> dict[str, Any]:
    """Rank the words of a text by TF-IDF."""
    lexicon = get_workspace().open_model(body.name, ["words"])
    keywords = lexicon.extract_keywords(body.text, top=body.top, with_weights=True)
    return {"keywords": [{"word": word, "weight": weight} for word, weight in keywords]}


@blueprint.get("/vectors/neighbors", responses={200: schemas.NeighborList})
def list_neighbors(query: schemas.NeighborQuery) -> dict[str, Any]:
    """List the words nearest to some terms."""
    space = get_workspace().open_model(query.name, ["vectors"])
    neighbors = space.similar(query.word, query.top, negative=query.negative)
    return {
        "neighbors": neighbors.select(
            pl.selectors.by_name(list(schemas.Neighbor.model_fields), require_all=False)
        ).to_dicts()
    }


@blueprint.get("/vectors/search", responses={200: schemas.RecordList})
def search_records(query: schemas.SearchQuery) -> dict[str, Any]:
    """Search the records that a model was trained on."""
    searcher = get_workspace().open_model(query.name, ["vectors"]).searcher
    found = searcher.search(
        query.query,
        mode=query.mode or ("ranked" if query.like else "boolean"),
        like=query.like,
        top=query.top,
        offset=query.offset,
    )
    records = [
        {
            "id": hit.id,
            "score": hit.score,
            "title": hit.article.title,
            "year": hit.article.year,
            "journal": hit.article.journal,
            "abstract": hit.article.abstract,
        }
        for hit in found.hits
    ]
    return {"total": found.total, "suggestion": found.suggestion, "records": records}
