package physd

import (
	"math"
	"sort"

	"google.golang.org/protobuf/proto"

	pb "physd/v1"
)

// trackedBody is a mirror's own copy of a body, which frames change in place.
type trackedBody struct {
	body    *pb.Body
	history poseHistory
	// jumpedIn is the number of the last frame that teleported it.
	jumpedIn uint64
}

func (t *trackedBody) atRest() bool {
	return t.body.Sleeping || t.body.GetDisabled() || t.body.GetType() == pb.BodyType_BODY_TYPE_STATIC
}

// bodyTable keeps the bodies of a mirror with their poses, present and past.
type bodyTable struct {
	bodies  map[uint64]*pb.Body
	tracked map[uint64]*trackedBody
	// sorted is in order of id, or nil once bodies have come or gone.
	sorted []*trackedBody
	frames uint64
	tick   uint64
}

func newBodyTable() bodyTable {
	return bodyTable{bodies: map[uint64]*pb.Body{}, tracked: map[uint64]*trackedBody{}}
}

// timing says when the moves of one frame began and ended, in ticks.
type timing struct {
	start, end, oldest float64
	// With a byte budget, a body may have been moving through frames that left it out.
	budgeted bool
}

func (t *bodyTable) apply(frame *pb.Frame, poses *Poses, options *pb.WatchWorldsRequest, oldestTick float64) {
	when := timing{t.startOfMoves(frame.Tick, options), float64(frame.Tick), oldestTick, options.ByteBudget != nil}
	t.tick = frame.Tick
	t.frames++
	t.remove(frame.RemovedBodies)
	t.remove(frame.LeftBodies)
	t.markJumps(frame.TeleportedBodies)
	t.markJumps(frame.EnteredBodies)
	for _, body := range frame.Bodies {
		t.put(proto.Clone(body).(*pb.Body), when)
	}
	for index := range poses.IDs {
		t.move(poses, index, when)
	}
	for _, id := range frame.Poses.GetSleepingIds() {
		if body := t.bodies[id]; body != nil {
			body.Sleeping = true
		}
	}
}

func (t *bodyTable) startOfMoves(tick uint64, options *pb.WatchWorldsRequest) float64 {
	start := float64(tick) - math.Max(1, float64(options.GetEvery()))
	if start <= float64(t.tick) {
		return float64(t.tick)
	}
	// Frames were merged, or else the world was idle and what wakes has only just begun to move.
	for _, tracked := range t.tracked {
		if !tracked.atRest() {
			return float64(t.tick)
		}
	}
	return start
}

func (t *bodyTable) remove(ids []uint64) {
	for _, id := range ids {
		delete(t.bodies, id)
		delete(t.tracked, id)
		t.sorted = nil
	}
}

func (t *bodyTable) markJumps(ids []uint64) {
	for _, id := range ids {
		if tracked := t.tracked[id]; tracked != nil {
			tracked.jumpedIn = t.frames
		}
	}
}

func (t *bodyTable) put(body *pb.Body, when timing) {
	for _, vector := range []**pb.Vector3{&body.Position, &body.LinearVelocity, &body.AngularVelocity} {
		if *vector == nil {
			*vector = new(pb.Vector3)
		}
	}
	if body.Rotation == nil {
		body.Rotation = &pb.Quaternion{W: 1}
	}
	tracked := t.tracked[body.Id]
	if tracked == nil {
		tracked = &trackedBody{body: body}
		t.tracked[body.Id], t.sorted = tracked, nil
	}
	position, rotation := body.Position, body.Rotation
	t.record(tracked, Pose{
		[3]float64{position.X, position.Y, position.Z}, [4]float64{rotation.X, rotation.Y, rotation.Z, rotation.W},
	}, when)
	tracked.body, t.bodies[body.Id] = body, body
}

func (t *bodyTable) move(poses *Poses, index int, when timing) {
	tracked := t.tracked[poses.IDs[index]]
	if tracked == nil {
		return
	}
	pose, body := poses.Pose(index), tracked.body
	t.record(tracked, pose, when)
	body.Sleeping = false
	setVector(body.Position, pose.Position[:])
	rotation := body.Rotation
	rotation.X, rotation.Y, rotation.Z, rotation.W = pose.Rotation[0], pose.Rotation[1], pose.Rotation[2], pose.Rotation[3]
	if len(poses.LinearVelocities) > 0 {
		setVector(body.LinearVelocity, poses.LinearVelocities[3*index:])
		setVector(body.AngularVelocity, poses.AngularVelocities[3*index:])
	}
}

func setVector(vector *pb.Vector3, numbers []float64) {
	vector.X, vector.Y, vector.Z = numbers[0], numbers[1], numbers[2]
}

// record must come before the body's `sleeping` is updated.
func (t *bodyTable) record(tracked *trackedBody, pose Pose, when timing) {
	start := when.start
	switch {
	case len(tracked.history) == 0 || tracked.jumpedIn == t.frames:
		start = when.end
	case when.budgeted && !tracked.atRest():
		start = tracked.history.latest().end
	default:
		start = math.Max(start, tracked.history.latest().end)
	}
	tracked.history.add(sample{pose, start, when.end}, when.oldest)
}

// fill puts in the pose of every body at a tick, in order of id, and perhaps the latest velocities.
func (t *bodyTable) fill(poses *Poses, tick float64, withVelocities bool) {
	poses.clear()
	for _, tracked := range t.inOrder() {
		pose := tracked.history.at(tick)
		poses.IDs = append(poses.IDs, tracked.body.Id)
		poses.Positions = append(poses.Positions, pose.Position[:]...)
		poses.Rotations = append(poses.Rotations, pose.Rotation[:]...)
		if linear, angular := tracked.body.LinearVelocity, tracked.body.AngularVelocity; withVelocities {
			poses.LinearVelocities = append(poses.LinearVelocities, linear.X, linear.Y, linear.Z)
			poses.AngularVelocities = append(poses.AngularVelocities, angular.X, angular.Y, angular.Z)
		}
	}
}

func (t *bodyTable) inOrder() []*trackedBody {
	if t.sorted == nil {
		for _, tracked := range t.tracked {
			t.sorted = append(t.sorted, tracked)
		}
		sort.Slice(t.sorted, func(a, b int) bool { return t.sorted[a].body.Id < t.sorted[b].body.Id })
	}
	return t.sorted
}
