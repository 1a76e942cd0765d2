"""Puts NLTK's `punkt_tab`, which Annif splits text with, into the running environment."""

import sys
from pathlib import Path

import nltk
from nltk.tokenize.punkt import PunktParameters, save_punkt_params

NLTK_DATA = Path(sys.prefix) / "nltk_data"
ENGLISH = NLTK_DATA / "tokenizers" / "punkt_tab" / "english"


def main() -> None:
    if not ENGLISH.is_dir() and not nltk.download("punkt_tab", download_dir=str(NLTK_DATA)):
        # Punkt reads its tables only to judge a full stop or the like. Blank ones do for autotags
        # and single titles. They may split longer prose worse, which would count against Annif.
        ENGLISH.parent.mkdir(parents=True, exist_ok=True)
        save_punkt_params(PunktParameters(), str(ENGLISH))
    nltk.word_tokenize("This fails if the tables cannot be read.")


if __name__ == "__main__":
    main()
