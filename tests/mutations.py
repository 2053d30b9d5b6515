"""Seeded damage to a file's content, as edits and accidents do it."""

import copy
import json

NUMBERS = (0, 1, -1, 2, 0.5, -0.5, 1.5, 1000, 10**12, 10**30, 1e-300, 1e300, -1e300)
TEXTS = ("", " ", "x", "0", "*", "{", "{x}", "a,b", "\0", "\n", "é\u202e", "../x", "x" * 300)
ANY = (None, True, False, [], {}, [[]], [None], {"x": 1}, 0, -1, 0.5, "", "x")
BYTES = (b"", b"\0", b"\xff", b"\n", b'"', b",", b"{", b"]", b"-", b"9" * 30, b"\xff" * 4, b"NaN")


def places(holder):
    """Every list or dict in it, with each of its keys."""
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from places(holder[key])


def mutated(content, random):
    """A copy with a few values changed, mostly to ones that a check of types would pass."""
    root = [copy.deepcopy(content)]
    for _ in range(random.choice((1, 1, 2, 3))):
        every = list(places(root))
        # Keys are drawn first, or long lists would take all the damage.
        kinds = {}
        for holder, key in every:
            kinds.setdefault(key if isinstance(key, str) else "", []).append((holder, key))
        holder, key = random.choice(random.choice(list(kinds.values())))
        value, way = holder[key], random.random()
        if way < 0.1 and holder is not root:
            del holder[key]
        elif way < 0.25:
            holder[key] = random.choice((None, copy.deepcopy(random.choice(ANY))))
        elif way < 0.4 or value is None:
            named = kinds[key] if isinstance(key, str) and random.random() < 0.5 else every
            alike = [h[k] for h, k in named if value is None or type(h[k]) is type(value)]
            holder[key] = copy.deepcopy(random.choice(alike))
        else:
            holder[key] = _changed(value, random)
    return root[0]


def _changed(value, random):
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return random.choice(NUMBERS)
    if isinstance(value, str):
        return random.choice(TEXTS)
    if isinstance(value, list):
        return random.choice(([], value[:1], value[1:], value[::-1], value + value[:1]))
    pairs = list(value.items())
    return dict(
        random.choice(
            ([], pairs[1:], [(random.choice(TEXTS), v) for _, v in pairs[:1]] + pairs[1:])
        )
    )


def scratched(content, random):
    """Bytes that were cut short, or overwritten in one place."""
    at = random.randrange(len(content) + 1)
    if random.random() < 0.1:
        return content[:at]
    patch = random.choice((*BYTES, random.randbytes(1), random.randbytes(2)))
    return content[:at] + patch + content[at + random.choice((len(patch), len(patch), 0, 5)) :]


def as_toml(content):
    """TOML has no null, and a date takes its place."""

    def spelled(value):
        if isinstance(value, dict):
            return (
                "{" + ", ".join(f"{json.dumps(k)} = {spelled(v)}" for k, v in value.items()) + "}"
            )
        if isinstance(value, list):
            return f"[{', '.join(map(spelled, value))}]"
        return "2024-01-01" if value is None else json.dumps(value)

    pairs = content.items() if isinstance(content, dict) else [("x", content)]
    return "".join(f"{json.dumps(key)} = {spelled(value)}\n" for key, value in pairs)
