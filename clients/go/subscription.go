package physd

import (
	"container/list"
	"context"
	"io"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	pb "physd/v1"
)

// Subscription is one world's frames, and the Mirror that they keep. One goroutine at a time may
// take frames, read the mirror or save the cursor. Any may call Update and Close.
//
// Every collision that starts in the frames ends exactly once. Events that are made up to keep that
// true after a gap have Synthetic set.
type Subscription struct {
	*Mirror
	session *Session
	id      uint64
	world   string

	// These belong to the goroutine that takes frames. first is a frame that the mirror has and the
	// program has not, and taken is the cursor of the mirror.
	first *pb.Frame
	taken *pb.Cursor

	// The session's mutex guards all below.
	stream *exchange
	flow   flow
	// lastUpdate is the latest input of Update, if any.
	lastUpdate *input
	// started is set once the daemon has accepted the subscription.
	started bool
	// waiting holds its own elements of the session's arrivals.
	waiting []*list.Element
	arrived signal
	// err says why no more frames will arrive.
	err *Error
}

// arrival is a frame that has not been taken, or the failure that ended its subscription.
type arrival struct {
	subscription *Subscription
	frame        *pb.Frame
	cursor       *pb.Cursor
	options      *pb.WatchWorldsRequest
	time         time.Time
	err          *Error
}

// ID returns the number that the session chose, which frames repeat.
func (s *Subscription) ID() uint64 { return s.id }

// World returns the name of the world.
func (s *Subscription) World() string { return s.world }

// Next waits for a frame, takes it into the mirror and returns it. Treat the frame as read-only.
// The error is io.EOF after Close, and after the frame that says that the world was deleted.
func (s *Subscription) Next(ctx context.Context) (*pb.Frame, error) {
	if first := s.first; first != nil {
		s.first = nil
		return first, nil
	}
	next, err := s.await(ctx)
	if err != nil {
		return nil, err
	}
	return s.take(next)
}

// Poll takes the frames that have arrived, and never waits. If there are none and will be none, its
// error is that of Next.
func (s *Subscription) Poll() ([]*pb.Frame, error) {
	// Counting first keeps a fast world from holding the caller here.
	s.session.mutex.Lock()
	count, err := len(s.waiting), endOfFrames(s.err)
	s.session.mutex.Unlock()
	if s.first != nil {
		count++
	}
	var frames []*pb.Frame
	for ; count > 0; count-- {
		var frame *pb.Frame
		if frame, err = s.Next(context.Background()); err != nil {
			break
		}
		frames = append(frames, frame)
	}
	if len(frames) > 0 {
		return frames, nil
	}
	return nil, err
}

// Frames returns an iterator that takes each frame in turn, and ends after any failure. From
// Go 1.23 it works with range.
func (s *Subscription) Frames(ctx context.Context) func(yield func(*pb.Frame, error) bool) {
	return func(yield func(*pb.Frame, error) bool) {
		for {
			frame, err := s.Next(ctx)
			if err == io.EOF || !yield(frame, err) || err != nil {
				return
			}
		}
	}
}

// WaitFor takes frames until one has an event that matches, and returns the first such event. It
// drops the other events of those frames.
func (s *Subscription) WaitFor(ctx context.Context, matches func(*pb.Event) bool) (*pb.Event, error) {
	for {
		frame, err := s.Next(ctx)
		if err != nil {
			return nil, err
		}
		for _, event := range frame.Events {
			if matches(event) {
				return event, nil
			}
		}
	}
}

// Update replaces all the options in place, and the daemon sends only the difference.
func (s *Subscription) Update(ctx context.Context, options *pb.WatchWorldsRequest) *Future[struct{}] {
	in := s.updateInput(ctx, updateInput, s.complete(options))
	return send(s.session, in, func(*pb.Reply) struct{} { return struct{}{} })
}

// Close unsubscribes, and drops the frames that have not been taken. The mirror stays readable.
func (s *Subscription) Close() {
	s.session.mutex.Lock()
	defer s.session.mutex.Unlock()
	s.close(errorf(codes.Canceled, "the subscription is closed"))
}

// SaveCursor returns the options and the place of the last frame taken, for Session.TakeOver.
func (s *Subscription) SaveCursor() ([]byte, error) {
	if s.Deleted {
		return nil, errorf(codes.FailedPrecondition, "the world %q was deleted, so there is no cursor", s.world)
	}
	s.session.mutex.Lock()
	saved := &pb.SavedCursor{Watch: shallowCopy(s.flow.options)}
	s.session.mutex.Unlock()
	if s.taken != nil {
		saved.Watch.Cursors = []*pb.Cursor{{World: s.world, Epoch: s.taken.Epoch, Sequence: s.taken.Sequence}}
	}
	for _, c := range s.Contacts() {
		saved.Contacts = append(saved.Contacts, &pb.Contact{
			BodyA: c.BodyA, BodyB: c.BodyB, ColliderA: c.ColliderA, ColliderB: c.ColliderB, Sensor: c.Sensor,
		})
	}
	return proto.Marshal(saved)
}

