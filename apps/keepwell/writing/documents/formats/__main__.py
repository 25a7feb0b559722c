"""Runs the child process, which reads a line of options and a file on standard input, and writes JSON."""

import json
import resource
import sys
from contextlib import suppress
from typing import Any

from keepwell.core.decoding import Unreadable
from keepwell.store.redaction import Redactor
from keepwell.writing.documents.formats.base import Hints
from keepwell.writing.documents.formats.reading import convert, format_of


def main() -> None:
    options = json.loads(sys.stdin.buffer.readline())
    # The limit on processor time ends this process even if the worker that watches it is killed.
    caps = {resource.RLIMIT_AS: options["memory"], resource.RLIMIT_CPU: options["seconds"], resource.RLIMIT_CORE: 0}
    for kind, cap in caps.items():
        with suppress(ValueError):  # a lower limit is in force already
            resource.setrlimit(kind, (cap, cap))
    answer: dict[str, object]
    try:
        data = sys.stdin.buffer.read()
        answer = _sheets(data) if options["wanted"] == "sheets" else _text(data, options)
    except Unreadable as error:
        answer = {"code": error.code, "detail": error.detail}
    except MemoryError:
        detail = f"Reading the file takes more than {options['memory'] // 2**20:,} MiB of memory, which is the limit."
        answer = {"code": "too_large", "detail": detail}
    except Exception as error:
        # Parsers fail in many ways on a damaged file, and their messages may quote it.
        answer = {"code": Unreadable.code, "detail": f"The file is damaged ({type(error).__name__})."}
    sys.stdout.buffer.write(json.dumps(answer, ensure_ascii=False).encode(errors="replace"))


def _text(data: bytes, options: dict[str, Any]) -> dict[str, object]:
    converted = convert(data, Hints(**options["hints"]))
    redactor = Redactor(personal=options["personal"])
    return vars(converted) | {"text": redactor.text(converted.text), "found": redactor.found}


def _sheets(data: bytes) -> dict[str, object]:
    from keepwell.writing.documents.formats.workbooks import read_sheets

    if format_of(data, Hints(format="xlsx")) != "xlsx":
        raise Unreadable("The file is a document, and no workbook. Add it as a document.", code="unknown_format")
    return {"sheets": [vars(sheet) for sheet in read_sheets(data)]}


if __name__ == "__main__":
    main()
