package physd_test

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"physd"
	pb "physd/v1"
)

func TestSavesSnapshotsAndExports(t *testing.T) {
	b := newBench(t)
	world := b.create("w", mover(1))
	x := func() float64 { return math.Round(physd.Must(world.Body(b.ctx, 1)).Position.X) }
	physd.Must(world.Step(b.ctx, 3))
	equal(t, "the save's tick", physd.Must(world.Save(b.ctx, "three")), 3)
	physd.Must(world.Step(b.ctx, 4))
	equal(t, "the export's tick", physd.Must(world.Export(b.ctx, "")).Progress.Tick, 7)
	equal(t, "the tick of the save's export", physd.Must(world.Export(b.ctx, "three")).Progress.Tick, 3)
	snapshot := physd.Must(world.Snapshot(b.ctx, "three"))

	physd.Must(world.Reset(b.ctx, nil))
	equal(t, "x at the start", x(), 0)
	physd.Must(world.Reset(b.ctx, &pb.RestoreWorldRequest{Source: &pb.RestoreWorldRequest_Snapshot{Snapshot: snapshot}}))
	equal(t, "x in the snapshot", x(), 3)
	equal(t, "the error", world.DeleteSave(b.ctx, "three"), nil)
	failure(t, errorOf(world.Restore(b.ctx, "three")), codes.NotFound)
	failure(t, errorOf(world.Snapshot(b.ctx, "three")), codes.NotFound)
}

func TestListingsTakeEveryPage(t *testing.T) {
	b := newBench(t)
	var bodies []*pb.Body
	for id := uint64(1); id <= 2100; id++ {
		bodies = append(bodies, mover(id))
	}
	b.create("w", bodies...)
	world := physd.Must(b.client.FindWorld(b.ctx, "w"))
	joint := &pb.Joint{Id: 5, BodyA: proto.Uint64(1), BodyB: proto.Uint64(2), Kind: &pb.Joint_Distance{Distance: &pb.DistanceJoint{}}}
	physd.Must(world.Apply(b.ctx, &pb.Command{Kind: &pb.Command_AddJoint{AddJoint: joint}}))
	equal(t, "the last body", physd.Must(world.Bodies(b.ctx))[2099].Id, 2100)
	equal(t, "the joint's body", physd.Must(world.Joint(b.ctx, physd.Must(world.Joints(b.ctx))[0].Id)).GetBodyB(), 2)
}

func TestEveryWriteHasTheEpochAndTheFence(t *testing.T) {
	b := newBench(t)
	owned := physd.Must(b.client.CreateWorld(b.ctx, &pb.CreateWorldRequest{Name: "w", Paused: true, Owner: "me"}))
	session := b.client.Session()
	writes := func(w *physd.World) []error {
		return []error{
			errorOf(w.Apply(b.ctx, add(&pb.Body{}))), errorOf(w.Step(b.ctx, 1)), errorOf(w.Resume(b.ctx)),
			errorOf(w.Pause(b.ctx)), errorOf(w.Save(b.ctx, "s")), errorOf(w.Restore(b.ctx, "s")), w.DeleteSave(b.ctx, "s"),
			errorOf(w.Reset(b.ctx, nil)), w.RenewLease(b.ctx), errorOf(w.Label(b.ctx, map[string]string{"a": "b"})),
			errorOf(session.Apply(b.ctx, w, add(&pb.Body{})).Wait(b.ctx)), errorOf(session.Step(b.ctx, w, 1).Wait(b.ctx)),
			errorOf(session.Resume(b.ctx, w).Wait(b.ctx)), errorOf(session.Pause(b.ctx, w).Wait(b.ctx)),
			errorOf(session.Save(b.ctx, w, "s").Wait(b.ctx)), errorOf(session.Restore(b.ctx, w, "s").Wait(b.ctx)),
		}
	}
	stale := owned.IfEpoch(1)
	others := []error{
		stale.Delete(b.ctx), errorOf(stale.Claim(b.ctx, "you")), errorOf(stale.Fork(b.ctx, &pb.ForkWorldRequest{Name: "f"})),
	}
	for _, err := range append(writes(stale), others...) {
		equal(t, "the reason", failure(t, err, codes.Aborted).Reason, "WRONG_EPOCH")
	}
	for _, err := range writes(b.client.World("w")) {
		equal(t, "the reason", failure(t, err, codes.Aborted).Reason, "FENCED")
	}
	for _, err := range writes(owned) {
		equal(t, "the owner's error", err, nil)
	}
}

