// The pages: the title and the verdict, the contents, then the numbered sections.

#let report = json(bytes(sys.inputs.document))
#let room = 170mm

#set document(..report.metadata, keywords: ("evaluation", "howsure"), date: none)
#set text(font: report.families, size: 10.5pt, fill: ink, hyphenate: false, overhang: false)
#set par(leading: 0.55em, spacing: 0.95em)
#set list(marker: text(quiet)[•], spacing: 0.8em)
#set page(
  paper: "a4",
  margin: (x: (210mm - room) / 2, top: 20mm, bottom: 22mm),
  footer: context text(size: 8.5pt, fill: quiet, {
    report.short-title + h(1fr) + counter(page).display("1 / 1", both: true)
  }),
)
#set heading(numbering: "1.1")
#show heading: set text(weight: "bold")
#show heading.where(level: 1): set text(size: 13.5pt, fill: accent)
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

#let blocks(section, is-verdict: false) = for data in section.blocks {
  if data.kind == "Finding" {
    set text(size: if is-verdict { 14pt } else { 11.5pt })
    context par(words(data.text, room))
  } else if data.kind == "Paragraph" {
    context par(words(data.text, room))
  } else if data.kind == "Heading" {
    let title = context words(data.text, room - 15mm)
    if is-verdict { heading(level: 2, numbering: none, title) } else { heading(level: 2, title) }
  } else if data.kind == "Bullets" {
    context list(..data.items.map(item => words(item, room - 5mm)))
  } else if data.kind == "Facts" {
    facts(data.items)
  } else if data.kind == "Table" {
    report-table(data, room)
  } else if data.kind == "Figure" {
    report-figure(data, room, room / report.pixels)
  } else { panic("no way to set a block of the kind " + data.kind) }
}

#show title: set text(size: 21pt, weight: "bold")
#show title: set block(below: 10pt)
#title(context words(report.title, room, names: as-it-is))
#block(text(quiet, context words(report.subtitle, room)))
#if report.lacks-fonts {
  set text(size: 9pt, fill: quiet)
  block[Some characters are shown wrongly or as boxes, since no font at hand had them.]
}
#line(length: 100%, stroke: 0.8pt + ink)

#let (verdict, ..sections) = report.sections
#{
  show heading.where(level: 1): set block(above: 14pt)
  heading(numbering: none, verdict.title)
}
#blocks(verdict, is-verdict: true)

#if sections != () {
  block(breakable: false, above: 24pt, {
    heading(numbering: none, outlined: false, bookmarked: true)[Contents]
    set text(size: 10pt)
    set outline.entry(fill: text(quiet, repeat(gap: 2.5pt)[.]))
    context {
      let entries = query(heading.where(level: 1)).filter(each => each.numbering != none)
      let halves = entries.chunks(calc.ceil(entries.len() / 2))
      grid(columns: (1fr, 1fr), column-gutter: 10mm, ..halves.map(half => outline(
        title: none, target: selector.or(..half.map(each => each.location())),
      )))
    }
  })
}

#for section in sections {
  heading(section.title)
  blocks(section)
}
