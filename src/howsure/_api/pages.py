"""A document in the format that a file's ending names."""

from howsure._report.document import Document


def page_of(document: Document, ending: str) -> str:
    if ending == ".md":
        from howsure._report.markdown import to_markdown

        return to_markdown(document)
    from howsure._report.html import to_html

    return to_html(document)
