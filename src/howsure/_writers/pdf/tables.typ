// Tables, laid out as a browser would. Columns that still do not fit go on in a table below.

// The least room on each side of a column.
#let gap = 4pt
#let thumbnail(cell) = if cell.picture == "" { 0pt } else if cell.large { 150pt } else { 48pt }
#let shades = (none, ..("#edf3f9", "#d3e3f0", "#aecbe3", "#83afd3").map(rgb), accent)
// A word that is longer than this is broken, rather than let it squeeze the other columns.
#let longest-word = 72pt
#let longest-title-on-end = 108pt
#let endless = 1e5pt

#let as-it-is(body) = body
#let bold(body) = text(weight: "bold", body)
#let is-mark(span) = span.first() == "mark"
#let widest(bodies) = measure([] + bodies.join(linebreak())).width
// Only a row that could be taller than a page may be broken across two.
#let is-long(row) = row.any(cell => {
  (cell.text + cell.detail).map(span => span.last().len()).sum(default: 0) > 400
})
#let marks-of(cell) = cell.text.filter(is-mark).map(span => styled(..span)).join()

#let cell-body(cell, room, numeric) = {
  let shown(spans) = words(spans, room, names: as-it-is)
  let lines = (
    if cell.picture != "" {
      let width = thumbnail(cell)
      box(image(bytes(cell.picture), format: "svg", width: width, alt: "The model's input"))
    },
    if numeric and cell.text.any(is-mark) {
      // A mark hangs outside its number, so that the digits stay in line.
      shown(cell.text.filter(span => not is-mark(span))) + sym.wj
      box(width: 0pt, align(left, box(width: 10em, h(0.7pt) + marks-of(cell))))
    } else { shown(cell.text) },
    if cell.detail != () {
      let fill = if cell.shade == 0 { quiet } else if cell.shade == 5 { white } else { ink }
      text(size: 0.88em, weight: "regular", fill: fill, context shown(cell.detail))
    },
  )
  lines.filter(line => line != none).join(linebreak())
}

// The least width in which cells can be set, and the width in which none has to wrap.
#let extent(cells, numeric, style) = {
  let pieces(spans, size) = spans.map(((kind, string)) => {
    string.split(" ").map(word => (kind, size, word))
  }).sum(default: ())
  let all = cells.map(cell => pieces(cell.text, 1em) + pieces(cell.detail, 0.88em)).sum(default: ())
  // A comma or a bracket may cling to a word.
  let width(chosen) = 3pt + widest(chosen.dedup().map(((kind, size, word)) => {
    style(text(size: size, styled(kind, word, names: as-it-is)))
  }))
  let most = 0.1pt + widest(cells.map(cell => style(cell-body(cell, endless, numeric))))
  let least = calc.max(
    calc.min(width(all), longest-word),
    calc.min(width(all.filter(piece => piece.first() == "number")), 2 * longest-word),
    calc.min(most / 4, 1.5 * longest-word),
    ..cells.map(thumbnail),
  )
  (least: calc.min(least, most), most: most)
}

#let measured(data, on-end) = data.header.enumerate().map(((place, title)) => {
  let cells = data.groups.map(group => group.rows.map(row => row.at(place))).sum(default: ())
  let numeric = place > 0 and data.numeric.at(place) and not data.matrix
  let (body, head) = (extent(cells, numeric, as-it-is), extent((title,), numeric, bold))
  let turned = if on-end and place > 0 { calc.min(head.most, longest-title-on-end) }
  if turned != none {
    let height = measure(bold(cell-body(title, turned, false)), width: turned).height + 2pt
    head = (least: height, most: height)
  }
  let hang = if numeric { widest((title, ..cells).map(marks-of).dedup()) } else { 0pt }
  (
    place: place,
    numeric: numeric,
    is-words: not data.numeric.at(place),
    side: if numeric { right } else if data.matrix and place > 0 { center } else { left },
    turned: turned,
    hang: hang,
    least: calc.max(body.least, head.least),
    body: body.most,
    most: calc.max(body.most, head.most),
  )
})

#let margins(columns) = columns.map(column => column.hang + 2 * gap).sum()

// Room goes first to the cells, then to their titles, and first to those that need little.
#let shared(columns, room) = {
  let widths = columns.map(column => column.least)
  for goal in ("body", "most") {
    let wants = columns.zip(widths).map(((column, width)) => calc.max(column.at(goal) - width, 0pt))
    let order = range(columns.len()).sorted(key: place => wants.at(place))
    for (served, place) in order.enumerate() {
      widths.at(place) += calc.min(wants.at(place), (room - widths.sum()) / (order.len() - served))
    }
  }
  widths
}

