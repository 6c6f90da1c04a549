"""Checks that bad input is refused in an orderly way."""

import re
from contextlib import contextmanager

import pytest

from .driver import Refusal


def mentions(text, cause):
    """Whether `text` has a word in any case, a whole number, or any one of a tuple of these."""
    if isinstance(cause, tuple):
        return any(mentions(text, each) for each in cause)
    if isinstance(cause, int):
        return re.search(rf"(?<![\d.]){cause}(?!\.?\d)", text) is not None
    return cause.lower() in text.lower()


@contextmanager
def refused(*causes):
    """A binary in the block must fail without crashing, name each cause and leave no file."""
    with pytest.raises(Refusal) as caught:
        yield caught
    refusal = caught.value
    missing = [cause for cause in causes if not mentions(refusal.stderr, cause)]
    assert not missing, f"the message does not name {missing}: {refusal}"
    assert not refusal.new_files, f"left behind {refusal.new_files}: {refusal}"
