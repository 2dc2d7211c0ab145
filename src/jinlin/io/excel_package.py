"""The parts of an .xlsx archive around its sheets, so that sheets can be replaced and the rest kept."""

import posixpath
import re
import zipfile
import zlib
from collections.abc import Collection, Iterable
from itertools import count
from pathlib import Path
from typing import Any, Self

from lxml import etree

from jinlin.core.errors import InputError
from jinlin.io.paths import PathLike

SPREADSHEET_NAMESPACE = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
ARCHIVED_SHEET_PATTERN = re.compile(r" \(old( \d+)?\)$")

_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"
_RELATIONSHIP_ID = f"{{{_RELATIONSHIPS}}}id"
_TYPES, _WORKBOOK, _STYLES = "[Content_Types].xml", "xl/workbook.xml", "xl/styles.xml"
_WORKBOOK_RELATIONSHIPS, _SHARED_STRINGS = "xl/_rels/workbook.xml.rels", "xl/sharedStrings.xml"
# LibreOffice saves each Boolean cell as a formula.
_ANNOTATION_PATTERN = re.compile(
    rb"<f(?: [^>]*)?>(?!(?:TRUE|FALSE)\(\)<)|<(?:legacyDrawing|tablePart|conditionalFormatting)[ >]"
)
_EMPTY_PARTS = {
    _TYPES: f'<Types xmlns="{_PACKAGE}/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Default Extension="xml" ContentType="application/xml"/>'
    f'<Override PartName="/{_WORKBOOK}" ContentType="{_CONTENT_TYPE.format("sheet.main")}"/>'
    f'<Override PartName="/{_STYLES}" ContentType="{_CONTENT_TYPE.format("styles")}"/></Types>',
    "_rels/.rels": f'<Relationships xmlns="{_PACKAGE}/relationships">'
    f'<Relationship Id="rId1" Type="{_RELATIONSHIPS}/officeDocument" Target="{_WORKBOOK}"/></Relationships>',
    _WORKBOOK: f'<workbook xmlns="{SPREADSHEET_NAMESPACE}" xmlns:r="{_RELATIONSHIPS}">'
    "<bookViews><workbookView/></bookViews><sheets/><calcPr/></workbook>",
    _WORKBOOK_RELATIONSHIPS: f'<Relationships xmlns="{_PACKAGE}/relationships">'
    f'<Relationship Id="rId1" Type="{_RELATIONSHIPS}/styles" Target="styles.xml"/></Relationships>',
    _STYLES: f'<styleSheet xmlns="{SPREADSHEET_NAMESPACE}">'
    '<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts><fills count="2">'
    '<fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>',
}


