"""What redaction replaces, and what it must leave verbatim. Every secret here is put together from pieces."""

import base64
import copy
import json
import random
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepwell.store.redaction import Redactor, personal_kinds

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


def hexes(length):
    return noise(length, "0123456789abcdef")


def card(prefix, length=16):
    body = prefix + noise(length - len(prefix) - 1, string.digits)
    total = sum(sum(divmod(int(digit) * (2 - place % 2), 10)) for place, digit in enumerate(reversed(body)))
    return body + str(-total % 10)


def grouped(number, gap):
    return gap.join(number[start : start + 4] for start in range(0, len(number), 4))


def armour(edge, label):
    return f"-----{edge} {label}-----"


KEY = "sk-" + "proj-" + noise(60) + "_" + noise(90)
VISA = card("4")
AMEX = card("37", 15)
BODY = f"{noise(64)}\n{noise(63)}+\n{noise(10)}=="
PRIVATE = "PRIVATE" + " KEY"
CREDENTIALS = {
    "openai": ("api_key", KEY),
    "anthropic": ("api_key", "sk-" + "ant-api03-" + noise(93) + "AA"),
    "aws id": ("api_key", "AK" + "IA" + noise(16).upper()),
    "stripe": ("api_key", "sk_" + "live_" + noise(99)),
    "stripe webhook": ("api_key", "whsec" + "_" + noise(32)),
    "google": ("api_key", "AI" + "za" + noise(35)),
    "sendgrid": ("api_key", "SG" + f".{noise(22)}.{noise(43)}"),
    "twilio": ("api_key", "SK" + hexes(32)),
    "keepwell": ("api_key", "kw_" + hexes(48)),
    "mem0": ("api_key", "m0-" + noise(40)),
    "groq": ("api_key", "gsk_" + noise(52)),
    "github": ("token", "ghp_" + noise(36)),
    "github fine-grained": ("token", "github_" + f"pat_{noise(22)}_{noise(59)}"),
    "gitlab": ("token", "glpat-" + noise(20)),
    "slack": ("token", "xox" + "b-1234567890-1234567890123-" + noise(24)),
    "google oauth": ("token", "ya29." + noise(120)),
    "hugging face": ("token", "hf_" + noise(34, string.ascii_letters)),
    "npm": ("token", "npm_" + noise(36)),
    "telegram": ("token", "123456789:" + "AA" + noise(33)),
    "slack webhook": ("webhook_url", "https://hooks.slack" + ".com/services/T01234567/B01234567/" + noise(24)),
    "jwt": ("jwt", "ey" + f"J{noise(33)}.eyJ{noise(50)}.{noise(43)}"),
    "visa": ("card_number", VISA),
    "visa with spaces": ("card_number", grouped(VISA, " ")),
    "19-digit visa": ("card_number", grouped(card("49", 19), " ")),
    "mastercard with dashes": ("card_number", grouped(card("55"), "-")),
    "2-series mastercard": ("card_number", card("2223")),
    "amex": ("card_number", f"{AMEX[:4]} {AMEX[4:10]} {AMEX[10:]}"),
    "full-width unionpay": ("card_number", "".join(chr(0xFF10 + int(digit)) for digit in card("62"))),
    "pem": ("private_key", f"{armour('BEGIN', 'RSA ' + PRIVATE)}\n{BODY}\n{armour('END', 'RSA ' + PRIVATE)}"),
}
# The kind, the text around the secret, and the secret.
INTRODUCED = [
    ("password", "my password is § Please remember it", "hunter2!"),
    ("password", "My password is §.", "swordfish"),
    ("password", "my password is §", "Pa55<word"),
    ("password", "The password for the staging db is §, ok?", "Tr0ub4dor&3"),
    ("password", "I changed my password to § yesterday", "P@ssw0rd"),
    ("password", 'the passphrase is "§"', "correct horse battery staple"),
    ("password", "log in with user bob and password § please", "hunter22"),
    ("password", "我的密码是§，请记住", "abc12345"),
    ("password", "**Password:** §", "Summer2024"),
    ("password", "export DB_PASSWORD=§\nPORT=1", "supersecret"),
    ("password", "db:\n  password: §\n  port: 1", "swordfish"),
    ("password", "connect(user='a', password='§')", "open sesame"),
    ("password", 'got {\\"password\\": \\"§\\"} back', "hunter2"),
    ("password", "<password>§</password>", "swordfish"),
    ("password", "mysql --password § app", "hunter2"),
    ("password", "Server=db;Password=§;User Id=sa", "s3cr3t!x"),
    ("password", "postgres://app:§@db.example:5432/app", "p@ss:w0rd"),
    ("password", "redis://:§@cache.example", "swordfish"),
    ("password", "curl -s -u bob:§ https://app.example", "swordfish"),
    ("password", "Authorization: Basic §", base64.b64encode(b"bob:swordfish").decode()),
    ("pin", "my PIN is §.", "4821"),
    ("pin", "exp 12/29, CVV §", "123"),
    ("token", "Authorization: Bearer §", noise(30)),
    ("token", "TWILIO_AUTH_TOKEN=§", hexes(32)),
    ("token", "https://app.example/?token=§&page=2", noise(24)),
    ("api_key", "aws_secret_access_key = §", noise(20) + "/" + noise(19)),
    ("api_key", "the AWS one: §", noise(20) + "/" + noise(19)),
    ("api_key", "my API key is §.", hexes(32)),
    ("api_key", "x-api-key: §", noise(20)),
    ("api_key", "AccountName=a;AccountKey=§;EndpointSuffix=b", noise(86) + "=="),
    ("secret", 'set "clientSecret": "§" there', noise(24)),
    ("card_number", "card 2 § 12/29", grouped(VISA, " ")),
    ("card_number", "§ 2029", grouped(VISA, " ")),
    ("card_number", "Ada,7,§,12/29", VISA),
    ("card_number", "pay for my order with §", VISA),
    ("private_key", "§\n\nWhy does this fail?", f"{armour('BEGIN', 'OPENSSH ' + PRIVATE)}\n{BODY}"),
    ("private_key", "it is §", f"{armour('BEGIN', PRIVATE)}\n{BODY}\n{armour('END', PRIVATE)}".replace("\n", "\\n")),
    ("private_key", "§", f"{armour('BEGIN', f'PGP {PRIVATE} BLOCK')}\nVersion: GnuPG v2\n\n{BODY}\n=abcd"),
    ("private_key", "§", f"{armour('BEGIN', PRIVATE)}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,AB\n\n{BODY}"),
]
VERBATIM = [
    "",
    "123e4567-e89b-42d3-a456-426614174000",
    f"commit {hexes(40)} removes the secret from {hexes(64)}",
    f"order number {VISA}, tracking: {VISA}, order 112-1234567-1234567",
    "flight HAT170, reservation ZFA04Y, paid with credit_card_4421486",
    f"at {card('17', 13)} ms, or {card('17')} µs, on 2024-05-15 15:00:00",
    f"ISBN {card('978', 13)} or 978-0-306-40615-7",
    f"it came to 0.{VISA}",
    VISA[:-1] + str((int(VISA[-1]) + 1) % 10),
    "password = input()",
    'password = getpass("Password: ") or ask("again")',
    'password = os.environ["DB_PASSWORD"]',
    "login(user=user, password=password, token=self.token)",
    "def login(password: str, api_key: str | None = None):",
    "password: SecretStr",
    "if password == other: pass",
    "OPENAI_API_KEY=YOUR_API_KEY",
    "api_key = '<your key>'",
    "Authorization: Bearer ${TOKEN}",
    "OPENAI_API_KEY=sk-" + "x" * 40,
    "postgres://user:password@localhost/db",
    "http://localhost:8000/@ada",
    "password: ********",
    "my password is too short",
    "My password is weak.",
    "my password is case-sensitive.",
    "the password is 12 characters long",
    "the password is SHA-256 hashed",
    "token limit is 4096, max_tokens=4096, token: 15",
    "The secret is patience. The key is 10000 steps. Boarding pass: AB1234",
    "basic understanding of bearer bonds",
    "Monthly pass: $100/month",
    "APP_CREDENTIALS = 'project-379922.json'",
    "AdminPassword: !Ref AdminPassword",
    "2.3.1.1 Confirmatory analysis",
    "PWD=/home/ada2/app",
    "call_" + noise(24) + " toolu_01" + noise(22),
    f"data:image/png;base64,{noise(50)}/{'AI' + 'za'}{noise(35)}+{noise(50)}==",
    'eos_token = "<|endoftext|>"',
    "a risk-assessment-and-mitigation-plan, sk-learn-compatible-estimator-api",
    f"The file starts with {armour('BEGIN', PRIVATE)} and then the key.",
    f"{armour('BEGIN', 'PUBLIC KEY')}\n{BODY}\n{armour('END', 'PUBLIC KEY')}",
    "version 1.2.3.4 on 127.0.0.1 at 12:30:45, items[1000::2], logo@2x.png, git@host.example:a/b",
    "call on 2024-05-15 about +1 500 000 users",
]
PERSONAL = [
    ("email", "write to §.", "ada.l+notes@mail.example.org"),
    ("email", "邮箱是§谢谢", "ada@example.cn"),
    ("phone", "§ 24 hours a day", "+44 20 7946 0958"),
    ("phone", "try §.", "(202) 555-0143"),
    ("phone", "try §", "202-555-0143"),
    ("phone", "my phone number is §", "020 7946 0958"),
    ("national_id", "it is §", "078-05-1120"),
    ("national_id", "SSN: §", "078051120"),
    ("national_id", "NI §", "AB 12 34 56 C"),
    ("national_id", "身份证§", "11010519491231002X"),
    ("iban", "pay §.", "DE89 3704 0044 0532 0130 00"),
    ("iban", "§ EUR", "BE68 5390 0754 7034"),
    ("ip_address", "from §:443", "203.0.113.7"),
    ("ip_address", "from §.", "2001:db8::8a2e:370:7334"),
]

