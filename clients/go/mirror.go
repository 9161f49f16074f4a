package physd

import (
	"math"
	"time"

	pb "physd/v1"
)

// Poses can be had for this far back.
const historySeconds = 1

// Mirror is a local copy of a world. It changes only as its subscription's frames are taken, so it
// belongs to the goroutine that takes them. Treat all that it holds as read-only: it shares
// messages with frames and other mirrors.
type Mirror struct {
	Tick, Epoch                  uint64
	Paused, Overrunning, Deleted bool
	// StopReason says why the daemon paused the world, if it did.
	StopReason string
	Settings   *pb.WorldSettings
	// Bodies have their present poses and states, which frames change in place, and no colliders.
	Bodies    map[uint64]*pb.Body
	Colliders map[uint64]*pb.Collider
	Joints    map[uint64]*pb.Joint
	Shapes    map[string]*pb.Shape
	// QueryResults has the latest answer to each of the subscription's standing queries.
	QueryResults []*pb.QueryResult

	table    bodyTable
	touching touching
	// edited has the colliders whose height fields are the mirror's own copies.
	edited         map[uint64]bool
	clock          renderClock
	withVelocities bool
	// These keep their memory from frame to frame.
	decoded, present, past Poses
}

func newMirror(contacts []*pb.Contact) *Mirror {
	mirror := &Mirror{touching: touching{}}
	for _, contact := range contacts {
		mirror.touching[pairOf(contact)] = contact
	}
	mirror.forget()
	return mirror
}

// Contacts returns the pairs that touch, each as it started, in order of their ids.
func (m *Mirror) Contacts() []*pb.Contact { return m.touching.inOrder() }

// Poses returns the present state of every body, in order of id. The next call reuses the arrays.
func (m *Mirror) Poses() *Poses {
	m.table.fill(&m.present, math.Inf(1), m.withVelocities)
	return &m.present
}

// PosesAt is PoseAt for every body, in order of id, with no velocities. The next call reuses the
// arrays.
func (m *Mirror) PosesAt(tick float64) *Poses {
	m.table.fill(&m.past, math.Max(tick, m.oldestTick()), false)
	return &m.past
}

// PoseAt returns a body's pose at a tick such as 41.5 in the last second, and whether there is such
// a body. It never extrapolates, and a body that was teleported jumps.
func (m *Mirror) PoseAt(id uint64, tick float64) (Pose, bool) {
	tracked := m.table.tracked[id]
	if tracked == nil {
		return Pose{}, false
	}
	return tracked.history.at(math.Max(tick, m.oldestTick())), true
}

// RenderTick returns the tick to draw now, for PosesAt and for a query's at_tick. It runs evenly,
// delay behind the frames. Allow for two frames and jitter, such as 50 ms.
func (m *Mirror) RenderTick(delay time.Duration) float64 {
	if m.Paused {
		return float64(m.Tick)
	}
	ahead := m.clock.secondsPastFrame(time.Now().Add(-delay)) * m.Settings.GetTickRateHz()
	return math.Max(0, float64(m.Tick)+math.Min(0, ahead))
}

func (m *Mirror) oldestTick() float64 {
	return float64(m.Tick) - historySeconds*m.Settings.GetTickRateHz()
}

func isWhole(frame *pb.Frame) bool { return frame.Whole != pb.WholeReason_WHOLE_REASON_UNSPECIFIED }

func (m *Mirror) forget() {
	m.table, m.clock, m.edited = newBodyTable(), renderClock{}, map[uint64]bool{}
	m.Bodies, m.Shapes = m.table.bodies, map[string]*pb.Shape{}
	m.Colliders, m.Joints = map[uint64]*pb.Collider{}, map[uint64]*pb.Joint{}
}