class WorkbookPackage:
    """The parts of a workbook, by their names in the archive. By default it has no sheets."""

    def __init__(self, parts: dict[str, bytes] | None = None) -> None:
        self._parts = parts or {name: text.encode() for name, text in _EMPTY_PARTS.items()}
        self._trees = {name: _parse_xml(self._parts[name]) for name in _EMPTY_PARTS}
        self._sheets = self._trees[_WORKBOOK].find("{*}sheets")

    @classmethod
    def read_file(cls, path: PathLike) -> Self:
        """Read the workbook at `path`, or return an empty package if there is none.

        Raises:
            InputError: The file is not an .xlsx workbook that can be updated.
        """
        if not Path(path).is_file() or not Path(path).stat().st_size:
            return cls()
        try:
            with zipfile.ZipFile(path) as archive:
                return cls(
                    {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}
                )
        except (zipfile.BadZipFile, zlib.error, KeyError, etree.XMLSyntaxError) as error:
            raise InputError(
                "{path} is damaged or locked with a password, so its contents cannot be kept",
                "Choose another output path, or delete it.",
                parameter="output",
                path=path,
            ) from error

    def replace_sheets(self, names: list[str], archived: Collection[str]) -> list[str]:
        """Point each sheet in `names` at a new part, adding the sheets that are missing.

        Args:
            names: The sheets to write.
            archived: Replaced sheets to keep as `NAME (old)`. Annotated ones are always kept.

        Returns:
            The archive name under which the caller must write each sheet.
        """
        part_names: list[str] = []
        for name in names:
            taken = [*self._parts, *(entry.get("PartName", "")[1:] for entry in self._trees[_TYPES])]
            part_names.append(_make_unique("xl/worksheets/sheet{}.xml", taken))
            relationship_id = self._register_sheet_part(part_names[-1])
            entry = next((entry for entry in self._sheets if entry.get("name").lower() == name.lower()), None)
            if entry is None:
                self._append_sheet(name, relationship_id)
            else:
                self._retire_sheet(entry, is_archived=name in archived)
                entry.set(_RELATIONSHIP_ID, relationship_id)
        self._remove_part("xl/calcChain.xml")
        for settings in self._trees[_WORKBOOK].findall("{*}calcPr"):
            settings.set("fullCalcOnLoad", "1")  # Kept formulas may refer to the new sheets.
        self._clear_outdated_values(names)
        return part_names

    def add_bold_style(self) -> int:
        """Return the index of a bold cell style, adding it if necessary."""
        styles = self._trees[_STYLES]
        font_index = _find_or_append(
            styles.find("{*}fonts"), '<font><b/><sz val="11"/><name val="Calibri"/></font>'
        )
        style = f'<xf numFmtId="0" fontId="{font_index}" fillId="0" borderId="0" xfId="0" applyFont="1"/>'
        return _find_or_append(styles.find("{*}cellXfs"), style)

    def serialize_parts(self) -> dict[str, bytes]:
        """Return every part but the new sheets."""
        return self._parts | {name: _serialize_xml(tree) for name, tree in self._trees.items()}

    def _register_sheet_part(self, part_name: str) -> str:
        relationships = self._trees[_WORKBOOK_RELATIONSHIPS]
        relationship_id = _make_unique("rId{}", [entry.get("Id") for entry in relationships])
        target = posixpath.relpath(part_name, "xl")
        _append_child(
            relationships,
            "Relationship",
            Id=relationship_id,
            Type=f"{_RELATIONSHIPS}/worksheet",
            Target=target,
        )
        _append_child(
            self._trees[_TYPES],
            "Override",
            PartName=f"/{part_name}",
            ContentType=_CONTENT_TYPE.format("worksheet"),
        )
        return relationship_id

    def _append_sheet(self, name: str, relationship_id: str) -> None:
        sheet_id = 1 + max((int(entry.get("sheetId")) for entry in self._sheets), default=0)
        _append_child(
            self._sheets, "sheet", name=name, sheetId=str(sheet_id), **{_RELATIONSHIP_ID: relationship_id}
        )

    def _retire_sheet(self, entry: Any, is_archived: bool) -> None:
        """Archive or delete the part that the sheet `entry` points at."""
        relationship_id = entry.get(_RELATIONSHIP_ID)
        relationships = self._trees[_WORKBOOK_RELATIONSHIPS]
        part_name = next(_resolve_target(item) for item in relationships if item.get("Id") == relationship_id)
        if is_archived or self._has_annotations(part_name):
            self._parts[part_name] = re.sub(rb' tabSelected="\w+"', b"", self._parts[part_name], count=1)
            names = [other.get("name") for other in self._sheets]
            first_name = entry.get("name") + " (old)"
            numbered_name = _make_unique(entry.get("name") + " (old {})", names, start=2)
            self._append_sheet(numbered_name if first_name in names else first_name, relationship_id)
        else:
            self._remove_part(part_name)

    def _has_annotations(self, part_name: str) -> bool:
        sheet, styles = self._parts[part_name], self._trees[_STYLES]
        coloured = {
            str(index).encode()
            for index, style in enumerate(styles.find("{*}cellXfs"))
            if int(style.get("fillId", 0)) > 1
        }
        if coloured and not coloured.isdisjoint(re.findall(rb' s="(\d+)"', sheet)):
            return True
        if _ANNOTATION_PATTERN.search(sheet):
            return True
        # LibreOffice gives a sheet an empty drawing, which has no anchor.
        relationships = self._parts.get(_get_relationships_name(part_name), b"")
        drawings = re.findall(rb'drawings/[^/"]+\.xml', relationships)
        return any(b"Anchor" in self._parts.get(f"xl/{name.decode()}", b"") for name in drawings)

    def _remove_part(self, part_name: str) -> None:
        self._parts.pop(part_name, None)
        self._parts.pop(_get_relationships_name(part_name), None)
        entries = [entry for entry in self._trees[_TYPES] if entry.get("PartName") == f"/{part_name}"]
        entries += [
            entry for entry in self._trees[_WORKBOOK_RELATIONSHIPS] if _resolve_target(entry) == part_name
        ]
        for entry in entries:
            entry.getparent().remove(entry)

    def _clear_outdated_values(self, replaced_names: list[str]) -> None:
        """Clear the kept sheets' formula results if any formula refers to one of `replaced_names`."""
        names = [name for name in self._parts if re.fullmatch(r"xl/\w*sheets/[^/]+\.xml", name)]
        sheets = {name: _parse_xml(self._parts[name]) for name in names}
        formulas = [formula for sheet in sheets.values() for formula in sheet.iterfind(".//{*}c/{*}f")]
        reference = re.compile("|".join(re.escape(name) + "'?!" for name in replaced_names), re.IGNORECASE)
        # LibreOffice shows a stored result without recalculating it.
        if any(reference.search(formula.text or "") for formula in formulas):
            for formula in formulas:
                etree.strip_elements(formula.getparent(), "{*}v")
            self._parts |= {name: _serialize_xml(sheet) for name, sheet in sheets.items()}
        if _SHARED_STRINGS in self._parts:
            cells = (cell for sheet in sheets.values() for cell in sheet.iterfind(".//{*}c[@t='s']"))
            self._clear_unused_strings({int(cell.findtext("{*}v") or 0) for cell in cells})

    def _clear_unused_strings(self, used: set[int]) -> None:
        """Blank the shared strings of deleted sheets, which would otherwise stay hidden in the file."""
        strings = _parse_xml(self._parts[_SHARED_STRINGS])
        for index, item in enumerate(strings.findall("{*}si")):
            if index not in used:
                item.clear()
                _append_child(item, "t")
        self._parts[_SHARED_STRINGS] = _serialize_xml(strings)