// Each run of columns fits beside the names of the rows. The runs are about equally long.
#let runs(columns, room) = {
  let (names, ..others) = columns
  let fits(run) = run.map(column => column.least).sum() + margins(run) <= room
  // Words that follow a number, such as a verdict, are about that number and stay with it.
  let units = ()
  for (before, column) in columns.zip(others) {
    if not (column.is-words and before.numeric) { units.push(()) }
    units.last().push(column)
  }
  for count in range(1, units.len() + 1) {
    let found = units.chunks(calc.ceil(units.len() / count)).map(run => (names, ..run.flatten()))
    if found.all(fits) { return found }
  }
  (columns,)
}

#let continuation(how) = context text(quiet)[
  Table #counter(figure.where(kind: table)).display(), #how
]

// Shows in the margin above a header, when that is repeated on a later page.
#let headers-shown = counter("headers shown")
#let if-repeated = {
  headers-shown.step()
  context if headers-shown.get().first() > 1 {
    place(top + left, dx: -gap, dy: -17pt, box(width: 50mm, continuation[continued]))
  }
}

#let one-run(data, columns, room, notes) = {
  let widths = shared(columns, room - margins(columns))
  // What is left over goes between the columns, half on either side.
  let spare = (room - margins(columns) - widths.sum()) / calc.max(2 * columns.len() - 2, 1)
  // A table with little in it is not stretched across the page.
  let spare = if data.matrix { calc.min(spare, 12pt) } else if spare > 56pt { 36pt } else { spare }
  let insets = columns.enumerate().map(((x, column)) => (
    left: gap + if x > 0 { spare } else { 0pt },
    right: gap + column.hang + if x < columns.len() - 1 or data.matrix { spare } else { 0pt },
    y: 3.6pt,
  ))
  let outer = widths.zip(insets).map(((width, inset)) => width + inset.left + inset.right + 0.01pt)
  let cells(row, make) = columns.zip(widths).map(((column, width)) => {
    make(row.at(column.place), column, width)
  })
  let title(cell, column, width) = {
    if column.place == 0 { if-repeated }
    bold(context if column.turned == none { cell-body(cell, width, column.numeric) } else {
      let body = align(left, cell-body(cell, column.turned, false))
      rotate(-90deg, reflow: true, block(width: column.turned, body))
    })
  }
  let body(breakable, cell, column, width) = table.cell(
    fill: shades.at(cell.shade),
    breakable: breakable,
    {
      set text(white) if cell.shade == 5
      context cell-body(cell, width, column.numeric)
    },
  )
  let across(..arguments) = table.cell(colspan: columns.len(), align: left, ..arguments)
  let has-pictures = data.groups.any(group => group.rows.flatten().any(cell => cell.picture != ""))
  let level(y) = if y == 0 and data.matrix { bottom }
    else if y > 0 and has-pictures { horizon }
    else { top }
  let rows = () + for group in data.groups {
    if group.title != () {
      let title = bold(context words(group.title, outer.sum() - 2 * gap, names: as-it-is))
      (table.header(level: 2, across(inset: (x: gap, top: 7pt, bottom: 3.6pt), title)),)
    }
    group.rows.map(row => (..cells(row, body.with(is-long(row))), []))
  }
  // A cell of no width ties the notes to the last row, so that they never open a page.
  if notes != none and rows != () {
    let can-break = is-long(data.groups.last().rows.last())
    rows.last().last() = table.cell(rowspan: 2, stroke: none, breakable: can-break)[]
  }
  headers-shown.update(0)
  table(
    columns: (..outer, 0pt),
    inset: (x, y) => insets.at(x, default: 0pt),
    align: (x, y) => columns.at(x, default: (side: left)).side + level(y),
    stroke: (bottom: 0.3pt + faint, rest: none),
    table.header(
      table.hline(stroke: 0.8pt + ink),
      ..cells(data.header, title),
      table.hline(stroke: 0.5pt + ink),
    ),
    ..rows.flatten(),
    table.hline(stroke: 0.8pt + ink),
    ..if notes != none { (across(stroke: none, inset: (x: 0pt, top: 6pt, bottom: 0pt), notes),) },
  )
}

#let report-table(data, room) = {
  set text(size: 9pt, number-width: "tabular")
  set par(leading: 0.45em)
  let notes = for (mark, note) in data.notes {
    set text(size: 8.2pt, fill: quiet)
    block(width: room, spacing: 5pt, context {
      if mark != "" { styled("mark", mark) + h(2pt) }
      words(note, room)
    })
  }
  context {
    let found = runs(measured(data, false), room)
    if data.matrix and found.len() > 1 { found = runs(measured(data, true), room) }
    let are-brief = measure(notes).height < 200pt
    let parts = found.enumerate(start: 1).map(((number, run)) => {
      one-run(data, run, room, if are-brief and number == found.len() { notes })
    })
    let between = block(above: 12pt, below: 6pt, sticky: true, continuation[further columns])
    let body = align(left, parts.join(between) + if not are-brief { notes })
    // A short table stays on one page.
    show figure: set block(breakable: measure(body, width: room).height > 180pt)
    figure(block(width: 100%, body), kind: table, caption: context words(data.caption, room))
  }
}
