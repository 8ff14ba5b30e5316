// A meeting's hand-out. Each function sets one kind of piece; see facepaper/cli/material/room.py.
#set page(paper: "a4", margin: 2cm, numbering: "1")
#set text(size: 10.5pt)
#show table: set align(left)
#set table(stroke: (_, _) => (bottom: 0.4pt + luma(200)))
#show heading: set text(fill: rgb("#005687"))
#show heading: set block(above: 1.5em, below: 0.9em)

#let room-to-write(body, space) = block(width: 100%, breakable: false, body + v(space))
#let cover(title, body) = {
  set document(title: title)
  text(20pt, weight: "bold", fill: rgb("#005687"), title)
  block(body)
}
#let opening(title, body) = heading(title) + body
#let assignment = opening
#let formula(title, body) = block(width: 100%, breakable: false, body)
#let picture(title, body) = layout(page => {
  let size = measure(body)
  align(center, scale(100% * calc.min(page.width / size.width, 6.5cm / size.height), reflow: true, body))
})
#let predict(title, body) = block(stroke: 0.6pt + rgb("#005687"), inset: 8pt, radius: 3pt, breakable: false,
  room-to-write(body, 1.4cm))
#let exercise(title, body) = room-to-write(body, 1.2cm)

