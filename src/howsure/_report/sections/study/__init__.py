"""A human study: what people made of the outputs, and how the study was run."""

from howsure._report.document import Block, Finding, Heading, Paragraph, Section
from howsure._report.lookup import Results
from howsure._report.phrases import left_to_json
from howsure._report.sections.study import ranking, rubric, task
from howsure._report.sections.study.conduct import cautions, conduct
from howsure._report.sections.study.parts import Told
from howsure._report.text import joined, name, say
from howsure.human._study import Study

__all__ = ["cautions", "conduct", "section", "told"]

_MOST_STUDIES = 5


def told(study: Study) -> Told:
    if study.rubric is not None:
        return rubric.told(study.rubric)
    if study.ranking is not None:
        return ranking.told(study.ranking)
    assert study.task is not None
    return task.told(study.task)


def section(results: Results) -> Section | None:
    studies, blocks = results.evaluation.studies, list[Block]()
    for at, study in enumerate(studies[:_MOST_STUDIES]):
        own = told(study)
        first, *others = own.headlines
        blocks += [Heading(say("Another study")), Paragraph(first)] if at else [Finding(first)]
        blocks.append(Paragraph(joined([say(name(study.title), ". ", own.size, "."), *others])))
        for title, part in (*own.parts, ("How it was run", conduct(study))):
            blocks += [Heading(say(title)), *part] if part else []
    if len(studies) > _MOST_STUDIES:
        blocks.append(Paragraph(left_to_json(_MOST_STUDIES, len(studies), "studies")))
    return Section("human", "Human evaluation", tuple(blocks)) if blocks else None
