"""PubMed XML to lemmas: XML.gz OUT.txt. It needs NLTK's tagger, punkt, wordnet and stopwords data."""

import gzip
import sys
from pathlib import Path
from xml.etree.ElementTree import iterparse

from nltk import pos_tag_sents, sent_tokenize, word_tokenize
from nltk.corpus import stopwords
from nltk.stem import WordNetLemmatizer

WORDNET_POS_BY_TAG = {"J": "a", "V": "v", "R": "r"}
lemmatize, stop_words = WordNetLemmatizer().lemmatize, set(stopwords.words("english"))
with gzip.open(sys.argv[1]) as file:
    texts = [
        "".join(part.itertext())
        for _, part in iterparse(file)
        if part.tag in ("ArticleTitle", "AbstractText")
    ]
sentences = [
    word_tokenize(sentence, preserve_line=True) for text in texts for sentence in sent_tokenize(text)
]
with Path(sys.argv[2]).open("w", encoding="utf-8") as output:
    for tagged in pos_tag_sents(sentences):
        lemmas = (lemmatize(word.lower(), WORDNET_POS_BY_TAG.get(tag[0], "n")) for word, tag in tagged)
        print(*(lemma for lemma in lemmas if lemma not in stop_words and lemma[0].isalpha()), file=output)
