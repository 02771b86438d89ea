"""The law's closed lists, and the ways in which people write their entries."""

import re
from dataclasses import dataclass
from functools import cached_property

from ropagate.privacy.policy.countries import find_country
from ropagate.privacy.spelling import by_spelling, closest, quoted, squash, words

_FILLER = frozenset({"gdpr", "art", "article", "lit", "the", "of", "a", "an"})
_BRACKETED = re.compile(r"(.+?) \((.+)\)")


@dataclass(frozen=True)
class Terms:
    what: str
    synonyms: dict[str, str]

    @cached_property
    def _ids(self) -> dict[str, str]:
        return by_spelling(self.synonyms)

    def find(self, text: str) -> str | None:
        parts = words(text)
        # The last word is kept, since it may be the letter of a paragraph.
        plain = "".join([part for part in parts[:-1] if part not in _FILLER] + list(parts[-1:])).removesuffix("gdpr")
        return self._ids.get(plain) or self._ids.get(squash(text))

    def read(self, value: object) -> str:
        text = str(value).strip()
        if term := self.find(text):
            return term
        # "Consent (Art. 6(1)(a))"
        if (both := _BRACKETED.fullmatch(text[:200])) and (term := self.find(both[1])) and term == self.find(both[2]):
            return term
        near = closest(text, (spelling for spelling in self._ids if spelling.isalpha()))
        hint = f" Did you mean '{self._ids[near]}'?" if near else ""
        raise ValueError(f"{quoted(value)} is not {self.what}.{hint} Use one of: {', '.join(self.synonyms)}.")


LEGAL_BASES = Terms(
    "a legal basis",
    {
        "consent": "6_1_a explicit_consent",
        "contract": "6_1_b contractual contractual_necessity contractual_obligation performance_contract "
        "contract_performance",
        "legal_obligation": "6_1_c legal_obligations legal_requirement",
        "vital_interests": "6_1_d vital_interest",
        "public_task": "6_1_e public_interest official_authority",
        "legitimate_interests": "6_1_f legitimate_interest",
    },
)

ARTICLE_9_CONDITIONS = Terms(
    "an Article 9 condition",
    {
        "explicit_consent": "9_2_a consent",
        "employment_law": "9_2_b employment social_security social_protection",
        "vital_interests": "9_2_c vital_interest",
        "non_profit": "9_2_d not_for_profit",
        "made_public": "9_2_e manifestly_made_public",
        "legal_claims": "9_2_f legal_claim",
        "substantial_public_interest": "9_2_g",
        "health_care": "9_2_h health_or_social_care medical_care",
        "public_health": "9_2_i",
        "research": "9_2_j archiving statistics scientific_research",
    },
)

MECHANISMS = Terms(
    "a transfer mechanism",
    {
        "adequacy": "45 adequacy_decision adequate",
        "data_privacy_framework": "dpf eu_us_dpf eu_us_data_privacy_framework",
        "standard_contractual_clauses": "scc sccs eu_scc eu_sccs standard_contractual_clause model_clauses",
        "binding_corporate_rules": "47 bcr bcrs",
        "code_of_conduct": "code",
        "certification": "",
        "article_49": "49 derogation derogations 49_derogation",
    },
)

_NO_TRANSFER = frozenset({"none", "no", "false", "notransfer", "notransfers", "eea", "eu", "eeaonly", "euonly"})
_SEPARATOR = re.compile(r"[:,;/(=]|\s")
_LINK_WORD = re.compile(r"^\W*(?:under|via|with)\b", re.IGNORECASE)


def split_transfer(value: object) -> object:
    """Turns `none`, `US`, `US:scc` or `United States (SCCs)` into "none" or a country with its mechanism."""
    if not isinstance(value, str | bool):
        return value
    text = str(value).strip()
    if squash(text) in _NO_TRANSFER:
        return "none"
    if squash(text) in ("true", "yes") or MECHANISMS.find(text):
        raise ValueError(f"{quoted(value)} names no country. Write 'none', or a country and mechanism, as in US:scc.")
    if find_country(text):
        return {"country": text}
    for gap in reversed(list(_SEPARATOR.finditer(text[:80]))):
        if find_country(text[: gap.start()]):
            return {"country": text[: gap.start()], "mechanism": _LINK_WORD.sub("", text[gap.end() :]).strip(" ()")}
    country, _, mechanism = text.partition(":")
    return {"country": country, "mechanism": mechanism or None}
