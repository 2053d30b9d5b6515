// Figures: rows of charts, each an SVG of its marks with its labels set on top.

#let chart-label(data, pixel) = context {
  let weight = if data.bold { "bold" } else { "regular" }
  let shown(size) = text(size: size, weight: weight, fill: rgb(data.colour), data.text)
  // This font is small for its size. A label grows, unless it would outgrow its room.
  let size = 1.08 * data.size * pixel
  let room = data.room * pixel * if weight == "bold" { 1.15 } else { 1 }
  let body = shown(size * calc.min(1, room / calc.max(measure(shown(size)).width, 1pt)))
  let width = measure(body).width
  let start = data.x * pixel - width * (start: 0, middle: 0.5, end: 1).at(data.align)
  // With no height, a label stands on its baseline whichever fonts it has.
  set text(top-edge: "baseline")
  let baseline = (data.y + 0.3 * data.size) * pixel
  place(top + left, dx: start, dy: baseline, box(width: width + 1pt, align(left, body)))
}

#let chart(data, pixel) = block(width: data.width * pixel, {
  image(bytes(data.svg), format: "svg", width: 100%, alt: data.alt)
  // A screen reader has the description instead.
  pdf.artifact(data.labels.map(each => chart-label(each, pixel)).join())
})

#let report-figure(data, room, pixel) = {
  for (number, row) in data.rows.enumerate(start: 1) {
    let charts = stack(dir: ltr, spacing: 1fr, ..row.map(each => chart(each, pixel)))
    let is-captioned = number == data.rows.len() and data.caption != ()
    block(width: 100%, above: 9pt, below: 5pt, breakable: false, sticky: is-captioned, charts)
  }
  block(above: 5pt, text(size: 8.5pt, fill: quiet, context words(data.caption, room)))
}
