// Running text. A text is a list of (style, string) pairs, and Typst shows a string as it is.

#let ink = rgb("#1b2330")
#let quiet = rgb("#586274")
#let faint = rgb("#d5dae2")
#let accent = rgb("#1f5fbf")
#let tones = (bad: rgb("#b93a12"), mixed: rgb("#855600"), good: rgb("#14733f"))

#let styled(style, body, names: emph) = {
  if style == "strong" { strong(body) }
  else if style == "name" { names(body) }
  else if style == "code" { text(font: "DejaVu Sans Mono", size: 0.78em, body) }
  else if style == "mark" { super(typographic: false, size: 0.75em, text(quiet, body)) }
  else { body }
}

// A word that is wider than `room` is broken at its joints, or else anywhere. Needs a context.
#let words(spans, room, names: emph) = for (style, string) in spans {
  let shown(body) = styled(style, body, names: names)
  let fits(word) = word.len() * text.size < room or measure(shown(word)).width <= room
  // A line may not end in the dashes of a flag.
  let is-flag(word) = word.starts-with("--")
  let breakable(pieces) = pieces.map(piece => [#piece]).join(h(0.01pt))
  let broken(word) = if fits(word) { if is-flag(word) { box(word) } else [#word] } else {
    let parts = word.matches(regex("[^_/\\\\\u{a0}-]+.?|.")).map(found => found.text)
    breakable(parts.map(part => if fits(part) { part } else { breakable(part.clusters()) }))
  }
  let pieces = string.split(" ")
  let is-plain = pieces.all(word => fits(word) and not is-flag(word))
  shown(if is-plain { string } else { pieces.map(broken).join(" ") })
}
