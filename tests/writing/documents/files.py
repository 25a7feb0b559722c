"""Makes small PDF, DOCX and XLSX files, and sends files as a client does."""

import io
import zipfile
from urllib.parse import quote, urlencode
from xml.sax.saxutils import escape

import openpyxl
from django.core.files.storage import storages
from django.test import Client

BOUNDARY = "a-boundary"
FORM = f"multipart/form-data; boundary={BOUNDARY}"
_WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def pdf(*pages, encrypted=False):
    """Each page is its lines, joined by line ends. A blank one has only a drawing, as a scan does."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for page in pages:
        lines = " ".join(f"({line}) Tj T*" for line in page.splitlines())
        stream = f"BT /F1 10 Tf 14 TL 40 800 Td {lines} ET" if page else "0 0 200 200 re f"
        objects += [
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << /Font << /F1 3 0 R >> >> "
            f"/Contents {len(objects) + 2} 0 R >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >> /ID [<01> <01>]"
    written = "%PDF-1.4\n"
    places = ""
    for number, body in enumerate(objects, 1):
        places += f"{len(written):010} 00000 n \n"
        written += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    trailer = f"trailer\n<< /Size {size} /Root 1 0 R {lock * encrypted} >>\nstartxref\n{len(written)}\n%%EOF\n"
    return f"{written}xref\n0 {size}\n0000000000 65535 f \n{places}{trailer}".encode()


def docx(*paragraphs, **more):
    """A paragraph that starts with # is a heading."""
    heading = '<w:pPr><w:pStyle w:val="Heading1"/></w:pPr>'
    body = "".join(
        f"<w:p>{heading * text.startswith('#')}<w:r><w:t>{escape(text.lstrip('# '))}</w:t></w:r></w:p>"
        for text in paragraphs
    )
    return zipped({"word/document.xml": f'<w:document xmlns:w="{_WORD}"><w:body>{body}</w:body></w:document>', **more})


def xlsx(**sheets):
    """Each sheet is its rows. A cell is a value, or a value and its number format."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for line, row in enumerate(rows, 1):
            for column, given in enumerate(row, 1):
                cell = sheet.cell(line, column, given[0] if isinstance(given, tuple) else given)
                if isinstance(given, tuple):
                    cell.number_format = given[1]
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def zipped(entries):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def form(data, filename, **fields):
    parts = [
        (f'name="{name}"', value if isinstance(value, bytes) else value.encode()) for name, value in fields.items()
    ]
    parts.append((f'name="file"; filename="{filename}"\r\nContent-Type: application/octet-stream', data))
    opening = f"--{BOUNDARY}\r\nContent-Disposition: form-data; "
    return b"".join(f"{opening}{head}\r\n\r\n".encode() + value + b"\r\n" for head, value in parts) + (
        f"--{BOUNDARY}--\r\n".encode()
    )


def send(caller, name, body, *, headers=None, **query):
    return Client().generic(
        "PUT",
        f"/v1/documents/{quote(name)}?{urlencode({'wait': 30, **query})}",
        body,
        content_type=FORM,
        headers={"Authorization": f"Bearer {caller.secret}", **(headers or {})},
    )


def upload(caller, filename, data, **fields):
    """Returns the ended operation. The document's id is the file's name."""
    response = send(caller, filename, form(data, filename, **(fields or {"user_id": "u1"})))
    assert response.status_code == 202, response.content
    return response.json()


def put(caller, name, text, *, wait=30, **fields):
    scope = {} if fields.keys() & {"user_id", "agent_id", "shared"} else {"user_id": "u1"}
    return caller.put(f"/documents/{quote(name)}", {"text": text, **scope, **fields}, wait=wait, expect=202)


def find(caller, query, **fields):
    return caller.search(query, include=["documents"], rerank=False, **fields)


def stored_files(team):
    folder = f"{team.project.workspace_id}/{team.project.id}"
    return storages["documents"].listdir(folder)[1] if storages["documents"].exists(folder) else []
