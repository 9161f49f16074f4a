extends "suite.gd"
## The codec, the client and the mirror.

const Decoder := preload("res://addons/physd/api/decoder.gd")
const Encoder := preload("res://addons/physd/api/encoder.gd")
const Session := preload("res://addons/physd/world/session.gd")
const Code := PhysdResult.Code
const BALL := {"shape": {"sphere": {"radius": 0.5}}}


func protoc(type: String, text: String) -> PackedByteArray:
	var path := ProjectSettings.globalize_path("user://message")
	FileAccess.open(path + ".txt", FileAccess.WRITE).store_string(text)
	var script := "cd %s/proto && protoc --encode=physd.v1.%s physd/v1/*.proto <'%s.txt' >'%s'"
	equal(OS.execute("sh", ["-c", script % [OS.get_environment("REPOSITORY"), type, path, path]], []), 0)
	return FileAccess.get_file_as_bytes(path)


func open_session(scene: Dictionary, lease := 600.0) -> Session:
	var session := Session.new(PhysdClient.new(daemon.address), "w")
	for result in [await session.create(scene, lease), await session.watch()]:
		check(result.ok, result)
	return session


func test_codec_agrees_with_protoc():
	var cases := [
		[
			"Body",
			'id: 9007199254740991 name: "é" user_data: "\\000\\377" type: BODY_TYPE_STATIC '
			+ "position {x: 1 y: -2.5 z: 3} mass: 0 dominance: -7 gyroscopic: true ignored_bodies: [1, 300]",
			{
				"id": 9007199254740991, "name": "é", "user_data": PackedByteArray([0, 255]),
				"type": "BODY_TYPE_STATIC", "position": Vector3(1, -2.5, 3), "mass": 0.0,
				"dominance": -7, "gyroscopic": true, "ignored_bodies": [1, 300],
			},
		],
		["CompactPoses", "position_steps: [-1, 2, -4000000000]", {"position_steps": [-1, 2, -4000000000]}],
		[
			"Poses", "positions: [0.1, 2] rotations: [0.5]",
			{"positions": PackedFloat64Array([0.1, 2]), "rotations": PackedFloat32Array([0.5])},
		],
		["ErrorInfo", 'metadata {key: "a" value: "b"}', {"metadata": {"a": "b"}}],
	]
	for case in cases:
		var bytes := protoc(case[0], case[1])
		equal(Encoder.new().encode(case[0], case[2]), bytes, case[0])
		# A field from a later release, number 999, is passed over.
		var decoded := Decoder.new().decode(case[0], bytes + PackedByteArray([0xB8, 0x3E, 1]))
		for field in case[2]:
			equal(decoded[field], case[2][field], field)
		var decoder := Decoder.new()
		decoder.decode(case[0], bytes.slice(0, -1))
		check(decoder.failed, "a cut message is refused")


func test_mistakes_are_named():
	var client := PhysdClient.new(daemon.address)
	var cases := {
		"scene.bodies[1].mas: Body has no such field": {"bodies": [{}, {"mas": 1}]},
		"scene.bodies[0].mass: must be a number": {"bodies": [{"mass": "1"}]},
		"scene.bodies[0].type: must be one of": {"bodies": [{"type": "static"}]},
		"scene.bodies[0].id: -1 is out of the range": {"bodies": [{"id": -1}]},
		"scene.bodies: must be an array": {"bodies": {}},
		'scene.shapes["a"].box: must be a Dictionary': {"shapes": {"a": {"box": 1}}},
		"scene.bodies[0].mass: must be from 0 to 1e+": {"bodies": [{"mass": -1}]},
	}
	for start in cases:
		var result := await client.request("CreateWorld", {"name": "w", "scene": cases[start]})
		check(result.code == Code.INVALID_ARGUMENT and result.message.begins_with(start), result)
		equal(result.metadata.get("field"), start.get_slice(": ", 0))
	equal((await client.request("GetWorld", {"name": "w"})).reason, "WORLD_NOT_FOUND")
	equal((await client.request("Exchange")).code, Code.INVALID_ARGUMENT)
	equal((await PhysdClient.new("not an address").request("ListWorlds")).code, Code.INVALID_ARGUMENT)
	daemon.kill()
	var refused := await client.request("ListWorlds")
	check(refused.code == Code.UNAVAILABLE and daemon.address in refused.message, refused)