def _parse_xml(data: bytes) -> Any:
    return etree.fromstring(data, etree.XMLParser(resolve_entities=False, remove_comments=True))


def _serialize_xml(tree: Any) -> bytes:
    return bytes(etree.tostring(tree, xml_declaration=True, encoding="UTF-8", standalone=True))


def _append_child(parent: Any, tag: str, /, **attributes: str) -> None:
    etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, tag), attributes)


def _find_or_append(parent: Any, markup: str) -> int:
    """Return the index of the child of `parent` that equals `markup`, appending it if there is none."""
    element = _parse_xml(f'<root xmlns="{etree.QName(parent).namespace}">{markup}</root>'.encode())[0]
    signatures = [[(node.tag, dict(node.attrib)) for node in child.iter()] for child in (*parent, element)]
    index = signatures.index(signatures[-1])
    if index == len(parent):
        parent.append(element)
        parent.set("count", str(len(parent)))
    return index


def _get_relationships_name(part_name: str) -> str:
    directory, file_name = posixpath.split(part_name)
    return f"{directory}/_rels/{file_name}.rels"


def _resolve_target(relationship: Any) -> str:
    return posixpath.normpath(posixpath.join("/xl", relationship.get("Target")))[1:]


def _make_unique(template: str, taken: Iterable[str], start: int = 1) -> str:
    taken = set(taken)
    return next(name for name in map(template.format, count(start)) if name not in taken)
