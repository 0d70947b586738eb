"""The terms that a job is indexed under, and those that a filter asks for.

A job that meets a filter has all of the filter's terms. The reverse need not hold, so a term can be a short hash.
Stores hold these numbers: a change to how they are made needs a revision that empties `job_terms`.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from zlib import crc32

from accforge.store.records import JobFilter

# The jobs are searched in blocks of this many numbers, newest first. It bounds what one query can find and sort.
BLOCK_SIZE = 8192

_NGRAM_LENGTH = 3
_MAX_CACHED_WORD_LENGTH = 40
_MAX_NGRAMS_PER_SEARCH = 6
_COMMON_FRACTION = 0.05
_TERM_MASK = 0xFF_FFFF
# Added, since a CRC is linear under XOR: mixed in that way, one block's terms would be another's for other letters.
_BLOCK_STRIDE = 0x9E_3779


def offset_terms_for_block(terms: Iterable[int], block: int) -> list[int]:
    """Each block has its own terms, so that a look-up in one never reads the entries of another."""
    return [(term + block * _BLOCK_STRIDE) & _TERM_MASK for term in terms]


def compute_owner_term(owner: str | None) -> int:
    return _hash_field("owner", owner or "")


def compute_job_terms(
    status: str, filename: str, passes: Iterable[str], labels: Iterable[tuple[str, str]], messages: str
) -> set[int]:
    words = set(f"{filename} {messages}".casefold().split())
    return {
        _hash_field("status", status),
        _hash_field("filename", filename),
        *(_hash_field("pass", name) for name in passes),
        *(_hash_field("label", *label) for label in labels),
    }.union(
        *(
            (_compute_cached_word_terms if len(word) <= _MAX_CACHED_WORD_LENGTH else _compute_word_terms)(word)
            for word in words
        )
    )


def compute_filter_terms(job_filter: JobFilter, sample: Callable[[], Sequence[str]]) -> set[int]:
    """Each term costs a seek in each block, so a long text gives only a few. `sample` gives the texts of some jobs."""
    grams = list(dict.fromkeys(gram for word in job_filter.words for gram in _split_trigrams(word.casefold())))
    if len(grams) > _MAX_NGRAMS_PER_SEARCH:
        grams = _choose_selective_ngrams(grams, [text.casefold() for text in sample()])
    exact = {"status": job_filter.status, "filename": job_filter.filename, "pass": job_filter.pass_name}
    return {
        *(_hash_field(kind, value) for kind, value in exact.items() if value is not None),
        *(_hash_field("label", *label) for label in job_filter.labels),
        *map(_hash_term, grams),
    }


def _choose_selective_ngrams(grams: Sequence[str], texts: Sequence[str]) -> list[str]:
    """In turn, the gram that rules out the most texts that are left; among equals, the rarest."""
    matches_by_gram = {gram: {index for index, text in enumerate(texts) if gram in text} for gram in grams}
    remaining = set(range(len(texts)))
    chosen: list[str] = []
    while len(chosen) < _MAX_NGRAMS_PER_SEARCH:
        best = min(
            matches_by_gram, key=lambda gram: (len(matches_by_gram[gram] & remaining), len(matches_by_gram[gram]))
        )
        if chosen and remaining <= matches_by_gram[best] and len(matches_by_gram[best]) > _COMMON_FRACTION * len(texts):
            break  # Its many entries would be read for nothing.
        chosen.append(best)
        remaining &= matches_by_gram.pop(best)
    return chosen


def _compute_word_terms(word: str) -> tuple[int, ...]:
    """Every run of up to three letters, so that a part of any length finds the word."""
    return tuple(
        map(
            _hash_term,
            {word[offset : offset + size] for size in range(1, _NGRAM_LENGTH + 1) for offset in range(len(word))},
        )
    )


# Diagnostics use the same few words over and over.
_compute_cached_word_terms = lru_cache(maxsize=4096)(_compute_word_terms)


def _split_trigrams(word: str) -> list[str]:
    """A shorter word stands for itself."""
    return [word[offset : offset + _NGRAM_LENGTH] for offset in range(max(len(word) - _NGRAM_LENGTH, 0) + 1)]


def _hash_field(*parts: str) -> int:
    return _hash_term(" ".join(parts))  # No gram holds a space.


def _hash_term(text: str) -> int:
    return crc32(text.encode()) & _TERM_MASK
