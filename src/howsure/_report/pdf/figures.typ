// Figures: rows of charts, each an SVG of its marks with its labels set on top.

#let chart-label(data, pixel) = context {
  let weight = data.at("fontWeight", default: "regular")
  let shown(size) = text(size: size, weight: weight, fill: rgb(data.color), data.text)
  // This font is small for its size. A label grows, unless it would outgrow its room.
  let size = 1.08 * data.fontSize * pixel
  let room = data.room * pixel * if weight == "bold" { 1.15 } else { 1 }
  let body = shown(size * calc.min(1, room / calc.max(measure(shown(size)).width, 1pt)))
  let width = measure(body).width
  let start = data.x * pixel - width * (left: 0, center: 0.5, right: 1).at(data.align)
  // With no height, a label stands on its baseline whichever fonts it has.
  set text(top-edge: "baseline")
  let baseline = (data.y + 0.3 * data.fontSize) * pixel
  place(top + left, dx: start, dy: baseline, box(width: width + 1pt, align(left, body)))
}

#let chart(data, pixel) = block(width: data.width * pixel, {
  image(bytes(data.svg), format: "svg", width: 100%, alt: data.alt)
  // A screen reader has the description instead.
  pdf.artifact(data.labels.map(each => chart-label(each, pixel)).join())
})

#let report-figure(data, room, pixel) = figure(
  kind: image,
  caption: context words(data.caption, room),
  for (number, row) in data.rows.enumerate(start: 1) {
    let is-alone = data.rows.flatten().len() == 1
    let charts = stack(dir: ltr, spacing: 1fr, ..row.map(each => chart(each, pixel)))
    set block(spacing: 0pt)
    block(
      width: 100%,
      above: 10pt,
      breakable: false,
      sticky: number == data.rows.len(),
      align(if is-alone { center } else { left }, charts),
    )
  },
)
