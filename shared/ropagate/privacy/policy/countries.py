"""Countries, and where data may go without a safeguard."""

from datetime import date

import iso3166

from ropagate.privacy.spelling import by_spelling, closest, quoted, squash

# The European Patent Organisation has an adequacy decision, and this code in ISO's list of reservations.
_NAMES = {"EP": "European Patent Organisation"} | {country.alpha2: country.name for country in iso3166.countries}

EEA = frozenset(
    {"AT", "BE", "BG", "CY", "CZ", "DE", "DK", "EE", "ES", "FI", "FR", "GR", "HR", "HU", "IE"}
    | {"IS", "IT", "LI", "LT", "LU", "LV", "MT", "NL", "NO", "PL", "PT", "RO", "SE", "SI", "SK"}
)

ADEQUACY_AS_OF = date(2026, 10, 1)
ADEQUATE = frozenset({"AD", "AR", "BR", "CA", "CH", "EP", "FO", "GB", "GG", "IL", "IM", "JE", "JP", "KR", "NZ", "UY"})
# The decision covers only recipients that hold a certificate, so a transfer has to say that it relies on it.
ADEQUATE_IF_CERTIFIED = frozenset({"US"})

_CODES = (
    {squash(name.partition(",")[0]): code for code, name in _NAMES.items() if code not in ("KP", "KR", "VG", "VI")}
    | {squash(name): code for code, name in _NAMES.items()}
    | {country.alpha3.lower(): country.alpha2 for country in iso3166.countries}
    | {code.lower(): code for code in _NAMES}
    | by_spelling(
        {
            "CZ": "czech_republic",
            "GB": "uk united_kingdom great_britain britain",
            "KP": "north_korea",
            "KR": "south_korea republic_of_korea",
            "NL": "the_netherlands",
            "RU": "russia",
            "TR": "turkey",
            "US": "united_states",
        }
    )
)


def find_country(text: str) -> str | None:
    return _CODES.get(squash(text))


def read_country(value: object) -> str:
    # dbt's YAML reader takes Norway's code for a boolean.
    if value is False:
        return "NO"
    if isinstance(value, str) and (code := find_country(value)):
        return code
    near = closest(str(value), (name for name in _CODES if len(name) > 3))
    hint = f" Did you mean '{_CODES[near]}' ({_NAMES[_CODES[near]]})?" if near else ""
    raise ValueError(f"{quoted(value)} is not a country.{hint} Write its two-letter code, such as US.")
