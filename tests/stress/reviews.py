"""Forty reviews, and a model that knows one word in lower case."""

TEXTS = [f"a {word} film, number {n}" for n in range(20) for word in ("good", "dull")]
LABELS = [1, 0] * 20


def by_word(texts):
    return [0.9 if "good" in text else 0.2 for text in texts]


def codes(result):
    return [each.code for each in result.warnings]
