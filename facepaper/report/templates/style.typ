#set document(title: "facepaper report")
#set page(paper: "a4", margin: 2cm, numbering: "1")
#set text(size: 10.5pt)
#set table(inset: (x: 5pt, y: 3pt), stroke: (_, _) => (bottom: 0.4pt + luma(200)))
#show table: set text(size: 8.5pt)
#show table: set align(left)
#show table.header: strong
#show figure: set block(breakable: true)
#show heading: set text(fill: rgb("#005687"))
#show heading: set block(above: 1.4em, below: 0.9em)
#show link: set text(fill: rgb("#0072B2"))
#show raw.where(block: true): set text(size: 7pt)
#show raw.where(block: true, lang: "python"): block.with(fill: luma(246), inset: 6pt, radius: 3pt, width: 100%)
// Pandoc calls these for a horizontal rule.
#let horizontalrule = line(length: 100%, stroke: 0.4pt + luma(200))
#let divider() = horizontalrule

