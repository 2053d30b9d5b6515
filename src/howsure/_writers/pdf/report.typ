// The pages: the answer, each section's finding and chart, and then their details as an appendix.

#let report = json(bytes(sys.inputs.document))
#let room = 174mm
#let pixel = room / report.pixels

#set document(..report.metadata, keywords: ("evaluation", "howsure"), date: none)
#set text(font: report.families, size: 10.5pt, fill: ink, hyphenate: false, overhang: false)
#set par(leading: 0.55em, spacing: 0.95em)
#set list(marker: text(quiet)[•], spacing: 0.8em)
#set page(
  paper: report.paper,
  margin: (x: (if report.paper == "a4" { 210mm } else { 8.5in } - room) / 2, top: 20mm, bottom: 22mm),
  footer: context text(size: 8.5pt, fill: quiet, {
    report.short-title + h(1fr) + counter(page).display("1 / 1", both: true)
  }),
)
#show heading: set text(weight: "bold")
#show heading.where(level: 1): set text(size: 13pt)
#show heading.where(level: 1): set block(above: 24pt, below: 10pt)
#show heading.where(level: 2): set text(size: 11pt)
#show heading.where(level: 2): set block(above: 18pt, below: 9pt)
#set figure(gap: 7pt)
#show figure: set block(above: 15pt, below: 15pt, breakable: true)
#show figure.where(kind: table): set figure.caption(position: top)
#show figure.caption: it => block(
  width: 100%, above: 0pt, below: 0pt, breakable: false, sticky: it.position == top,
  align(left, text(size: 9.5pt)[*#it.supplement #context it.counter.display().* #it.body]),
)

#let facts(items) = {
  set text(size: 10pt)
  context {
    let label(spans, room) = bold(text(size: 0.92em, fill: quiet, context words(spans, room)))
    let margin = calc.min(widest(items.map(item => label(item.first(), endless))) + 1pt, 32mm)
    grid(
      columns: (margin + 10pt, 1fr),
      inset: (y: 4.5pt),
      stroke: (top: 0.3pt + faint),
      ..for (title, entries) in items {
        let entry(spans) = block(spacing: 0.75em, words(spans, room - margin - 10pt))
        (pad(right: 10pt, label(title, margin)), entries.map(entry).join())
      },
    )
  }
}

#let blocks(every) = for data in every {
  if data.kind == "Paragraph" {
    context par(words(data.text, room))
  } else if data.kind == "Heading" {
    heading(level: 2, context words(data.text, room - 15mm))
  } else if data.kind == "Bullets" {
    context list(..data.items.map(item => words(item, room - 5mm)))
  } else if data.kind == "Facts" {
    facts(data.items)
  } else if data.kind == "Table" {
    report-table(data, room)
  } else if data.kind == "Figure" {
    report-figure(data, room, pixel)
  } else { panic("no way to set a block of the kind " + data.kind) }
}

// Text beside a figure. `body` takes the room that is left for it.
#let beside(figure, body, figure-first: false) = if figure == none { body(room) } else {
  let own = figure.width * pixel
  let rest = room - own - 7mm
  let cells = ((rest, body(rest)), (own, report-figure(figure, own, pixel)))
  let cells = if figure-first { cells.rev() } else { cells }
  grid(columns: cells.map(array.first), column-gutter: 7mm, ..cells.map(array.last))
}

#show title: set text(size: 13pt, weight: "bold")
#show title: set block(below: 7pt)
#title(context words(report.title, room, names: as-it-is))
#block(text(quiet, context words(report.subtitle, room)))
#if report.lacks-fonts {
  set text(size: 9pt, fill: quiet)
  block[Some characters are shown wrongly or as boxes, since no font at hand had them.]
}
#line(length: 100%, stroke: 0.8pt + ink)

#let opening = report.opening
#block(below: 11pt, text(size: 19pt, weight: "bold", context words(opening.headline, room)))
#block(text(size: 12.5pt, fill: quiet, context words(opening.explanation, room)))
#for alert in opening.alerts {
  let edge = (left: 2pt + tones.mixed)
  block(inset: (left: 8pt, y: 3pt), stroke: edge, context words(alert, room - 10pt))
}
#v(6pt)
#blocks(opening.table)
#beside(opening.figure, figure-first: true, room => for (question, status, tone, line) in opening.answers {
  set text(size: 10pt)
  block(width: 100%, stroke: (top: 0.3pt + faint), inset: (top: 6pt), spacing: 8pt, {
    bold(question) + h(1fr) + bold(text(tones.at(tone, default: quiet), status)) + linebreak()
    context words(line, room)
  })
})
#block(text(size: 8.5pt, fill: quiet, context words(opening.legend, room)))
#blocks(opening.blocks)

#let details-of(number) = label("details-" + str(number))
#show heading.where(outlined: false): set block(above: 0pt, below: 6pt)
#show heading.where(outlined: false): set text(size: 9pt, fill: accent)
#for (number, section) in report.sections.enumerate() {
  let body = beside(section.figure, room => {
    heading(outlined: false, bookmarked: true, section.topic)
    block(sticky: true, text(size: 12.5pt, weight: "bold", context words(section.finding, room)))
    set text(size: 10pt)
    for line in section.lines { context par(words(line, room)) }
    if section.details != () {
      set text(size: 8.5pt, fill: quiet)
      context link(details-of(number))[Details on page #counter(page).at(details-of(number)).first()]
    }
  })
  let edge = (top: 0.3pt + faint)
  let whole(breakable) = block(
    width: 100%, above: 14pt, inset: (top: 11pt), stroke: edge, breakable: breakable, body,
  )
  context whole(measure(whole(false), width: room).height > 150mm)
}

#if report.sections.any(section => section.details != ()) {
  pagebreak()
  heading(text(size: 19pt)[Appendix])
}
#for (number, section) in report.sections.enumerate() {
  if section.details != () {
    [#heading(text(accent, section.topic)) #details-of(number)]
    blocks(section.details)
  }
}
