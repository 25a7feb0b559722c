"""The difference between two texts."""

from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from keepwell.interfaces.dashboard.templatetags.differences import difference

texts = st.lists(st.sampled_from(["tea", "milk", " ", "<b>", "&", ".", "茶"])).map("".join)


def test_only_the_words_that_changed_are_marked():
    shown = BeautifulSoup(difference("Lives in Ghent now.", "Lives in Cork now."), "html.parser")

    assert [(tag.name, tag.text) for tag in shown.select("del, ins")] == [("del", "Ghent"), ("ins", "Cork")]


@given(texts, texts)
def test_each_side_reads_as_its_own_text(before, after):
    for side, text in (("before", before), ("after", after)):
        page = BeautifulSoup(f"<pre>{difference(before, after, side)}</pre>", "html.parser")
        assert page.get_text() == text
