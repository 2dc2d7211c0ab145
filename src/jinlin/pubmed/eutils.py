"""The two E-utilities requests: ESearch for PMIDs, and EFetch for their records."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
from lxml import etree
from zlib_ng import gzip_ng

from jinlin.core.errors import InputError
from jinlin.core.http import Client, Parameters, Service, TransientError
from jinlin.core.messages import Message
from jinlin.io.checkpoints import CheckpointStore

KEY_VARIABLE = "NCBI_API_KEY"
ESEARCH_PATH = "/entrez/eutils/esearch.fcgi"
EFETCH_PATH = "/entrez/eutils/efetch.fcgi"
RECORD_PMID_XPATH = "PubmedArticle/MedlineCitation/PMID | PubmedBookArticle/BookDocument/PMID"


class SearchReply(NamedTuple):
    total: int
    pmids: list[int]
    """Fewer than `total` if the search was truncated."""
    translation: str
    warnings: list[list[str]]
    """The tag and the text of each warning."""


class _ErrorReply(msgspec.Struct):
    error: object


def make_service(has_key: bool) -> Service:
    """Return the E-utilities service, whose rate limit depends on `has_key`."""
    rate = 10 if has_key else 3
    return Service("PubMed", "https://eutils.ncbi.nlm.nih.gov", "api_key", rate, accepts_post=True)


def describe_warning(tag: str, text: str) -> Message:
    """Return the message for an element of ESearch's `ErrorList` or `WarningList`."""
    messages = {
        "PhraseNotFound": Message("Ignored, as no record has it: {text}", text=text),
        "QuotedPhraseNotFound": Message(
            "Not searched as a phrase, as it is not in the phrase index: {text}", text=text
        ),
        "PhraseIgnored": Message("Ignored: {text}", text=text),
        "FieldNotFound": Message("Ignored, as there is no such field: {text}", text=text),
    }
    return messages.get(tag, Message("PubMed says: {text}", text=text))


@dataclass(frozen=True)
class EutilsClient:
    """Each finished request is checkpointed, and is never repeated."""

    client: Client
    checkpoints: CheckpointStore
    email: str | None

    def search_pmids(
        self, term: str, max_count: int, attempt: int, *, by_relevance: bool = False
    ) -> SearchReply:
        """Return the count of `term` and up to `max_count` of its PMIDs, the newest unless `by_relevance`.

        A search with another `attempt` number does not reuse the checkpoint.
        """
        order = {"sort": "relevance"} if by_relevance else {}
        query: Parameters = {"term": term, "retmax": max_count, **order}

        def request_search() -> SearchReply:
            return self.client.request(ESEARCH_PATH, self._build_parameters(query), self._parse_search_reply)

        return SearchReply(*self.checkpoints.get_or_compute(["search", attempt, query], request_search))

    def download_records(self, pmids: Sequence[int]) -> set[int]:
        """Request the records `pmids`, and return the PMIDs that were sent. `get_records` has their XML."""
        checkpoint_key = [EFETCH_PATH, pmids]

        def store_reply(body: bytes) -> list[int] | None:
            elements = _parse_reply(body, "PubmedArticleSet").xpath(RECORD_PMID_XPATH)
            received = {int(element.text or "") for element in elements}
            if not received.issubset(pmids):
                raise TransientError("sent records that were not requested")
            if not received:
                return None
            self.checkpoints.put_attachment(checkpoint_key, gzip_ng.compress(body, compresslevel=4, mtime=0))
            return sorted(received)

        def request_records() -> list[int] | None:
            parameters = self._build_parameters({"id": ",".join(map(str, pmids))})
            return self.client.request(EFETCH_PATH, parameters, store_reply)

        return set(self.checkpoints.get_or_compute(checkpoint_key, request_records) or ())

    def get_records(self, pmids: Sequence[int]) -> bytes:
        """Return the gzipped reply to an earlier `download_records` of the same `pmids`."""
        return self.checkpoints.get_attachment([EFETCH_PATH, pmids])

    def _build_parameters(self, query: Parameters) -> Parameters:
        contact = {"email": self.email} if self.email else {}
        return {"db": "pubmed", **query, "retmode": "xml", "tool": "jinlin", **contact}

    def _parse_search_reply(self, body: bytes) -> SearchReply:
        root = _parse_reply(body, "eSearchResult")
        total = int(root.findtext("Count", ""))
        pmids = list(dict.fromkeys(int(element.text or "") for element in root.iterfind("IdList/Id")))
        if total and not pmids:
            raise TransientError("counted {total:,} hits but listed none", total=total)
        warnings = [
            [element.tag, self.client.redact_key(element.text or "")]
            for element in root.xpath("ErrorList/* | WarningList/*")
        ]
        return SearchReply(
            total, pmids, self.client.redact_key(root.findtext("QueryTranslation", "")), warnings
        )


def _parse_reply(body: bytes, root_tag: str) -> etree._Element:
    """Return the root element. PubMed reports many errors in the body, whatever the HTTP status."""
    if body.lstrip().startswith(b"{"):
        error = str(msgspec.json.decode(body, type=_ErrorReply).error)
        if "key" in error.lower() and "rate" not in error.lower():
            raise InputError(
                "PubMed does not accept the key in {variable}",
                "Correct it, or unset it.",
                variable=KEY_VARIABLE,
            )
        raise TransientError("reported an error ({error})", error=error)
    root = etree.fromstring(body, etree.XMLParser(resolve_entities=False, no_network=True))
    if errors := root.xpath("/ERROR | /*/ERROR"):
        raise TransientError("reported an error ({error})", error=" ".join((errors[0].text or "").split()))
    if root.tag != root_tag:
        raise TransientError("sent something other than the results")
    return root
