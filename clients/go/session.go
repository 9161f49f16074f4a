package physd

import (
	"container/list"
	"context"
	"io"
	"log"
	"math"
	"sync"
	"time"

	"google.golang.org/grpc/codes"

	pb "physd/v1"
)

const (
	defaultMaxWaitingFrames = 256
	// A program has this long to ask for a failure before it goes to the error handler.
	reportDelay = time.Second
)

// Session carries the inputs and frames of any number of worlds, on one stream for each shard. It
// is safe for concurrent use.
//
// A method that gives a Future never blocks. Its context is the input's deadline and cancellation,
// and its messages may be reused as soon as it returns. A world does its inputs in order.
//
// After a break the session reconnects, resumes its subscriptions, and sends again the unanswered
// applies, queries and watches. What cannot safely be sent twice fails with UNAVAILABLE.
type Session struct {
	connection *connection
	requestIDs *requestIDs
	settings   sessionSettings
	// ctx ends with the session.
	ctx    context.Context
	cancel context.CancelFunc

	// mutex guards all below, and the session's streams, inputs and subscriptions.
	mutex                     sync.Mutex
	streams                   map[shard]*exchange
	lastTag, lastSubscription uint64
	// holds counts the calls of Together that are under way.
	holds int
	// open counts the inputs that have no result yet, and settled tells when that reaches 0.
	open    int
	settled signal
	// arrivals holds an *arrival for each frame that has not been taken, oldest first.
	arrivals list.List
	arrived  signal
	// unreported holds the failed inputs that nobody has asked for yet.
	unreported map[*input]*time.Timer
	// err says why the session ended.
	err *Error
}

// SessionOption configures a Session.
type SessionOption func(*sessionSettings)

type sessionSettings struct {
	onError          func(error)
	reconnectFor     time.Duration
	maxWaitingFrames int
	// standalone is for World.Mirror: the session needs a daemon at once, and ends with its one
	// subscription.
	standalone bool
}

// OnError sets the handler of failures that nobody has asked their Future for, other than
// those of inputs that the program cancelled. It may be called from several goroutines. By default
// they go to the standard log.
func OnError(handler func(error)) SessionOption {
	return func(settings *sessionSettings) { settings.onError = handler }
}

// ReconnectFor ends the session once a stream has been broken for so long. By default it never does.
func ReconnectFor(limit time.Duration) SessionOption {
	return func(settings *sessionSettings) { settings.reconnectFor = limit }
}

// MaxWaitingFrames sets how many frames may wait in each subscription. One that has so many is
// suspended until they are taken. The default is 256.
func MaxWaitingFrames(count int) SessionOption {
	return func(settings *sessionSettings) { settings.maxWaitingFrames = count }
}

// Session returns a new session, which opens its streams as it needs them. Close it when done.
func (c *Client) Session(options ...SessionOption) *Session {
	s := &Session{
		connection: c.connection, requestIDs: newRequestIDs(),
		settings: sessionSettings{
			onError: func(err error) { log.Printf("%q", err) }, reconnectFor: math.MaxInt64,
			maxWaitingFrames: defaultMaxWaitingFrames,
		},
		streams: map[shard]*exchange{}, unreported: map[*input]*time.Timer{},
	}
	for _, option := range options {
		option(&s.settings)
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	go func() {
		select {
		case <-c.connection.closed:
			s.Close()
		case <-s.ctx.Done():
		}
	}()
	return s
}

// Close ends the session and its subscriptions. Inputs with no result yet fail with CANCELLED, so
// call Flush first if they matter.
func (s *Session) Close() {
	s.mutex.Lock()
	s.end(errorf(codes.Canceled, "the session is closed"))
	for s.arrivals.Len() > 0 {
		s.arrivals.Front().Value.(*arrival).subscription.pop()
	}
	var failed []*input
	for in := range s.unreported {
		failed = append(failed, in)
	}
	s.mutex.Unlock()
	for _, in := range failed {
		s.report(in)
	}
}

// Together sends the inputs that makeInputs makes in one request for each shard. Nothing is written
// until it returns, so it must not wait for a result.
func (s *Session) Together(makeInputs func()) {
	s.hold(1)
	defer s.hold(-1)
	makeInputs()
}

func (s *Session) hold(change int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.holds += change
	for _, stream := range s.streams {
		stream.writable.broadcast()
	}
}

// Flush waits until every input has its result.
func (s *Session) Flush(ctx context.Context) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for s.open > 0 {
		if err := s.settled.wait(ctx, &s.mutex); err != nil {
			return err
		}
	}
	return nil
}

