class_name PhysdCollision
extends RefCounted
## Two colliders that touch. The same object comes with the start and with the end.

## The nodes of the two bodies. One that has no node, or whose node has been freed, is null.
var node_a: Node
var node_b: Node
## The daemon's [code]Contact[/code] at the start. It has the ids, [code]sensor[/code],
## [code]point[/code], [code]normal[/code] from a to b, and [code]impulse[/code].
var contact: Dictionary
## The step of the start, and later that of the end.
var tick: int
## No step caused this start or end. It only brings the pairs up to date, as after joining or
## stopping, so do not score a goal on it.
var synthetic: bool
