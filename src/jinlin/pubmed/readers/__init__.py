"""One reader for each file format. Each streams a file's entries."""

from collections.abc import Iterator

from jinlin.pubmed.article import Entry
from jinlin.pubmed.inputs import FileFormat, InputFile
from jinlin.pubmed.readers.medline import read_medline
from jinlin.pubmed.readers.ris import read_endnote, read_ris
from jinlin.pubmed.readers.web_of_science import read_web_of_science, read_web_of_science_table
from jinlin.pubmed.readers.xml_documents import read_xml

_READERS = {
    FileFormat.PUBMED_XML: read_xml,
    FileFormat.JATS: read_xml,
    FileFormat.MEDLINE: read_medline,
    FileFormat.RIS: read_ris,
    FileFormat.ENDNOTE: read_endnote,
    FileFormat.WEB_OF_SCIENCE: read_web_of_science,
    FileFormat.WEB_OF_SCIENCE_TABLE: read_web_of_science_table,
}


def read_entries(file: InputFile, field: str | None, encoding: str | None) -> Iterator[Entry]:
    """Yield the entries of `file`. `field` names the column of a table that holds the text."""
    # These two readers import libraries that take long to load.
    if file.format is FileFormat.BIBTEX:
        from jinlin.pubmed.readers.bibtex import read_bibtex

        return read_bibtex(file.path, encoding)
    if file.format in (FileFormat.TABLE, FileFormat.JSON_LINES):
        from jinlin.pubmed.readers import rows

        read_rows = rows.read_table_rows if file.format is FileFormat.TABLE else rows.read_json_lines
        return read_rows(file.path, field, encoding)
    return _READERS[file.format](file.path, encoding)