pieces = st.sampled_from(
    [secret for _, secret in CREDENTIALS.values()]
    + [frame.replace("§", secret) for _, frame, secret in INTRODUCED + PERSONAL]
    + VERBATIM
)
joints = st.sampled_from([*" \n\"'\\:=@-.,[]{}1a", "password", " is ", "token", "://", "[REDACTED:token]"])
texts = st.lists(pieces | joints | st.text(max_size=3), max_size=6).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just(int(VISA)) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(pieces | joints, inner, max_size=3),
    max_leaves=6,
)


def shape(value):
    if isinstance(value, dict):
        return {"members": [shape(member) for member in value.values()]}
    return [shape(item) for item in value] if isinstance(value, list) else None


@pytest.mark.parametrize("name", CREDENTIALS)
def test_a_credential_is_replaced_whole_wherever_it_stands(name):
    kind, secret = CREDENTIALS[name]
    for frame in ("§", "use §.", "(§), then", "这是§请记住", "one\\n§\\ntwo", "x=§&y=1"):
        redactor = Redactor()
        assert redactor.text(frame.replace("§", secret)) == frame.replace("§", f"[REDACTED:{kind}]")
        assert redactor.found == {kind: 1}


@pytest.mark.parametrize(("kind", "frame", "secret"), INTRODUCED)
def test_only_the_secret_goes_and_the_words_around_it_stay(kind, frame, secret):
    assert Redactor().text(frame.replace("§", secret)) == frame.replace("§", f"[REDACTED:{kind}]")


