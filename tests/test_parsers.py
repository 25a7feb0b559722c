"""Whatever our parsers are given, they answer with a result or with a clear error of ours."""

import base64
import hashlib
import io
import json
from contextlib import suppress
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepwell.core.errors import Invalid, Unprocessable
from keepwell.core.times import YEARS, parse_instant
from keepwell.core.yaml_files import read_yaml
from keepwell.interfaces.api.urls import ROUTES
from keepwell.language.dates import find_dates
from keepwell.lifecycle.importing.timestamps import UnclearTimestamp, read_timestamp
from keepwell.lifecycle.transfer import archive as archives
from keepwell.store.memories.filters import FIELDS, OPERATORS
from keepwell.store.policy.rule_files import read_rules, write_rules
from tests.callers import Team
from tests.fuzzing import examples
from tests.interfaces.mem0.calling import Mem0
from tests.language.dates.test_dates import WORDS as DATE_WORDS
from tests.lifecycle.importing.test_reading import read
from tests.lifecycle.transfer.projects import FIXTURE, packed, unpacked

ID = "5f0c8a52-7d0e-4c1b-9a57-3f6f1c2b9d10"
TIMES = ["2024-02-29", "1000-01-01T00:00+15:59", "8999-12-31T23:59:59-15:59", "0001-01-01T00:00+01:00", "9999-12-31"]
EDGES = [None, True, 0, -1, 2**31, 2**63, 10**400, 1e308, 5e-324, "", " ", "*", "%", "\\", "İ", ID, [], {}, *TIMES]
VALUES = st.sampled_from(EDGES) | st.text(max_size=8) | st.integers() | st.floats()


def strung(words, *, most=12, between=("",)):
    """Text made of a grammar's own words, which gets further than noise does."""
    piece = st.tuples(st.sampled_from(words), st.sampled_from(between)).map("".join)
    return st.lists(piece, max_size=most).map("".join)


def trees(words):
    names = st.sampled_from(words)
    return st.recursive(
        VALUES | names,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, min_size=1, max_size=2),
        max_leaves=5,
    )


@pytest.fixture(scope="module")
def owner(migrated, django_db_blocker):
    with django_db_blocker.unblock():
        owner = Team().key("owner")
        owner.store("Keeps bees.", key="hives", value=[1, "İ"], metadata={"a": ["x", 1], "b": {"c": "İ"}, "n": 2})
        return owner


def filters(fields, operators, logic):
    operand = VALUES | st.lists(VALUES, max_size=3) | trees(["a", "b", *operators])
    test = operand | st.dictionaries(st.sampled_from(operators), operand, min_size=1, max_size=2)
    return st.recursive(
        st.dictionaries(st.sampled_from(fields), test, min_size=1, max_size=1),
        lambda inner: st.dictionaries(st.sampled_from(logic), st.lists(inner, max_size=2) | inner, max_size=1),
        max_leaves=2,
    )


@examples(60)
@given(
    filters([*FIELDS, "metadata.a", "metadata.a.-1", "metadata.b.c", "metadata..", "value.0"], OPERATORS, ["or", "not"])
)
def test_a_filter(database, owner, given):
    owner.get("/memories", filters=given, expect=(200, 400))


MEM0_FIELDS = "user_id agent_id app_id run_id created_at updated_at timestamp expiration_date categories metadata"


@examples(60)
@given(filters([*MEM0_FIELDS.split(), "keywords", "memory_ids", "text"], OPERATORS, ["AND", "OR", "NOT"]))
def test_a_filter_in_mem0s_grammar(database, owner, given):
    reply = Mem0(owner).request("POST", "/v3/memories/", {"filters": {"AND": [{"user_id": "u1"}, given]}})

    assert reply.status_code in (200, 400)


LISTS = [one.path for one in ROUTES if "cursor" in one.query_shape.model_fields and "{" not in one.path]
POSITIONS = st.lists(VALUES.map(str), min_size=1, max_size=3) | st.tuples(st.sampled_from(TIMES), VALUES.map(str))


