"""English lemmas from simplemma's dictionary, guarded so that terms and acronyms survive."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache

# Words that look inflected but are, in scientific prose, words of their own.
_UNINFLECTED = frozenset(
    """
    bacterium bare bayer bound cava cerevisiae cholerae cornea data diabetes elder faeces feces gaucher
    ground herpes intermedia later least left less lower mallei measles media mumps mycobacterium
    negatively odds pneumoniae pylori rabies rickets scabies series shingles span species statistics
    swollen unbound understudied united wales worse worst wound advanced aged ageing aging being binding
    bleeding bloating blotting breastfeeding breathing building counseling counselling coughing dosing
    drinking engineering fasting hearing housing imaging itching learning meaning meeting missing
    monitoring nursing pacing poisoning remodeling screening sequencing setting shivering signaling
    signalling smoking sneezing snoring splicing staging staining swallowing sweating swelling testing
    training vomiting wheezing
    """.split()
)
# Where the dictionary is wrong, or the word is too short for the general rules.
_IRREGULAR = {
    "am": "be",
    "is": "be",
    "are": "be",
    "was": "be",
    "has": "have",
    "had": "have",
    "did": "do",
    "men": "man",
    "fed": "feed",
    "led": "lead",
    "met": "meet",
    "ran": "run",
    "anastomoses": "anastomosis",
    "axes": "axis",
    "calves": "calf",
    "crosses": "cross",
    "lenses": "lens",
    "masses": "mass",
    "midwives": "midwife",
    "mycobacteria": "mycobacterium",
    "testes": "testis",
}
_CORRECTIONS = {
    "gone": "go",
    "wives": "wife",
    "thromboses": "thrombosis",
    "capita": "capita",
    "singing": "sing",
}
# Participles that scientific prose uses as adjectives.
_ADJECTIVES = frozenset("acquired computed fixed forced married mixed pooled tired".split())
# Archaic spellings in the dictionary, each with one letter too many.
_MISSPELT_LEMMAS = frozenset(
    "cancell deposite develope fixe growe labell mimick mixe modell playe preferr thinke unfolde".split()
)
_SHORT_VERBS = frozenset({"be", "do", "go"})
_MAX_ACRONYM_LENGTH = 5
_PLURAL_ACRONYM = re.compile(r"[A-Z][A-Z\d]s$")
_TECHNICAL_PLURAL = re.compile(r".{3}(?:ant|ase|ate|cyte|ent|gen|gram|ia|ine?|ion|mer|oma|one)s$")


def strip_acronym_plural(token: str) -> str:
    """Return RCT for RCTs, and any other token unchanged."""
    return token[:-1] if _PLURAL_ACRONYM.search(token) else token


def lemmatize(token: str, *, check_verbs: bool = True) -> str:
    """Return the dictionary form of `token`: Viruses gives Virus and RCTs gives RCT, but AIDS stays.

    `check_verbs` corrects the dictionary's misspelt verbs, such as "develope", and keeps adjectives such as
    "mixed". Version 1 of the preparation rules did neither.
    """
    if token.islower() and "-" not in token:
        return _lemmatize_lowercase(token, check_verbs)
    head, hyphen, tail = token.rpartition("-")
    if _PLURAL_ACRONYM.search(tail):
        return token[:-1]
    if hyphen:
        # "T-cells" is a plural, but "hospital-acquired" is no form of "hospital-acquire".
        return head + hyphen + lemmatize(tail, check_verbs=check_verbs) if tail.endswith("s") else token
    if token.istitle():
        return _lemmatize_lowercase(token.lower(), check_verbs).capitalize()
    if token.isupper() and len(token) > _MAX_ACRONYM_LENGTH:
        return _lemmatize_lowercase(token.lower(), check_verbs).upper()
    return token


@lru_cache(1 << 17)
def _lemmatize_lowercase(word: str, check_verbs: bool) -> str:
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if len(word) < 4 or word in _UNINFLECTED or not word.isalpha():
        return word
    lemma = _load_dictionary().get(word)
    if lemma is None:
        return word[:-1] if word.endswith("s") and _TECHNICAL_PLURAL.search(word) else word
    # The dictionary also spells out abbreviations, which would turn terms into everyday words.
    is_plausible = lemma.isalpha() and (3 <= len(lemma) <= len(word) + 2 or lemma in _SHORT_VERBS)
    if not is_plausible:
        return word
    return _check_lemma(word, lemma.lower()) if check_verbs else lemma.lower()


def _check_lemma(word: str, lemma: str) -> str:
    if word in _ADJECTIVES or word in _CORRECTIONS:
        return _CORRECTIONS.get(word, word)
    return lemma[:-1] if lemma in _MISSPELT_LEMMAS else lemma


@cache
def _load_dictionary() -> Mapping[str, str]:
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory

    return DefaultDictionaryFactory().get_dictionary("en")