func TestRequestsAreNotChanged(t *testing.T) {
	b := newBench(t)
	world := b.create("w")
	request := &pb.ApplyCommandsRequest{Commands: []*pb.Command{add(&pb.Body{})}}
	before := proto.Clone(request)
	for i := 0; i < 2; i++ {
		equal(t, "repeated", physd.Must(world.ApplyBatch(b.ctx, request)).Repeated, false)
	}
	equal(t, "its being the same", proto.Equal(request, before), true)
}

func TestErrorsWorkWithTheStandardHelpers(t *testing.T) {
	b := newBench(t)
	equal(t, "the code", status.Code(b.client.World("none").Delete(b.ctx)), codes.NotFound)
	cancelled, cancel := context.WithCancel(b.ctx)
	cancel()
	err := errorOf(b.client.ListWorlds(cancelled, nil))
	equal(t, "errors.Is", errors.Is(err, context.Canceled), true)
	equal(t, "the reason", failure(t, err, codes.Canceled).Reason, "CANCELLED")

	ray := &pb.Query{Kind: &pb.Query_RayCast{RayCast: &pb.RayCast{Direction: physd.Vector(0, 1, 0)}}}
	results := physd.Must(b.create("w").Query(b.ctx, ray, &pb.Query{})).Results
	equal(t, "the first query's error", physd.QueryError(results[0]), nil)
	failure(t, physd.QueryError(results[1]), codes.InvalidArgument)
	failure(t, errorOf(physd.Connect("no port")), codes.InvalidArgument)
}

func TestDecodePosesOfAStep(t *testing.T) {
	b := newBench(t)
	frame := physd.Must(b.create("w", mover(9), mover(2), mover(5)).Step(b.ctx, 2)).GetFrame()
	poses := physd.Must(physd.DecodePoses(frame.Poses))
	for index, id := range []uint64{2, 5, 9} {
		equal(t, "the index", poses.Index(id), index)
		equal(t, "y", poses.Pose(index).Position[1], float64(id))
	}
	equal(t, "the index of no body", poses.Index(3), -1)
	failure(t, errorOf(physd.DecodePoses(&pb.Poses{Ids: []uint64{1}})), codes.DataLoss)
}

func TestStepWorldsGivesTheRestWithAFailure(t *testing.T) {
	b := newBench(t)
	worlds := []*physd.World{b.create("a", mover(1)), b.client.World("none")}
	states, err := b.client.StepWorlds(b.ctx, worlds, &pb.StepWorldsRequest{Bodies: []uint64{1}}, nil)
	failure(t, err, codes.NotFound)
	equal(t, "x in the first world", math.Round(states.Poses[0]), 1)
	equal(t, "NaN in the second", math.IsNaN(states.Poses[7]), true)
	failure(t, errorOf(b.client.StepWorlds(b.ctx, worlds, nil, []float64{1})), codes.InvalidArgument)
}

func TestAGltfSendsOnlyBuffersInItsOwnFolder(t *testing.T) {
	b := newBench(t)
	folder := filepath.Join(t.TempDir(), "level")
	equal(t, "the error", os.Mkdir(folder, 0o700), nil)
	// Three corners as float32: the origin, and 1 along x and along z.
	triangle := make([]byte, 36)
	copy(triangle[14:], "\x80\x3f")
	copy(triangle[34:], "\x80\x3f")
	load := func(uri, path string) (*physd.ImportedScene, error) {
		gltf := `{"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
			"meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
			"accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
			"bufferViews": [{"buffer": 0, "byteLength": 36}], "buffers": [{"byteLength": 36, "uri": "` + uri + `"}]}`
		equal(t, "the error", os.WriteFile(filepath.Join(folder, path), triangle, 0o600), nil)
		equal(t, "the error", os.WriteFile(filepath.Join(folder, "level.GLTF"), []byte(gltf), 0o600), nil)
		return b.client.ImportScene(b.ctx, filepath.Join(folder, "level.GLTF"), &pb.ImportSceneRequest{MeshesAsStatic: true})
	}
	equal(t, "the count of bodies", len(physd.Must(load("./a%20b.bin", "a b.bin")).Scene.Bodies), 1)
	refusal := failure(t, errorOf(load("%2e%2e/outside.bin", "../outside.bin")), codes.InvalidArgument)
	equal(t, "its naming the cause", strings.Contains(refusal.Message, "file's folder or below"), true)
	failure(t, errorOf(b.client.ImportScene(b.ctx, filepath.Join(folder, "none.json"), nil)), codes.NotFound)
}