// Next takes the oldest frame of any subscription into that one's mirror, and returns both. An
// error that comes with a subscription has ended only that one. After Close the error is io.EOF.
func (s *Session) Next(ctx context.Context) (*Subscription, *pb.Frame, error) {
	s.mutex.Lock()
	for s.arrivals.Len() == 0 {
		err := endOfFrames(s.err)
		if err == nil {
			err = s.arrived.wait(ctx, &s.mutex)
		}
		if err != nil {
			s.mutex.Unlock()
			return nil, nil, err
		}
	}
	subscription := s.arrivals.Front().Value.(*arrival).subscription
	next := subscription.pop()
	s.mutex.Unlock()
	frame, err := subscription.take(next)
	return subscription, frame, err
}

// endOfFrames returns what a reader is told of an end. One that the program asked for is no failure.
func endOfFrames(cause *Error) error {
	switch {
	case cause == nil:
		return nil
	case cause.Code == codes.Canceled:
		return io.EOF
	}
	return cause
}

// submit gives an input to its world's stream.
func (s *Session) submit(in *input) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.enqueue(in)
}

// abandon ends an input for its caller.
func (s *Session) abandon(in *input, cause *Error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.finish(in, nil, cause)
	// It may have been a large input, which held back those after it.
	if stream := s.streams[shardOf(in.world)]; stream != nil {
		stream.writable.broadcast()
	}
}

// report passes a failure to the error handler, once, unless the program has asked for it.
func (s *Session) report(in *input) {
	s.mutex.Lock()
	timer := s.unreported[in]
	delete(s.unreported, in)
	s.mutex.Unlock()
	if timer == nil {
		return
	}
	timer.Stop()
	if in.waiters.Load() == 0 && !in.seen.Load() {
		s.settings.onError(in.err)
	}
}

// The methods below need the mutex.

func (s *Session) register(in *input) {
	s.lastTag++
	in.tag = s.lastTag
	s.open++
}

func (s *Session) enqueue(in *input) {
	s.register(in)
	if in.kind == updateInput && in.subscription.err != nil {
		in.err = errorf(codes.FailedPrecondition, "the subscription has ended")
	} else if in.err == nil {
		in.err = s.err
	}
	if in.err != nil {
		s.finish(in, nil, in.err)
		return
	}
	if in.kind == updateInput {
		in.subscription.lastUpdate = in
	}
	s.streamOf(in.world).enqueue(in)
	if in.ctx.Done() != nil {
		go func() {
			select {
			case <-in.ctx.Done():
				s.abandon(in, asError(in.ctx.Err()))
			case <-in.done:
			}
		}()
	}
}

func (s *Session) streamOf(world string) *exchange {
	to := shardOf(world)
	if s.streams[to] == nil {
		s.streams[to] = newExchange(s, to)
		go s.streams[to].run()
	}
	return s.streams[to]
}

// finish gives an input its result, unless it has one.
func (s *Session) finish(in *input, reply *pb.Reply, err *Error) {
	if in.finished() {
		return
	}
	in.reply, in.err, in.encoded = reply, err, nil
	close(in.done)
	if s.open--; s.open == 0 {
		s.settled.broadcast()
	}
	if err == nil {
		return
	}
	withdrawn := err.Code == codes.Canceled && err != s.err
	if !withdrawn && !in.isInternal() && !in.seen.Load() {
		s.unreported[in] = time.AfterFunc(reportDelay, func() { s.report(in) })
	}
	if in.kind == watchInput {
		// The program never gets this subscription, so nothing of it may stay.
		in.subscription.close(err)
	} else if in.kind == rewatchInput {
		in.subscription.fail(err)
	}
}

func (s *Session) end(cause *Error) {
	if s.err != nil {
		return
	}
	s.err = cause
	s.cancel()
	for _, stream := range s.streams {
		stream.fail(cause)
	}
	s.arrived.broadcast()
}