@pytest.mark.parametrize("text", VERBATIM)
def test_ordinary_text_stays_verbatim(text):
    redactor = Redactor(personal=True)
    assert redactor.text(text) == text
    assert not redactor.found


@pytest.mark.parametrize(("kind", "frame", "datum"), PERSONAL)
def test_personal_data_is_replaced_only_when_asked(kind, frame, datum):
    text = frame.replace("§", datum)
    assert Redactor().text(text) == text
    assert Redactor(personal=True).text(text) == frame.replace("§", f"[REDACTED:{kind}]")
    assert personal_kinds(text) == personal_kinds({"notes": [text]}) == {kind}


def test_a_secret_is_not_personal_data():
    assert personal_kinds(f"{KEY} postgres://app:hunter2@db.example.org/app") == set()


def test_the_count_adds_up_over_calls_and_takes_a_secret_found_twice_as_one():
    redactor = Redactor()
    redactor.text(f"OPENAI_API_KEY={KEY}")
    redactor.json({"api_key": KEY, "card": VISA})
    assert redactor.found == {"api_key": 2, "card_number": 1}


def test_a_members_name_can_make_its_value_secret():
    value = {
        "password": "swordfish",
        "pin": 4821,
        "apiKeys": ["abcdef"],
        "db_pass": {"value": "a"},
        "phone": 2025550143,
    }
    assert Redactor(personal=True).json(value) == {
        "password": "[REDACTED:password]",
        "pin": "[REDACTED:pin]",
        "apiKeys": ["[REDACTED:api_key]"],
        "db_pass": {"value": "[REDACTED:password]"},
        "phone": "[REDACTED:phone]",
    }