func test_token():
	daemon.kill()
	daemon.start(["--token=0123456789abcdef"])
	var cases := {"": Code.UNAUTHENTICATED, "wrong": Code.UNAUTHENTICATED, "a\r\nb": Code.INVALID_ARGUMENT}
	cases.merge({"0123456789abcdef": Code.OK, " 0123456789abcdef\r\n": Code.OK})
	for token in cases:
		equal((await PhysdClient.new(daemon.address, token).request("ListWorlds")).code, cases[token], token)
	OS.set_environment("PHYSD_TOKEN", "0123456789abcdef")
	var clients := [PhysdClient.new(daemon.address), PhysdClient.new(daemon.address, " \n")]
	OS.unset_environment("PHYSD_TOKEN")
	for client in clients:
		check((await client.request("ListWorlds")).ok, "the variable gives the token")


func test_addresses_as_people_type_them():
	var port := daemon.address.get_slice(":", 2)
	var forms := [" http://127.0.0.1:%s \n", "HTTP://LOCALHOST:%s", "localhost:%s", "127.0.0.1:%s//", "http://127.0.0.1:%s/?world=a#b"]
	for form in forms:
		var result := await PhysdClient.new(form % port).request("ListWorlds")
		check(result.ok, "%s gives %s" % [form, result])
	var causes := {
		"http://127.0.0.1:%s/metrics" % port: 'the path "/metrics"',
		"127.0.0.1: %s" % port: "must look like",
		"127.0.0.1:0": "must look like",
		"": "must look like",
		daemon.grpc_address: "gRPC port",
	}
	for address in causes:
		var result := await PhysdClient.new(address).request("ListWorlds")
		check(causes[address] in result.message, "%s gives %s" % [address, result])


func test_tls():
	var key := Crypto.new().generate_rsa(2048)
	var certificate := Crypto.new().generate_self_signed_certificate(key, "CN=localhost", "20200101000000", "20900101000000")
	key.save("user://key.pem")
	certificate.save("user://cert.pem")
	daemon.kill()
	var folder := ProjectSettings.globalize_path("user://")
	daemon.start(["--tls-cert=%scert.pem" % folder, "--tls-key=%skey.pem" % folder])
	var client := PhysdClient.new(daemon.address)
	client.tls_options = TLSOptions.client(certificate, "localhost")
	for attempt in 2:
		var result := await client.request("GetDaemon")
		check(result.ok and daemon.address.begins_with("https"), result)


func test_no_response_comes_before_the_caller_can_listen():
	var client := PhysdClient.new(daemon.address)
	for attempt in 200:
		var rpc := client.open("GetDaemon")
		var heard := []
		rpc.message_received.connect(heard.append)
		check((await rpc.wait()).ok and heard.size() == 1, "the response is heard")


func test_a_hung_daemon_holds_up_no_frame():
	var client := PhysdClient.new(daemon.address)
	client.timeout_seconds = 0.3
	daemon.send_signal("STOP")
	var frame := Engine.get_process_frames()
	equal((await client.request("ListWorlds")).code, Code.DEADLINE_EXCEEDED)
	check(Engine.get_process_frames() > frame, "frames go on")


