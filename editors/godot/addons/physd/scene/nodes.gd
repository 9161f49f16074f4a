@tool
extends RefCounted
## Helpers for nodes that are held for longer than a frame, and for naming them in the daemon.

const LONGEST_NAME_BYTES := 256
const DIGEST_LENGTH := 8


## Whether something that was a node has neither been freed nor left the tree.
static func is_in_tree(node: Variant) -> bool:
	return is_instance_valid(node) and node.is_inside_tree()


## The name of a node's body, collider or joint, which is its path from [param root]. If that is too
## long for the daemon, a digest of the path and a colon stand for its start.
static func name_of(node: Node, root: Node) -> String:
	var path := str(root.get_path_to(node))
	if path.to_utf8_buffer().size() <= LONGEST_NAME_BYTES:
		return path
	var digest := path.sha256_text().left(DIGEST_LENGTH) + ":"
	var end := path.right(LONGEST_NAME_BYTES)
	while (digest + end).to_utf8_buffer().size() > LONGEST_NAME_BYTES:
		end = end.substr(1)
	return digest + end


## Whether [method name_of] may have shortened a name. No node's path has a colon.
static func is_shortened(name: String) -> bool:
	return name.find(":") == DIGEST_LENGTH


## The descendants of [param root], by their names in the daemon.
static func by_name(root: Node) -> Dictionary:
	var found := {}
	for node in root.find_children("*", "", true, false):
		found[name_of(node, root)] = node
	return found