def test_a_password_that_holds_another_secret_goes_whole():
    assert Redactor().json({"password": f"{VISA} and more"}) == {"password": "[REDACTED:password]"}


def test_ordinary_members_stay_as_they_are():
    value = {
        "max_tokens": 4096,
        "token": "hello",
        "next_page_token": noise(30),
        "password": {"type": "string", "description": "What the user logs in with"},
        "api_key": None,
        "secret": True,
        "order_id": int(VISA),
        "created": int(card("17")),
        "huge": 10**5000,
    }
    assert Redactor(personal=True).json(value) == value


def test_keys_that_redact_alike_keep_their_members():
    redacted = Redactor().json({KEY: 1, KEY + "a": 2, "[REDACTED:api_key]": 3})
    assert list(redacted.values()) == [1, 2, 3]
    assert all(key.startswith("[REDACTED:api_key]") for key in redacted)


def test_tool_call_arguments_keep_their_spacing_and_lose_even_a_repeated_members_secret():
    arguments = f'{{"card":{VISA},  "password": "a\\"b", "password": null, "price": 1.50}}'
    assert Redactor().json({"arguments": arguments}) == {
        "arguments": '{"card":"[REDACTED:card_number]",  "password": "[REDACTED:password]", "password": null, '
        '"price": 1.50}'
    }


def test_nesting_deeper_than_pythons_stack_is_redacted():
    value = KEY
    for _ in range(5000):
        value = [value]
    redactor = Redactor()
    redactor.json(value)
    assert redactor.text("[" * 5000 + KEY) == "[" * 5000 + "[REDACTED:api_key]"
    assert redactor.found == {"api_key": 2}


@pytest.mark.parametrize("unit", ["eyJ-", "4111 ", "token=", 'key="', "://a:", "a@a.", "\\", armour("BEGIN", PRIVATE)])
def test_a_secret_after_a_long_repeat_is_still_found(unit):
    assert Redactor(personal=True).text(f"{unit * (30_000 // len(unit))}. {KEY}").endswith(" [REDACTED:api_key]")


@seeded
@given(texts, st.booleans())
def test_redacting_text_again_changes_nothing(text, personal):
    once = Redactor(personal=personal).text(text)
    again = Redactor(personal=personal)
    assert again.text(once) == once
    assert not again.found


@seeded
@given(texts, texts)
def test_no_surroundings_save_a_key(before, after):
    assert noise(37) not in Redactor().text(f"{before} ghp_{noise(37)} {after}")


@seeded
@given(values)
def test_json_keeps_its_shape_and_settles_at_once_and_the_input_is_untouched(value):
    original = copy.deepcopy(value)
    once = Redactor(personal=True).json(value)
    assert value == original
    assert shape(once) == shape(value)
    assert Redactor(personal=True).json(once) == once


@seeded
@given(values, st.booleans())
def test_json_in_a_string_is_redacted_as_the_value_itself_would_be(value, escaped):
    encoded = Redactor(personal=True).json(json.dumps([value], ensure_ascii=escaped))
    assert json.loads(encoded) == Redactor(personal=True).json([value])
