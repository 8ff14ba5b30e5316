// A meeting's slides. Each function sets one kind of piece; see facepaper/cli/material/room.py.
#let blue = rgb("#005687")
#set page(paper: "presentation-16-9", margin: 1.5cm, numbering: "1", number-align: right)
#set text(size: 22pt)
#set list(spacing: 1.1em)
#show table: set text(16pt)
#show table: set align(left)
#set table(inset: 8pt, stroke: (_, _) => (bottom: 0.4pt + luma(200)))

// Scales its body to the space at hand, by at most the factor `most`.
#let fitted(body, most: 1) = layout(space => {
  let size = measure(body)
  let factor = calc.min(most, space.width / size.width, space.height / size.height)
  scale(100% * factor, reflow: true, box(width: size.width, body))
})
#show math.equation.where(block: true): it => align(center, fitted(it))

#let slide(title, body, fill: white) = page(fill: fill, grid(rows: (auto, 1fr), columns: 1fr, row-gutter: 0.7cm,
  heading(text(24pt, fill: blue, title)), align(horizon, body)))
#let formula(title, body, fill: white) = slide(title, fill: fill,
  layout(space => fitted(block(width: space.width, body))))
#let opening = formula.with(fill: rgb("#e8f1f7"))
#let predict = formula.with(fill: rgb("#fff4dc"))
#let summary = formula
#let assignment = opening
#let picture(title, body) = slide(title, align(center, fitted(align(left, body), most: 2)))
#let reveal = picture
#let sequel = picture
#let cover(title, body) = {
  set document(title: title)
  page(fill: blue, numbering: none, align(horizon, text(white, text(40pt, weight: "bold", title) + block(body))))
}