@examples(80)
@given(st.sampled_from(LISTS), POSITIONS.map(json.dumps).map(str.encode) | st.binary(max_size=9))
def test_a_cursor(database, owner, path, position):
    owner.get(path, cursor=base64.urlsafe_b64encode(position).decode().rstrip("="), expect=(200, 400))


TIME_WORDS = """0 1 12 13 24 31 60 99 2024 45000 1700000000 12:30 2:30:61 - / . , T Z W +01 -23:59 am pm
may ma mon 1st of at utc ٣ ² 2024-03-31 2024-10-27"""
MOMENTS = strung([*TIMES, *TIME_WORDS.split()], most=7, between=("", " "))
ODD_WORDS = "every each until till by ² ſ \u212a ½ 1/1/1 00 31st 's '99"


@examples(200)
@given(MOMENTS, st.sampled_from([None, "dmy", "mdy", "ymd"]), st.sampled_from(["UTC", "Europe/Berlin", "Asia/Manila"]))
def test_a_time(text, order, zone):
    with suppress(UnclearTimestamp):
        assert read_timestamp(text, order, ZoneInfo(zone)).utcoffset() is not None
    try:
        moment = parse_instant(text)
    except ValueError as error:
        assert str(error).startswith("must ")  # noqa: PT017
    else:
        assert moment.year in YEARS
        assert moment.astimezone(UTC) == moment


@examples(150)
@given(
    strung(f"{DATE_WORDS} {ODD_WORDS}".split(), between=" -\n"),
    st.datetimes(datetime(1000, 1, 1), datetime(8999, 12, 31), timezones=st.just(UTC)),  # noqa: DTZ001
    st.booleans(),
)
def test_dates_in_prose(text, said_at, question):
    for found in find_dates(text, said_at, question=question):
        assert found.start <= found.end
        assert text[slice(*found.span)].strip()
        assert found.wording


RULE_NAMES = "rules name match effect hold role agent namespace min_confidence retention_days personal_data"
TAGS = "bool int float null timestamp binary set omap pairs map seq str merge value"
MARKS = "&a *a << = ? ~ [ ] { } , : - | > ' \" # 0x 0o 1:2 1e999 .nan _ 7 --- %YAML \\U9 \\0"
RULE_WORDS = RULE_NAMES.split()
YAML_WORDS = [*RULE_WORDS, *MARKS.split(), *(f"!!{tag} " for tag in TAGS.split())]
YAML = strung(YAML_WORDS, most=6, between=("", " ", ": ", "\n  "))


@examples(300)
@given(
    st.tuples(
        st.sampled_from(["", "- name: ", "- {name: a, effect: hold}\n- ", "- name: a\n  match:\n    "]), YAML
    ).map("".join)
    | st.lists(st.dictionaries(st.sampled_from(RULE_WORDS), trees(RULE_WORDS)), max_size=2).map(json.dumps)
)
def test_a_rules_file(text):
    def rules_in(content, name):
        file = io.BytesIO(content.encode())
        file.name = name
        return read_rules(file)

    for name in ("rules.yaml", "rules.json"):
        try:
            found = rules_in(text, name)
        except Invalid:
            continue
        assert rules_in(write_rules(found.model_dump(exclude_none=True)["rules"]), "again.yaml") == found


@pytest.mark.parametrize(
    "value",
    ["!!int", "!!bool x", "!!map [a]", "!!timestamp x", "!!binary AA==", '"\\UFFFFFFFF"', "1" + ":1" * 500],
    ids=lambda value: value[:20],
)
def test_yaml_that_means_no_json_value_is_refused(value):
    with pytest.raises(Invalid):
        read_yaml(f"name: {value}".encode())


def test_deep_yaml_is_refused_before_the_rest_is_read():
    with pytest.raises(Invalid, match="64 levels"):
        read_yaml(b"[" * 65 + b"a, " * 1000)


