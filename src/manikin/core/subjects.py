"""Labels without the name of the person that they belong to, for anything that is reported."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from os.path import commonprefix

FEWEST_OF_A_SUBJECT = 8  # markers; a prefix on fewer belongs to a prop

_WORD = re.compile(r"[^_ .\-]+[_ .\-]")
_NO_NAME = re.compile(r"(l|r|left|right)(h|f|hand|foot)?.|markers?.", re.I)
_UNLABELLED = re.compile(r"\*|unlabel|unnamed", re.I)


def subject_numbers(labels: Sequence[str]) -> list[int]:
    """Each label's owner, from 1 in the file's order with props last; 0 if it has no prefix."""
    prefixes = _prefixes(labels)
    counts = Counter(filter(None, prefixes))
    order = sorted(counts, key=lambda prefix: counts[prefix] < FEWEST_OF_A_SUBJECT)
    numbers = {prefix: number for number, prefix in enumerate(order, 1)}
    return [numbers.get(prefix, 0) for prefix in prefixes]


def anonymous(labels: Sequence[str]) -> tuple[str, ...]:
    """Ann:LASI and Ann_LASI as LASI, or as 1:LASI if there are other people in the file."""
    prefixes, numbers = _prefixes(labels), subject_numbers(labels)
    alone = numbers.count(2) < FEWEST_OF_A_SUBJECT
    return tuple(
        f"{number}:" * (number > alone) + label.removeprefix(prefix)
        for label, prefix, number in zip(labels, prefixes, numbers, strict=True)
    )


def without_subject(text: str) -> str:
    """One label or heading, without what stands before a colon."""
    return text.rpartition(":")[2]


def _prefixes(labels: Sequence[str]) -> list[str]:
    """With its colon or other separator. Without a colon, it must be on most of the labels."""
    groups = defaultdict(list)
    plain = [label for label in labels if ":" not in label and not _UNLABELLED.match(label)]
    for label in plain:
        if (word := _WORD.match(label)) and not _NO_NAME.fullmatch(word[0]):
            groups[word[0]].append(label)
    shared = {word: kin for word, kin in groups.items() if len(kin) >= FEWEST_OF_A_SUBJECT}
    found_prefixes: dict[str, str] = {}
    if 2 * sum(map(len, shared.values())) > len(plain):
        for kin in shared.values():
            start = commonprefix(kin)  # noqa: RUF071
            found_prefixes |= dict.fromkeys(kin, re.sub(r"[^_ .\-]*$", "", start))
    return [found_prefixes.get(label, label[: label.rfind(":") + 1]) for label in labels]
