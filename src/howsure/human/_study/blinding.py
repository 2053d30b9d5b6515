"""Plain signs by which raters could tell which system made an output."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from howsure._core.wording import counted, listed, quoted
from howsure.human._conversations import as_text
from howsure.human._study.description import Description, TaskStudy
from howsure.human._study.items import Item
from howsure.human._study.screens import Cell, Typed

_FILES = {
    "images": "png|jpe?g|webp|gif|bmp|tiff?",
    "audio": "wav|mp3|flac|ogg|opus|m4a",
    "video": "mp4|webm|mov|mkv|avi",
}
_MODELS = (
    "Claude|ChatGPT|GPT|Gemini|Gemma|Bard|Llama|Mistral|Mixtral|Le Chat|Qwen|DeepSeek|Grok|Copilot|"
    "Phi|Kimi|ChatGLM|GLM|ERNIE|Vicuna|Falcon|SmolLM|OLMo|Granite|Nemotron|Meta AI"
)
_MAKERS = (
    "Anthropic|OpenAI|Google|DeepMind|Meta|Mistral|Alibaba|DeepSeek|xAI|Microsoft|Cohere|Amazon|"
    "Moonshot|Zhipu|Baidu|Hugging ?Face|NVIDIA|IBM|AI2|LMSYS"
)
_INTRODUCTION = re.compile(
    rf"\b(?:I am|I['\u2019]m|my name is|you are|model (?:called|named))[\s*`\"\u201c]+"
    rf"(?:called |an? )?(?:{_MODELS}|{_MAKERS})(?![a-z])"
    rf"|\bas (?:{_MODELS})(?![a-z])[\w .-]{{0,12}}, I\b"
    rf"|\b(?:I am|I['\u2019]m|I was|as an? (?:AI|large language|language))\b[^.!?\n]{{0,80}}?"
    rf"\b(?:(?:made|built|created|developed|trained|designed) by|(?:model|assistant) from)"
    rf"[\s*]+(?:{_MAKERS})\b",
    re.IGNORECASE,
)


def blinding_warnings(
    study: Description, items: Sequence[Item], sizes: Mapping[Path, tuple[int, int]]
) -> Iterator[str]:
    if isinstance(study, TaskStudy):
        return
    systems = study.items.systems
    told = " ".join([study.title, study.instructions, *(q.text for q in study.questions(None))])
    texts = {system: [_text(item.cells[system]) for item in items] for system in systems}
    for system, own in texts.items():
        for key, endings in _FILES.items():
            if all(re.fullmatch(rf".+\.(?:{endings})", text, re.IGNORECASE) for text in own):
                yield (
                    f"The outputs of {quoted(system)} look like names of {key.removesuffix('s')} "
                    f"files, and would be shown as text. List their column in items.{key}."
                )
        found = zip(items, map(_INTRODUCTION.search, own), strict=True)
        if said := {str(item.id): each[0] for item, each in found if each}:
            yield (
                f"The maker of {quoted(system)} may be named in {counted(len(said), 'output')} "
                f"({listed(map(quoted, said))}): {quoted(next(iter(said.values())))}. Take the "
                "name or those items out, and create the study again with --replace."
            )
        if len(systems) < 2:
            continue
        name = re.compile(rf"(?<![^\W_]){re.escape(system)}(?![^\W\d_])", re.IGNORECASE)
        if name.search(told):
            yield (
                f"The title, instructions or questions mention {quoted(system)}. Raters who know "
                "what is compared may look for it."
            )
        others = [each for each in systems if each != system]
        naming = sum(bool(name.search(text)) for text in own)
        if naming and not any(name.search(text) for each in others for text in texts[each]):
            yield (
                f"The name {quoted(system)} occurs in {counted(naming, 'output')} of that system, "
                "and in no other's. Raters may recognise the system by that."
            )
        mine, theirs = (
            {sizes[c] for item in items for s in among if isinstance(c := item.cells[s], Path)}
            for among in ([system], others)
        )
        if len(mine) == 1 and not mine & theirs:
            width, height = mine.pop()
            yield (
                f"Only the images of {quoted(system)} are {width} by {height} pixels. Raters may "
                "recognise the system by that: give all systems one size."
            )


def _text(cell: Cell) -> str:
    if isinstance(cell, Typed) and cell.kind == "conversation":
        return as_text(cell.value)
    return cell if isinstance(cell, str) else ""
