"""The characters that the shipped reader knows, and how transcriptions are brought to them."""

import string
import unicodedata

_ACCENTED = "àáâãäåāăąæçćčďđðèéêëēėęěğģìíîïīįķĺļľłñńņňòóôõöøőœŕřśşšșţťțùúûüūůűųýÿźżžþ"
_SYMBOLS = "ßſıİ£€§¶°«»“”„‘’—–†‡¿¡·•×½¼¾©"
LATIN_OF_EUROPE = (" " + string.digits + string.ascii_letters + string.punctuation) + (
    _ACCENTED + _ACCENTED.upper() + _SYMBOLS
)

# Transcribers write these in whichever way their project chose, so on real lines the reader
# is held only to the first of each group. Rendered lines teach it the differences.
CONFLATED = ("sſ", "'’‘", '"“”„', "-—–")
_CONFLATE = str.maketrans({other: group[0] for group in CONFLATED for other in group[1:]})

_SPELLINGS = str.maketrans(
    {"⸗": "-", "¬": "-", "\u0364": "\u0308", "ꝛ": "r", "ӓ": "ä", "ӧ": "ö", "Ӓ": "Ä", "●": "•"}
)


def respell(text: str, alphabet: str) -> str:
    """Write historical and compatibility forms with the alphabet's own characters."""
    text = unicodedata.normalize("NFC", text.translate(_SPELLINGS))
    spelled = (c if c in alphabet else unicodedata.normalize("NFKC", c) for c in text)
    return " ".join("".join(spelled).split())


def conflate(text: str) -> str:
    return text.translate(_CONFLATE)