// apply takes in a frame in the order that frame.proto gives, and adds its missing events.
func (m *Mirror) apply(frame *pb.Frame, options *pb.WatchWorldsRequest, arrived time.Time) error {
	if err := m.decoded.decode(frame.Poses); err != nil {
		return err
	}
	if isWhole(frame) {
		m.forget()
	}
	if err := m.editHeightFields(frame.HeightFieldEdits); err != nil {
		return err
	}
	m.putHeader(frame)
	m.clock.add(frame.ServerTime, arrived)
	m.withVelocities = options.IncludeVelocities
	m.putParts(frame)
	m.table.apply(frame, &m.decoded, options, m.oldestTick())
	m.putStates(frame)
	if wantsCollisions(options) {
		m.touching.reconcile(frame)
	} else if len(m.touching) > 0 {
		m.touching = touching{}
	}
	return nil
}

func (m *Mirror) putHeader(frame *pb.Frame) {
	if frame.Deleted && frame.Tick == 0 {
		// It went while the stream was broken, so the daemon no longer knows these.
		frame.Tick, frame.Paused = m.Tick, m.Paused
	}
	m.Tick, m.Epoch, m.StopReason = frame.Tick, frame.Epoch, frame.StopReason
	m.Paused, m.Overrunning, m.Deleted = frame.Paused, frame.Overrunning, frame.Deleted
	if frame.Settings != nil {
		m.Settings = frame.Settings
	}
	if !frame.Deleted {
		m.QueryResults = frame.QueryResults
	}
}

func (m *Mirror) editHeightFields(edits []*pb.HeightFieldEdit) error {
	for _, edit := range edits {
		if m.Colliders[edit.Id] == nil {
			continue
		}
		if !m.edited[edit.Id] {
			m.Colliders[edit.Id], m.edited[edit.Id] = withOwnShape(m.Colliders[edit.Id], m.Shapes), true
		}
		if err := editHeightField(m.Colliders[edit.Id].GetShape().GetHeightField(), edit); err != nil {
			return err
		}
	}
	return nil
}

func (m *Mirror) putParts(frame *pb.Frame) {
	deleteAll(m.Shapes, frame.RemovedShapes)
	deleteAll(m.Colliders, frame.RemovedColliders)
	deleteAll(m.edited, frame.RemovedColliders)
	deleteAll(m.Joints, frame.RemovedJoints)
	for name, shape := range frame.Shapes {
		m.Shapes[name] = shape
	}
	for _, collider := range frame.Colliders {
		m.Colliders[collider.Id] = collider
		delete(m.edited, collider.Id)
	}
	for _, joint := range frame.Joints {
		m.Joints[joint.Id] = joint
	}
}

func deleteAll[K comparable, V any](table map[K]V, keys []K) {
	for _, key := range keys {
		delete(table, key)
	}
}

func (m *Mirror) putStates(frame *pb.Frame) {
	putEach(m.Bodies, frame.Characters, func(body *pb.Body, state *pb.CharacterState) { body.CharacterState = state })
	putEach(m.Bodies, frame.Vehicles, func(body *pb.Body, state *pb.VehicleState) { body.VehicleState = state })
	putEach(m.Bodies, frame.Attachments, func(body *pb.Body, state *pb.AttachmentState) { body.AttachmentState = state })
	putEach(m.Bodies, frame.Forces, putForces)
	putEach(m.Bodies, frame.Submersions, func(body *pb.Body, state *pb.Submersion) {
		if body.Submersion = state; state.Water == 0 {
			body.Submersion = nil
		}
	})
}

func putEach[S interface{ GetId() uint64 }](bodies map[uint64]*pb.Body, states []S, put func(*pb.Body, S)) {
	for _, state := range states {
		if body := bodies[state.GetId()]; body != nil {
			put(body, state)
		}
	}
}

func putForces(body *pb.Body, state *pb.ForcesState) {
	force, torque := state.BodyForce, state.BodyTorque
	body.Force = Vector(force.GetX(), force.GetY(), force.GetZ())
	body.Torque = Vector(torque.GetX(), torque.GetY(), torque.GetZ())
	body.ForcesState = nil
	if len(state.Slots) > 0 {
		body.ForcesState = &pb.ForcesState{Id: state.Id, Slots: state.Slots}
	}
}
