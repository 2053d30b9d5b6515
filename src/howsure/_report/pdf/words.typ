// Running text. A text is a list of (style, string) pairs, and Typst shows a string as it is.

#let ink = rgb("#1f2328")
#let quiet = rgb("#59616b")
#let faint = rgb("#d9dce0")
#let accent = rgb("#14598f")

#let styled(style, body, names: emph) = {
  if style == "strong" { strong(body) }
  else if style == "name" { names(body) }
  else if style == "code" { text(font: "DejaVu Sans Mono", size: 0.78em, body) }
  else if style == "mark" { super(typographic: false, size: 0.75em, text(quiet, body)) }
  else { body }
}

// A word that is wider than `room` may be broken anywhere. Needs a context.
#let words(spans, room, names: emph) = for (style, string) in spans {
  let shown(body) = styled(style, body, names: names)
  let fits(word) = word.len() * text.size < room or measure(shown(word)).width <= room + 0.01pt
  let pieces = string.split(" ")
  shown(if pieces.all(fits) { string } else {
    pieces.map(word => if fits(word) [#word] else { word.clusters().map(text).join(h(0pt)) }).join(" ")
  })
}
