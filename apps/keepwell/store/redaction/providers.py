"""Finds keys and tokens by their issuer's format, and private keys in PEM, OpenSSH, PGP and PuTTY form."""

import re
from collections.abc import Iterator

from keepwell.store.redaction.values import Hit
from keepwell.store.redaction.vocabulary import WORD_START

# To stay linear, a format must not be able to fail after an unbounded run in which it could start again.
_API_KEYS = (
    r"sk-[\w-]{20,}",  # OpenAI, Anthropic, OpenRouter, DeepSeek, Langfuse
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])",  # AWS key id
    r"ABSK[A-Za-z0-9+/]{60,}=*",  # Amazon Bedrock
    r"[sr]k_(?:live|test|prod)_[A-Za-z0-9]{16,}",  # Stripe, Clerk
    r"whsec_[A-Za-z0-9+/]{24,}=*",  # Stripe, Standard Webhooks
    r"AIza[\w-]{30,}",  # Google
    r"GOCSPX-[\w-]{24,}",  # Google OAuth client
    r"SG\.[\w-]{16,32}\.[\w-]{32,}",  # SendGrid
    r"SK[0-9a-f]{32}(?![A-Za-z0-9])",  # Twilio
    r"kw_[0-9a-f]{48,}",  # Keepwell
    r"m0-[A-Za-z0-9]{32,}",  # Mem0
    r"(?:gsk_|xai-|pplx-|r8_|csk-|sk_)[A-Za-z0-9]{32,}",  # Groq, xAI, Perplexity, Replicate, Cerebras, ElevenLabs
    r"(?:nvapi-|pcsk_|tvly-|lsv2_(?:pt|sk)_)[\w-]{30,}",  # NVIDIA, Pinecone, Tavily, LangSmith
    r"(?:key-[0-9a-f]{32}|[0-9a-f]{32}-us\d{1,2})(?![A-Za-z0-9-])",  # Mailgun, Mailchimp
    r"(?:xkeysib-|sb_secret_|PMAK-|NRAK-|sq0csp-)[\w-]{24,}",  # Brevo, Supabase, Postman, New Relic, Square
    r"re_[A-Za-z0-9]{8}_[A-Za-z0-9]{24,}",  # Resend
    r"lin_api_[A-Za-z0-9]{32,}",  # Linear
)
_TOKENS = (
    r"gh[pousr]_[A-Za-z0-9]{30,}",  # GitHub
    r"github_pat_\w{40,}",
    r"gl(?:pat|ptt|dt|rt|cbt|ft|oas|imt|soat|agent)-[\w-]{20,}(?:\.[0-9a-z]{2}\.[0-9a-z]{9})?",  # GitLab
    r"(?:xoxe\.)?(?:xox[abeoprs]|xapp)-\d[A-Za-z0-9-]{15,}",  # Slack
    r"(?:ya29\.|1//0)[\w-]{1,2}\.?[\w-]{28,}",  # Google OAuth
    r"(?:hf_|api_org_)[A-Za-z0-9]{30,}",  # Hugging Face
    r"(?:npm_|ntn_|sbp_|secret_(?=[A-Za-z0-9]{43}))[A-Za-z0-9]{36,}",  # npm, Notion, Supabase
    r"pypi-Ag[\w-]{40,}",  # PyPI
    r"(?:do[opr]_v1_|shp(?:at|ca|pa|ss)_|dapi|rubygems_)[0-9a-f]{32,}",  # DigitalOcean, Shopify, Databricks, RubyGems
    r"(?:dckr_[po]at_|hv[sb]\.|glsa_|figd_|tskey-)[\w-]{24,}",  # Docker, Vault, Grafana, Figma, Tailscale
    r"(?:ATATT3|sntry[su]_|glc_)[\w+/=-]{40,}",  # Atlassian, Sentry, Grafana Cloud
    r"pat[A-Za-z0-9]{14}\.[0-9a-f]{64}",  # Airtable
    r"(?:bot)?\d{8,10}:AA[\w-]{32,}",  # Telegram
    r"[MNO][A-Za-z0-9]{23,27}\.[\w-]{6}\.(?=[\w-]{0,37}\d)[\w-]{27,}",  # Discord
)
_WEBHOOKS = (
    r"(?:https?://)?hooks\.slack\.com/(?:services|workflows|triggers)/[A-Za-z0-9/]{24,}",
    r"(?:https?://)?discord(?:app)?\.com/api/webhooks/\d{15,22}/[\w-]{40,}",
)
_FORMATS = {
    "api_key": _API_KEYS,
    "token": _TOKENS,
    "webhook_url": _WEBHOOKS,
    "jwt": (r"(?<![_-])eyJ[\w-]{10,}+\.[\w-]{2,}+\.[\w-]*+(?:\.[\w-]{8,}+\.[\w-]{16,}+)?",),
    "private_key": (r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",),
}
_ANY_FORMAT = "|".join(f"(?P<{kind}>{'|'.join(formats)})" for kind, formats in _FORMATS.items())
_LONG_WORD = re.compile(r"[\w./:+=-]{20}", re.ASCII)
# The lookahead rules out ordinary words before any format is tried.
_CREDENTIAL = re.compile(rf"{WORD_START}(?={_LONG_WORD.pattern})(?:{_ANY_FORMAT})", re.ASCII)
_NOT_ISSUED = re.compile(r"(?i:[_-]your[_-]|[_/-]x{16,}$)|\A[a-z]+(?>(?:[_-](?:[a-z]{1,15}|\d{1,4}|v\d)){3,})\Z")

_AWS_SECRET = re.compile(r"(?<![A-Za-z0-9/+])[A-Za-z0-9/+]{40}(?![A-Za-z0-9/+=])")
_AWS_NEARBY = re.compile(r"AKIA|ASIA[A-Z0-9]|\[REDACTED:api_key\]|(?i:\baws|secret)")

_LABEL = r"[A-Z0-9 ]{0,24}(?:PRIVATE|SECRET) KEY(?: BLOCK)? ?-{4,5}"
# Lines may be broken for real, by escapes, by quoting in code or e-mail, or have been joined by spaces.
_BREAK = r"""(?:[\s"'>,]|\\++[nrt"]?|\+(?=\s))"""
_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment|Charset|Hash): [^\n\\]{0,120}+"
_BASE64 = r"(?:[A-Za-z0-9+/=]|\\/)"
_GAP = rf"(?>{_BREAK}*)"
_PEM = re.compile(
    rf"""
    (?:-----|----\ )BEGIN\ (?-x:{_LABEL})
    (?>(?:{_GAP}(?-x:{_HEADER})){{0,6}})
    (?:
        (?>(?:[A-Za-z0-9+/=.…]|{_BREAK}){{8,}}) -{{4,5}}\ ?END\ (?-x:{_LABEL})
        # With no END line, take what still looks like the key and leave the prose after it.
      | (?>(?:{_GAP}(?>{_BASE64}{{16,}}))+) (?:(?:\r?\n|\\n)(?>{_BASE64}+)(?=[\r\n"\\]|\.\.\.|…|\Z)){{0,2}}
      | {_GAP}(?:MI|MH|b3Bl)(?>{_BASE64}{{4,}})
    )
    """,
    re.VERBOSE,
)
_PUTTY = re.compile(rf"Private-Lines: \d{{1,3}}(?>(?:(?>{_BREAK}+)(?>{_BASE64}{{4,}})(?!-))+)")


def find_provider_credentials(text: str) -> Iterator[Hit]:
    if not _LONG_WORD.search(text):
        return
    for match in _CREDENTIAL.finditer(text):
        if not _NOT_ISSUED.search(match[0]):
            yield Hit(*match.span(), str(match.lastgroup))
    # An AWS secret has no prefix: it is recognised by its length, its randomness and the words before it.
    for match in _AWS_SECRET.finditer(text):
        # Paths and names have few capitals, and a hash has one case.
        mixed = sum(map(str.isupper, match[0])) >= 9 and sum(map(str.islower, match[0])) >= 8 and not match[0].isalpha()
        if mixed and _AWS_NEARBY.search(text, max(0, match.start() - 100), match.start()):
            yield Hit(*match.span(), "api_key")


def find_private_keys(text: str) -> Iterator[Hit]:
    for pattern in (_PEM, _PUTTY):
        for match in pattern.finditer(text):
            yield Hit(*match.span(), "private_key")
