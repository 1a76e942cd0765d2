"""Puts NLTK's `punkt_tab`, which Annif splits text with, into the running environment."""

import sys
from pathlib import Path

import nltk
from nltk.tokenize.punkt import PunktParameters, save_punkt_params

NLTK_DATA = Path(sys.prefix) / "nltk_data"
ENGLISH = NLTK_DATA / "tokenizers" / "punkt_tab" / "english"


def main() -> None:
    if not ENGLISH.is_dir() and not nltk.download("punkt_tab", download_dir=str(NLTK_DATA)):
        # Punkt reads its tables only to judge a full stop or the like. Annif is given autotags
        # and single titles, so on a machine that cannot download them, blank tables do.
        ENGLISH.parent.mkdir(parents=True, exist_ok=True)
        save_punkt_params(PunktParameters(), str(ENGLISH))
    nltk.word_tokenize("This fails if the tables cannot be read.")


if __name__ == "__main__":
    main()
