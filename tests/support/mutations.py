"""Seeded text mutations of valid IR.

Most replace a token with one of the same category, so the result often still verifies.
"""

import re

_VALUE = r"%[\w.$-]+(?:#\d+)?"
_SCALARS = ["i1", "i8", "i16", "i32", "i64", "i7", "i128", "i0", "ui32", "si8", "index", "f16", "bf16", "f32", "f64"]
_TYPES = [*_SCALARS, "f80", "f128", "complex<f32>", "vector<2xf32>", "!fir.logical<4>", "!fir.char<1,3>", "none"]
_NUMBERS = ["0", "1", "2", "3", "-1", "7", "33", "1025", "65536", "2147483648", "9223372036854775807"]
_FAMILIES = [
    ["acc.parallel", "acc.kernels", "acc.serial"],
    ["acc.copyin", "acc.create", "acc.present", "acc.deviceptr", "acc.nocreate", "acc.attach", "acc.getdeviceptr"],
    ["acc.private", "acc.firstprivate", "acc.reduction"],
    ["acc.yield", "acc.terminator"],
    ["gang", "worker", "vector", "seq", "independent", "auto_"],
    ["num_gangs", "num_workers", "vector_length", "async"],
    ["private", "firstprivate", "reduction", "dataOperands"],
    ["add", "mul", "max", "min", "iand", "xor", "land", "eqv"],
    ["none", "nvidia", "host", "star", "default", "multicore"],
    ["acc_copy", "acc_copyin", "acc_copyout", "acc_create", "acc_present", "acc_reduction"],
    ["arith.addi", "arith.subi", "arith.muli", "arith.divsi", "arith.remui", "arith.shli", "arith.ceildivsi"],
    ["arith.addf", "arith.mulf", "arith.divf", "arith.remf", "arith.maximumf"],
    ["memref.alloc", "memref.alloca"],
    ["fir.alloca", "fir.allocmem", "fir.undefined", "fir.zero_bits", "fir.absent"],
    ["fir.ref", "fir.ptr", "fir.heap", "fir.box", "fir.class"],
    ["true", "false"],
]


def _replace_one(random, text, pattern, replacement):
    """`replacement` gets the match. Text with no match stays as it is."""
    if not (matches := list(re.finditer(pattern, text))):
        return text
    match = random.choice(matches)
    return text[: match.start()] + replacement(match) + text[match.end() :]


def _replace_with_similar(random, text, pattern):
    return _replace_one(random, text, pattern, lambda _: random.choice(re.findall(pattern, text)))


def mutate_token(random, text):
    return _replace_with_similar(random, text, random.choice([r"@\w+", r"\^\w+", r"\b[a-z]+\.[a-z_.]+\b", r"\S+"]))


def mutate_operand(random, text):
    """A use becomes one of the values named just before it."""

    def choose_earlier_value(match):
        return random.choice(re.findall(_VALUE, text[max(0, match.start() - 1500) : match.start()]) or [match[0]])

    return _replace_one(random, text, _VALUE + r"(?![\w#]| =|:)", choose_earlier_value)


def mutate_number(random, text):
    pattern = r"(?:(?<=constant )|(?<=[<x\[])|(?<== )|(?<=i32: ))-?\d+(?![.\d])"
    return _replace_one(random, text, pattern, lambda _: random.choice(_NUMBERS))


def mutate_keyword(random, text):
    family = random.choice(_FAMILIES)
    pattern = r"(?<![\w.%@])(?:" + "|".join(map(re.escape, family)) + r")(?![\w.])"
    if random.random() < 0.7:
        return _replace_one(random, text, pattern, lambda _: random.choice(family))
    return re.sub(pattern, random.choice(family), text)


def mutate_type_globally(random, text):
    """Replace every occurrence of a type, so that its uses stay consistent."""
    scalar = r"(?:(?<=\dx)|(?<=\?x)|(?<![\w%@.]))(?:[if]\d+|index)\b"
    if random.random() < 0.6 and (matches := re.findall(scalar, text)):
        old, new = random.choice(matches), random.choice(_TYPES)
        return re.sub(scalar, lambda match: new if match[0] == old else match[0], text)
    if matches := re.findall(r"<(?:[\d?]+x)+", text):
        old = random.choice(matches)
        extents = [random.choice(["?", *_NUMBERS]) if random.random() < 0.6 else item for item in old[1:-1].split("x")]
        return text.replace(old, f"<{'x'.join(extents)}x")
    return text


def mutate_type_once(random, text):
    return _replace_with_similar(
        random, text, r"(?:!h?l?fir\.\w+|memref)<(?:[^<>]|<(?:[^<>]|<[^<>]*>)*>)*>|\b[if]\d+\b"
    )


def mutate_attribute(random, text):
    """Drops a clause or an attribute, or puts another in its place or beside it."""
    pattern = random.choice(
        [r" (?:attributes )?\{\w[^{}\n]*\}", r" [a-zA-Z_]+\((?:[^()\n]|\([^()\n]*\))*\)", r"\w+ = [^,{}\n%]+, "]
    )
    others = re.findall(pattern, text)
    return _replace_one(random, text, pattern, lambda old: random.choice(["", old[0]]) + random.choice(["", *others]))


def mutate_line(random, text):
    """Drops, repeats or moves a line."""
    lines = text.split("\n")
    removed_line = lines.pop(source := random.randrange(len(lines)))
    if random.random() < 0.3:
        lines.insert(source, removed_line)
        removed_line = re.sub(r"^\s*%\w+", lambda name: name[0].replace("%", "%again"), removed_line)
    if random.random() < 0.7:
        lines.insert(max(0, source + random.randint(-6, 12)), removed_line)
    return "\n".join(lines)


MUTATIONS = [
    mutate_token,
    mutate_operand,
    mutate_operand,
    mutate_number,
    mutate_keyword,
    mutate_keyword,
    mutate_type_globally,
    mutate_type_once,
    mutate_attribute,
    mutate_line,
    mutate_line,
]


def mutate_text(random, text):
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        text = random.choice(MUTATIONS)(random, text)
    return text
