// Tables, laid out as a browser would. Columns that still do not fit go on in a table below.

#let gap = 4pt
#let thumbnail = 48pt
#let shades = (none, ..("#edf3f9", "#d3e3f0", "#aecbe3", "#83afd3").map(rgb), accent)
// A word that is longer than this is broken, rather than let it squeeze the other columns.
#let longest-word = 72pt
#let as-it-is(body) = body

#let cell-body(cell, room, numeric: false) = {
  let shown(spans) = words(spans, room, names: as-it-is)
  let is-mark(span) = span.first() == "mark"
  let first = if numeric and cell.text.any(is-mark) {
    // A mark hangs outside its number, so that the digits stay in line.
    shown(cell.text.filter(span => not is-mark(span)))
    sym.wj
    box(width: 0pt, align(left, box(width: 5em, h(0.5pt) + shown(cell.text.filter(is-mark)))))
  } else { shown(cell.text) }
  let lines = (
    if cell.picture != "" {
      box(image(bytes(cell.picture), format: "svg", width: thumbnail, alt: "The model's input"))
    },
    first,
    if cell.detail != () {
      let fill = if cell.shade == 0 { quiet } else { text.fill }
      text(size: 0.88em, weight: "regular", fill: fill, shown(cell.detail))
    },
  )
  lines.filter(line => line != none).join(linebreak())
}

#let widest(bodies) = measure(bodies.join(linebreak())).width

// The least width in which cells can be set, and the width in which none has to wrap.
#let extent(cells, numeric) = {
  let pieces(spans, size) = for (style, string) in spans {
    string.split(" ").map(word => (style, size, word))
  }
  let all = cells.map(cell => () + pieces(cell.text, 1em) + pieces(cell.detail, 0.88em)).join()
  let width(chosen) = widest(chosen.map(((style, size, word)) => {
    text(size: size, styled(style, word, names: as-it-is))
  }))
  let most = widest(cells.map(cell => cell-body(cell, 1e5pt, numeric: numeric)))
  let least = calc.max(
    // A comma or a bracket may cling to a word.
    calc.min(width(all) + 3pt, longest-word),
    calc.min(width(all.filter(piece => piece.first() == "number")) + 3pt, 2 * longest-word),
    calc.min(most / 4, 1.5 * longest-word),
    if cells.any(cell => cell.picture != "") { thumbnail } else { 0pt },
  )
  (least: calc.min(least, most), most: most)
}

// Room goes first to the columns that need little, since a long text wraps anyway.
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
  let others = range(1, columns.len())
  let fits(run) = (0, ..run).map(place => columns.at(place).least + 2 * gap).sum() <= room
  for count in range(1, others.len() + 1) {
    let found = others.chunks(calc.ceil(others.len() / count))
    if found.all(fits) { return found.map(run => (0, ..run)) }
  }
  (range(columns.len()),)
}

#let one-run(data, columns, places, room, on-end) = {
  let widths = shared(places.map(place => columns.at(place)), room - 2 * gap * places.len())
  let spare = (room - widths.sum()) / places.len() - 2 * gap
  let extra = calc.min(spare, if data.matrix { 24pt } else { 72pt })
  let width = widths.sum() + (2 * gap + extra) * places.len()
  let numeric(place) = place > 0 and data.numeric.at(place) and not data.matrix
  let side(place) = if numeric(place) { right } else if data.matrix and place > 0 { center } else { left }
  let cells(row, make) = places.zip(widths).map(((place, width)) => make(row.at(place), place, width))
  let title(cell, place, width) = {
    set text(weight: "bold")
    context if on-end and place > 0 {
      let length = calc.min(measure(cell-body(cell, 1e5pt)).width, 1.5 * longest-word)
      rotate(-90deg, reflow: true, block(width: length + 1pt, align(left, cell-body(cell, length))))
    } else { cell-body(cell, width + extra, numeric: numeric(place)) }
  }
  let body(cell, place, width) = table.cell(fill: shades.at(cell.shade), {
    set text(white) if cell.shade == 5
    context cell-body(cell, width + extra, numeric: numeric(place))
  })
  let has-pictures = data.groups.any(group => group.rows.flatten().any(cell => cell.picture != ""))
  set table.cell(breakable: false)
  table(
    columns: widths.map(each => each + 2 * gap + extra),
    inset: (x: gap - 0.05pt, y: 3.6pt),
    align: (x, y) => side(places.at(x)) + if y == 0 { bottom } else if has-pictures { horizon } else { top },
    stroke: (x, y) => (bottom: 0.3pt + faint),
    table.header(
      table.hline(stroke: 0.8pt + ink),
      ..cells(data.header, title),
      table.hline(stroke: 0.5pt + ink),
    ),
    ..for group in data.groups {
      if group.title != () {
        let title = strong(context words(group.title, width - 2 * gap, names: as-it-is))
        let inset = (x: gap, top: 7pt, bottom: 3.6pt)
        (table.header(level: 2, table.cell(colspan: places.len(), inset: inset, title)),)
      }
      group.rows.map(row => cells(row, body)).join()
    },
    table.hline(stroke: 0.8pt + ink),
  )
}

#let report-table(data, room) = {
  set text(size: 9pt, number-width: "tabular")
  set par(leading: 0.45em)
  context {
    let rows = () + data.groups.map(group => group.rows).join()
    let measured(on-end) = data.header.enumerate().map(((place, title)) => {
      let numeric = place > 0 and data.numeric.at(place) and not data.matrix
      let body = extent((title + (text: (), detail: ()), ..rows.map(row => row.at(place))), numeric)
      let head = extent((title + (text: title.text.map(((style, string)) => {
        (if style == "mark" { style } else { "strong" }, string)
      })),), numeric)
      if on-end and place > 0 {
        let lines = calc.ceil(head.most / (1.5 * longest-word)) + int(title.detail != ())
        head = (least: lines * 10pt, most: lines * 10pt)
      }
      (least: calc.max(body.least, head.least), body: body.most, most: calc.max(body.most, head.most))
    })
    let columns = measured(false)
    let on-end = data.matrix and runs(columns, room).len() > 1
    if on-end { columns = measured(true) }
    let notes = for (mark, note) in data.notes {
      set text(size: 8.2pt, fill: quiet)
      block(above: 5pt, below: 0pt, context {
        if mark != "" { styled("mark", mark) + h(2pt) }
        words(note, room)
      })
    }
    let parts = runs(columns, room).map(places => one-run(data, columns, places, room, on-end))
    let continued = block(above: 12pt, below: 6pt, sticky: true, context text(quiet)[
      Table #counter(figure.where(kind: table)).display(), further columns
    ])
    let body = block(width: 100%, align(left, parts.join(continued) + notes))
    // A short table stays on one page.
    show figure: set block(breakable: measure(body, width: room).height > 200pt)
    figure(body, kind: table, caption: context words(data.caption, room))
  }
}
