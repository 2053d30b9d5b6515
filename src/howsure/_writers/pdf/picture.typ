// One chart, on a page of its own size.

#let data = json(bytes(sys.inputs.document))

#set document(title: data.alt, keywords: ("evaluation", "howsure"), date: none)
#set text(font: data.families, hyphenate: false, overhang: false)
#set page(width: auto, height: auto, margin: 4pt, fill: white)
#chart(data, 0.75pt)
