"""The manual's pages, by file stem, the examples on them, and the settings that they must name."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
_PATHS = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PAGES = {path.stem: path for path in _PATHS}
assert len(PAGES) == len(_PATHS), "Two pages have one name."

FENCE = re.compile(r"^( *)(```+|~~~+)(.*?)\n(.*?)^\1\2$", re.DOTALL | re.MULTILINE)
# A command goes on past a backslash, and to the end of a here-document.
_COMMAND = re.compile(r"^[^#\n].*<<EOF\n(?s:.*?)^EOF$|^[^#\n](?:.*\\\n)*.*", re.MULTILINE)


@dataclass(frozen=True)
class Example:
    """One shell command, or a whole block in any other language."""

    page: str
    language: str
    text: str

    def is_named(self, name):
        """A name is the start of an example's text, or `page: start` for one page's."""
        return self.text.startswith(name) or f"{self.page}: {self.text}".startswith(name)


def text_of(page):
    return PAGES[page].read_text()


def examples(page):
    return [
        Example(page, language, text)
        for indent, _, language, block in FENCE.findall(text_of(page))
        for body in [re.sub(f"(?m)^{indent}", "", block)]
        for text in ([line.replace("\\\n", "") for line in _COMMAND.findall(body)] if language == "sh" else [body])
    ]


def example(page, start):
    return next(one.text for one in examples(page) if one.is_named(start))


def settings_read():
    source = "\n".join(path.read_text() for folder in ("platform", "apps") for path in (ROOT / folder).rglob("*.py"))
    return set(re.findall(r'"KEEPWELL_([A-Z][A-Z0-9_]*)"', source))