// complete returns a copy of a program's options, with what the session decides.
func (s *Subscription) complete(options *pb.WatchWorldsRequest) *pb.WatchWorldsRequest {
	result := new(pb.WatchWorldsRequest)
	proto.Merge(result, options)
	result.Worlds, result.Subscription, result.ShareShapes = []string{s.world}, s.id, true
	result.Cursors, result.InPlace = nil, false
	return result
}

func (s *Subscription) updateInput(ctx context.Context, kind inputKind, options *pb.WatchWorldsRequest) *input {
	request := shallowCopy(options)
	request.InPlace = true
	in := newInput(ctx, kind, s.world, &pb.Input{Kind: &pb.Input_Watch{Watch: request}})
	in.subscription, in.options = s, options
	return in
}

func (s *Subscription) await(ctx context.Context) (*arrival, error) {
	s.session.mutex.Lock()
	defer s.session.mutex.Unlock()
	for len(s.waiting) == 0 {
		if s.err != nil {
			return nil, endOfFrames(s.err)
		}
		if err := s.arrived.wait(ctx, &s.session.mutex); err != nil {
			return nil, err
		}
	}
	return s.pop(), nil
}

// take advances the mirror. It runs without the mutex, so that a large frame holds up nothing else.
func (s *Subscription) take(next *arrival) (*pb.Frame, error) {
	if next.err != nil {
		return nil, next.err
	}
	if err := s.apply(next.frame, next.options, next.time); err != nil {
		s.session.mutex.Lock()
		defer s.session.mutex.Unlock()
		s.close(asError(err))
		return nil, err
	}
	s.taken = next.cursor
	return next.frame, nil
}

// The methods below need the session's mutex.

// watchInput returns the input that starts the subscription, or resumes it.
func (s *Subscription) watchInput(ctx context.Context, kind inputKind) *input {
	in := newInput(ctx, kind, s.world, &pb.Input{Kind: &pb.Input_Watch{Watch: s.flow.request()}})
	in.subscription = s
	return in
}

func (s *Subscription) unsubscribe() {
	message := &pb.Input{Kind: &pb.Input_Unsubscribe{Unsubscribe: &pb.Unsubscribe{World: s.world, Subscription: s.id}}}
	in := newInput(context.Background(), unsubscribeInput, s.world, message)
	in.subscription = s
	s.session.enqueue(in)
}

// regulate sends what suspends or resumes the subscription, if anything is due.
func (s *Subscription) regulate() {
	action := s.flow.nextAction(len(s.waiting), s.lastUpdate != nil && !s.lastUpdate.finished())
	if s.err != nil || !s.stream.connected {
		return
	}
	switch action {
	case unsubscribeAction:
		s.unsubscribe()
	case resumeAction:
		s.unsubscribe()
		s.session.enqueue(s.watchInput(context.Background(), rewatchInput))
	case updateAction:
		s.session.enqueue(s.updateInput(context.Background(), rewatchInput, s.flow.options))
	}
}

// answered takes note of the reply to one of its inputs.
func (s *Subscription) answered(in *input, accepted bool) {
	switch {
	case in.kind == unsubscribeInput:
		s.flow.noteUnsubscribed()
	case accepted && in.options != nil:
		s.flow.noteUpdated(in.options)
	case accepted:
		s.started = true
		s.flow.noteWatched()
	}
	s.regulate()
}

func (s *Subscription) receive(frame *pb.Frame, now time.Time) {
	if s.flow.admit(frame, len(s.waiting)) {
		s.push(&arrival{subscription: s, frame: frame, cursor: s.flow.cursor, options: s.flow.served, time: now})
		if frame.Deleted {
			s.end(errorf(codes.Canceled, "the world was deleted"))
		}
	}
	s.regulate()
}

func (s *Subscription) push(next *arrival) {
	s.waiting = append(s.waiting, s.session.arrivals.PushBack(next))
	s.arrived.broadcast()
	s.session.arrived.broadcast()
}

func (s *Subscription) pop() *arrival {
	element := s.waiting[0]
	s.waiting[0], s.waiting = nil, s.waiting[1:]
	s.stream.readable.broadcast()
	s.regulate()
	return s.session.arrivals.Remove(element).(*arrival)
}

// end lets no more frames arrive. Those that have can still be taken.
func (s *Subscription) end(cause *Error) {
	if s.err != nil {
		return
	}
	s.err = cause
	s.arrived.broadcast()
	if s.stream != nil {
		delete(s.stream.subscriptions, s.id)
	}
	if s.session.settings.standalone {
		s.session.end(cause)
	}
}

// fail ends the subscription, and tells a reader of the whole session why.
func (s *Subscription) fail(cause *Error) {
	if s.err == nil && s.started && s.session.err == nil {
		s.push(&arrival{subscription: s, err: cause})
	}
	s.end(cause)
}

// close ends the subscription here and in the daemon, and drops its frames.
func (s *Subscription) close(cause *Error) {
	if s.err == nil && s.stream != nil && s.stream.connected {
		s.unsubscribe()
	}
	s.end(cause)
	for len(s.waiting) > 0 {
		s.pop()
	}
}