COLUMN_NAMES = """text memory user_id timestamp expires_at confidence kind key value metadata relations episode
status origin valid_from occurred_start occurred_end categories metadata.a a sources results id"""
COLUMNS = COLUMN_NAMES.split()
ROWS = st.dictionaries(st.sampled_from(COLUMNS), trees(COLUMNS) | MOMENTS, max_size=4).map({"text": "a"}.__or__)


def as_csv(row):
    cells = [one if isinstance(one, str) else json.dumps(one) for one in row.values()]
    return ";".join(row) + "\n" + ";".join('"' + cell.replace('"', '""') + '"' for cell in cells)


@examples(250)
@given(
    ROWS.map(json.dumps) | ROWS.map(as_csv) | strung([*COLUMNS, *'"\n\r,;\t:{}[]\\\x00\x1a\ufeff', "sep="], most=20),
    st.sampled_from(["utf-8", "utf-8", "utf-16", "utf-32-be", "cp1252"]),
    st.just(b"") | st.binary(max_size=3),
    st.sampled_from([None, None, None, "utf-16", "utf-7", "shift_jis", "idna", "punycode", "unicode_escape"]),
)
def test_a_file_of_rows(text, written_in, tail, said_to_be):
    with suppress(Unprocessable):
        for line, row in read(text.encode(written_in, "replace") + tail, encoding=said_to_be):
            assert line >= 1
            assert row != ""


def places(node):
    """Every container in it, with each of its names or positions."""
    members = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for name, member in members:
        yield node, name
        yield from places(member)


def with_a_value_changed(random):
    """The archive of every kind of record, with one value or line changed and checksums to match."""
    files = unpacked(FIXTURE.read_bytes())
    manifest = json.loads(files["manifest.json"])
    name = random.choice([name for name in manifest["files"] if files[name]])
    records = [json.loads(line) for line in files[name].splitlines()]
    node, key = random.choice(list(places(records)))
    alike = [other[at] for other, at in places(records) if at == key or isinstance(other[at], type(node[key]))]
    if random.random() < 0.15:
        del node[key]
    else:
        node[key] = json.loads(json.dumps(random.choice(random.choice([alike, alike, EDGES]))))
    files[name] = b"".join(json.dumps(record).encode() + b"\n" for record in records)
    manifest["files"][name] = {"records": len(records), "sha256": hashlib.sha256(files[name]).hexdigest()}
    return packed(files | {"manifest.json": json.dumps(manifest)})


@examples(40)
@given(st.randoms(use_true_random=True))
def test_an_archives_records(random):
    with suppress(Invalid):
        archives.Reader(io.BytesIO(with_a_value_changed(random))).check(lambda record: record.owner)


@examples(3)
@given(st.randoms(use_true_random=True))
def test_an_archive_that_is_imported(database, caplog, random):
    owner = Team().key("owner")
    caplog.clear()

    reply = owner.post("/archives", with_a_value_changed(random), expect=(202, 400))

    assert [record.exc_info for record in caplog.records if record.exc_info] == []
    if "id" in reply:
        assert owner.get(f"/operations/{reply['id']}")["status"] in ("succeeded", "failed")
    assert owner.get("/ledger/verify")["intact"]
    for path in ("/memories", "/conversations", "/documents", "/runs", "/reviews", "/relations", "/record/brief"):
        owner.get(path)


@examples(60)
@given(st.lists(st.tuples(st.integers(-1500, 200), st.binary(max_size=4), st.integers(0, 4)), min_size=1, max_size=4))
def test_an_archives_framing(splices):
    damaged = bytearray(FIXTURE.read_bytes())
    for place, new, length in splices:
        damaged[place % len(damaged) : place % len(damaged) + length] = new
    with suppress(archives.Unreadable):
        archives.Reader(io.BytesIO(damaged)).check(lambda record: record.owner)
