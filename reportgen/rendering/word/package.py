"""An empty Word file that has only our styles, and its bytes once it is filled."""

from collections.abc import Mapping
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from docx.document import Document
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.package import Package
from docx.parts.document import DocumentPart
from docx.parts.numbering import NumberingPart
from docx.parts.settings import SettingsPart
from docx.parts.styles import StylesPart

_BODY = f"<w:document {nsdecls('w', 'r')}><w:body><w:sectPr/></w:body></w:document>"
PARTS = {
    "styles": (StylesPart, CONTENT_TYPE.WML_STYLES, RELATIONSHIP_TYPE.STYLES),
    "numbering": (NumberingPart, CONTENT_TYPE.WML_NUMBERING, RELATIONSHIP_TYPE.NUMBERING),
    "settings": (SettingsPart, CONTENT_TYPE.WML_SETTINGS, RELATIONSHIP_TYPE.SETTINGS),
}


def empty_file(xml: Mapping[str, str]) -> Document:
    """Start from the XML of each of `PARTS`. python-docx's own template has a thumbnail and 160 styles."""
    package = Package()
    main = DocumentPart(
        PackURI("/word/document.xml"), CONTENT_TYPE.WML_DOCUMENT_MAIN, parse_xml(_BODY), package
    )
    package.relate_to(main, RELATIONSHIP_TYPE.OFFICE_DOCUMENT)
    for name, (kind, content_type, relation) in PARTS.items():
        main.relate_to(
            kind(PackURI(f"/word/{name}.xml"), content_type, parse_xml(xml[name]), package), relation
        )
    return Document(main.element, main)


def saved(file: Document) -> bytes:
    """Return the file's bytes, without the times of saving that a ZIP archive records."""
    file.save(dated := BytesIO())
    with ZipFile(dated) as source, ZipFile(undated := BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(ZipInfo(name), source.read(name), ZIP_DEFLATED)
    return undated.getvalue()
