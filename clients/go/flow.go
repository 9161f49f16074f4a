package physd

import pb "physd/v1"

const maxSkimmedEvents = 100_000

type flowState int

const (
	flowLive flowState = iota
	// Only the events of its frames are kept. A paused world may be stepped for longer than a cursor
	// lasts, so its subscription stays open.
	flowSkimming
	// Likewise, until the reply to its unsubscribe.
	flowLeaving
	// Its frames are dropped.
	flowSuspended
	// Likewise, until the reply to its watch.
	flowResuming
)

type flowAction int

const (
	noAction flowAction = iota
	unsubscribeAction
	// To resume is to unsubscribe and then watch, so that every older frame comes before the reply.
	resumeAction
	updateAction
)

// flow bounds the frames that wait in a subscription, by suspending it and resuming from its cursor.
// Its options and cursors are replaced, never changed.
type flow struct {
	// options are the last that the program asked for and the daemon accepted.
	options *pb.WatchWorldsRequest
	// served are those that frames now come for. A cursor is good only with the options of its frame.
	served, cursorOptions *pb.WatchWorldsRequest
	cursor                *pb.Cursor
	maxWaiting            int
	state                 flowState
	// skimmed has the events of the frames that were skimmed, and is nil if none were.
	skimmed                     []*pb.Event
	mustUnsubscribe, mustUpdate bool
}

func newFlow(options *pb.WatchWorldsRequest, cursor *pb.Cursor, maxWaiting int) flow {
	return flow{options: options, served: options, cursorOptions: options, cursor: cursor, maxWaiting: maxWaiting}
}

// request asks for what follows the last frame that was kept or skimmed.
func (f *flow) request() *pb.WatchWorldsRequest {
	request := shallowCopy(f.cursorOptions)
	if f.cursor != nil {
		request.Cursors = []*pb.Cursor{shallowCopy(f.cursor)}
	}
	if f.skimmed != nil && !f.isSkimming() {
		// The mirror has missed the rest of those frames, so it needs a whole one.
		request.Cursors[0].HandedOver = true
	}
	return request
}

// admit reports whether to keep a frame that has arrived, and adds any skimmed events to it.
func (f *flow) admit(frame *pb.Frame, waiting int) bool {
	if f.state == flowLive && waiting > 0 && waiting >= f.maxWaiting && !frame.Deleted {
		f.state = flowSkimming
	}
	if f.isSkimming() {
		f.skim(frame)
	}
	if f.state != flowLive {
		return false
	}
	f.moveCursor(frame)
	// Any other whole frame follows a gap, and is compared with the pairs of the mirror.
	if f.skimmed != nil && (frame.Whole == 0 || frame.Whole == pb.WholeReason_WHOLE_REASON_HANDED_OVER) {
		frame.Events = append(f.skimmed, frame.Events...)
	}
	f.skimmed = nil
	return true
}

// nextAction returns what to send now. updating says that an update has yet to be answered.
func (f *flow) nextAction(waiting int, updating bool) flowAction {
	switch {
	case f.state == flowLive && f.mustUpdate && !updating:
		f.mustUpdate = false
		return updateAction
	case f.state == flowSkimming && waiting == 0:
		f.state = flowLeaving
		return unsubscribeAction
	case f.state == flowSuspended && waiting == 0:
		f.state = flowResuming
		return resumeAction
	case f.state == flowSuspended && f.mustUnsubscribe:
		f.mustUnsubscribe = false
		return unsubscribeAction
	}
	return noAction
}

// reconnect reports whether a new call should watch it.
func (f *flow) reconnect() bool {
	if f.state == flowLeaving {
		f.state = flowResuming
	}
	return f.state != flowSuspended
}

func (f *flow) noteWatched() {
	f.served, f.mustUpdate = f.cursorOptions, f.cursorOptions != f.options
	if f.state == flowResuming {
		f.state = flowLive
	}
}

func (f *flow) noteUpdated(options *pb.WatchWorldsRequest) {
	f.options, f.served, f.mustUpdate = options, options, false
	// The daemon takes the update of a suspended subscription for a new one.
	f.mustUnsubscribe = f.state == flowSuspended
}

func (f *flow) noteUnsubscribed() {
	if f.state == flowLeaving {
		f.state = flowSuspended
	}
}

func (f *flow) isSkimming() bool { return f.state == flowSkimming || f.state == flowLeaving }

func (f *flow) skim(frame *pb.Frame) {
	if frame.Whole != 0 || !frame.Paused || len(f.skimmed) >= maxSkimmedEvents {
		f.state, f.mustUnsubscribe = flowSuspended, true
		return
	}
	if f.skimmed == nil {
		f.skimmed = []*pb.Event{}
	}
	f.skimmed = append(f.skimmed, frame.Events...)
	f.moveCursor(frame)
}

func (f *flow) moveCursor(frame *pb.Frame) {
	f.cursor = &pb.Cursor{World: frame.World, Epoch: frame.Epoch, Sequence: frame.Sequence}
	f.cursorOptions = f.served
}