func test_a_frame_in_parts_and_an_edit_of_shared_terrain():
	var heights := PackedFloat32Array()
	heights.resize(1000 * 1000)
	heights[-1] = 7
	var shapes := {"land": {"height_field": {"columns": 1000, "rows": 1000, "heights": heights}}}
	var colliders := [{"id": 1, "shape_name": "land"}, {"id": 2, "shape_name": "land"}]
	var bodies := [{"type": "BODY_TYPE_STATIC", "colliders": colliders}]
	var session := await open_session({"shapes": shapes, "bodies": bodies})
	var mirror := session.mirror
	check(mirror.shapes.land.height_field.heights == heights, "the heights arrive whole")
	var edit := {"id": 2, "column": 3, "row": 5, "columns": 2, "rows": 2, "heights": [1, 2, 3, 4]}
	edit.materials = PackedByteArray([0, 0, 0, 255])
	check((await session.apply([{"edit_height_field": edit}])).ok, "the edit is taken")
	await catch_up(mirror, "w")
	var edited: Dictionary = mirror.get_shape(mirror.colliders[2]).height_field
	equal([edited.heights[5003], edited.heights[6004], edited.materials[6 * 999 + 4]], [1.0, 4.0, 255])
	check(mirror.get_shape(mirror.colliders[1]).height_field.heights == heights, "the other is as it was")
	session.close()


func test_interpolation_teleports_and_waking():
	var bodies := [
		{"id": 1, "linear_velocity": Vector3(60, 0, 0), "angular_velocity": Vector3(0, 30, 0), "colliders": [BALL]},
		{"id": 2, "position": Vector3(0, 9, 0), "colliders": [BALL]},
	]
	var session := await open_session({"settings": {"gravity": {}}, "bodies": bodies})
	var mirror := session.mirror
	for tick in 40:
		await session.step(1)
	await catch_up(mirror, "w")
	var wanted := Transform3D(Basis(Vector3.UP, 0.5 * 12.25), Vector3(12.25, 0, 0))
	near(mirror.get_pose(1, 12.25), wanted, 0.02, "a pose between ticks")
	near(mirror.get_pose(1, 50).origin.x, 40.0, 1e-3, "a pose past the last tick")
	check(mirror.is_sleeping(2), "the other ball sleeps")
	await session.step(10)
	var commands := [
		{"teleport": {"id": 1, "position": Vector3(-100, 0, 0)}},
		{"set_velocity": {"id": 2, "linear": Vector3(60, 0, 0)}},
	]
	await session.apply(commands, {"tick": 51})
	await session.step(1)
	await catch_up(mirror, "w")
	near(mirror.get_pose(1, 50.9).origin.x, 50.0, 1e-3, "a body just before it jumps")
	near(mirror.get_pose(1, 51).origin.x, -99.0, 1e-3, "a body that has jumped")
	near(mirror.get_pose(2, 50).origin.x, 0.0, 1e-3, "a body before it wakes")
	near(mirror.get_pose(2, 50.5).origin.x, 0.5, 1e-3, "a body that has woken")
	near(mirror.get_linear_velocity(2), Vector3(60, 0, 0), 1e-3)
	session.close()


func test_the_render_tick_is_even_when_frames_come_in_bursts():
	var mirror := PhysdMirror.new()
	for frame in 600:
		mirror.tick = frame - frame % 3
		var before := mirror.render_tick
		mirror.advance_render_tick(1.0 / 60, 0.05)
		if frame > 120:
			near(mirror.render_tick - before, 1.0, 0.06, "a frame's advance")
			near(mirror.tick - mirror.render_tick, 3.0, 1.2, "the delay")


func test_calls_of_one_frame_keep_their_order_and_fail_alone():
	var session := await open_session({"bodies": [{"id": 1, "colliders": [BALL]}]})
	var results := {}
	var send := func(index, command): results[index] = await session.apply([command])
	for index in 20:
		send.call(index, {"teleport": {"id": 1 if index != 7 else 5, "position": Vector3(index, 0, 0)}})
	await until(func(): return results.size() == 20, "all are answered")
	equal(results.keys().filter(func(index): return not results[index].ok), [7])
	check(results[7].message.begins_with("commands[0].teleport.id"), results[7])
	results.clear()
	for index in 200:
		send.call(index, {"add_body": {"id": 100 + index}})
	await until(func(): return results.size() == 200, "all are answered")
	equal(results[150].value.results.map(func(result): return result.id), [250])
	await catch_up(session.mirror, "w")
	near(session.mirror.get_pose(1).origin.x, 19.0, 0, "the last teleport")
	session.close()
