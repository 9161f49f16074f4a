package physd

import (
	"sort"

	pb "physd/v1"
)

// pair is the ids of two bodies, and then of their colliders.
type pair [4]uint64

func pairOf(contact *pb.Contact) pair {
	return pair{contact.BodyA, contact.BodyB, contact.ColliderA, contact.ColliderB}
}

// touching holds the pairs that have started and not ended. It keeps starts and ends paired where
// the daemon sends no events.
type touching map[pair]*pb.Contact

func wantsCollisions(options *pb.WatchWorldsRequest) bool {
	for _, kind := range options.Events.GetKinds() {
		if kind == pb.EventKind_EVENT_KIND_COLLISION {
			return true
		}
	}
	return options.Events == nil
}

// reconcile takes each frame in order, and adds the missing events to a whole or last one.
func (t touching) reconcile(frame *pb.Frame) {
	if isWhole(frame) && frame.Whole != pb.WholeReason_WHOLE_REASON_HANDED_OVER {
		t.addMissedEvents(frame)
	}
	t.follow(frame.Events)
	for _, contact := range frame.Contacts {
		// A saved cursor has only the ids.
		if known := t[pairOf(contact)]; known != nil && known.Point == nil {
			t[pairOf(contact)] = contact
		}
	}
	if frame.Deleted {
		for _, contact := range t.inOrder() {
			addEnd(frame, contact, pb.EndReason_END_REASON_REMOVED)
			delete(t, pairOf(contact))
		}
	}
}

func (t touching) follow(events []*pb.Event) {
	for _, event := range events {
		if start := event.GetCollisionStarted(); start != nil {
			t[pairOf(start)] = start
		} else if end := event.GetCollisionEnded(); end != nil {
			delete(t, pair{end.BodyA, end.BodyB, end.ColliderA, end.ColliderB})
		}
	}
}

func (t touching) addMissedEvents(frame *pb.Frame) {
	lasting, bodyOf := map[pair]bool{}, map[uint64]uint64{}
	for _, contact := range frame.Contacts {
		lasting[pairOf(contact)] = true
	}
	for _, collider := range frame.Colliders {
		bodyOf[collider.Id] = collider.BodyId
	}
	for _, contact := range t.inOrder() {
		switch {
		case lasting[pairOf(contact)]:
		case bodyOf[contact.ColliderA] == contact.BodyA && bodyOf[contact.ColliderB] == contact.BodyB:
			addEnd(frame, contact, pb.EndReason_END_REASON_SEPARATED)
		default:
			addEnd(frame, contact, pb.EndReason_END_REASON_REMOVED)
		}
	}
	for _, contact := range frame.Contacts {
		if t[pairOf(contact)] == nil {
			start := &pb.Event_CollisionStarted{CollisionStarted: contact}
			frame.Events = append(frame.Events, &pb.Event{Tick: frame.Tick, Synthetic: true, Kind: start})
		}
	}
}

func addEnd(frame *pb.Frame, start *pb.Contact, reason pb.EndReason) {
	end := &pb.Event_CollisionEnded{CollisionEnded: &pb.CollisionEnded{
		BodyA: start.BodyA, BodyB: start.BodyB, ColliderA: start.ColliderA, ColliderB: start.ColliderB,
		Sensor: start.Sensor, Reason: reason,
	}}
	frame.Events = append(frame.Events, &pb.Event{Tick: frame.Tick, Synthetic: true, Kind: end})
}

func (t touching) inOrder() []*pb.Contact {
	contacts := make([]*pb.Contact, 0, len(t))
	for _, contact := range t {
		contacts = append(contacts, contact)
	}
	sort.Slice(contacts, func(a, b int) bool { return pairOf(contacts[a]).less(pairOf(contacts[b])) })
	return contacts
}

func (p pair) less(other pair) bool {
	for index := range p {
		if p[index] != other[index] {
			return p[index] < other[index]
		}
	}
	return false
}
