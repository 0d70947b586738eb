"""Spelling suggestions for unknown pass, option and flag names."""

from collections.abc import Iterable
lazy from difflib import get_close_matches


def format_suggestion(name: str, candidates: Iterable[str]) -> str:

    matches = get_close_matches(name[:100], list(candidates), n=1, cutoff=0)
    return f"; did you mean '{matches[0]}'?" if matches else ""
