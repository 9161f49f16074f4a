package physd

import (
	"context"
	"io"
	"time"

	"google.golang.org/grpc/codes"

	pb "physd/v1"
)

const (
	// The most that the daemon takes in one request.
	maxInputsPerRequest = 10_000
	// Every daemon takes a request of this size. A larger input may end the call, so it travels alone,
	// once all before it are answered, and nothing follows it that could not be sent again.
	safeRequestBytes = 1 << 20
)

// exchange is a session's stream to one shard, which outlasts the calls that carry it. The
// session's mutex guards it.
type exchange struct {
	session       *Session
	shard         shard
	subscriptions map[uint64]*Subscription
	// queue holds the inputs to write, in order.
	queue []*input
	// unanswered holds by tag those written to the present call, even if they have been cancelled.
	unanswered map[uint64]*input
	// large is the one of those that is larger than safeRequestBytes, if any.
	large *input
	// traffic has an entry for each world with unanswered inputs.
	traffic   map[string]traffic
	connected bool
	// answered is set once the daemon has sent anything on the present call.
	answered           bool
	writable, readable signal
}

// traffic sums up what has been written for one world.
type traffic struct {
	unanswered int
	// lastRestore is the tag of the latest restore, which makes the daemon forget the request ids of
	// the batches before it.
	lastRestore uint64
}

func newExchange(session *Session, to shard) *exchange {
	return &exchange{
		session: session, shard: to,
		subscriptions: map[uint64]*Subscription{}, unanswered: map[uint64]*input{}, traffic: map[string]traffic{},
	}
}

func (e *exchange) enqueue(in *input) {
	e.queue = append(e.queue, in)
	e.writable.broadcast()
}

// run makes one call after another, until the session ends or the shard turns out not to exist.
func (e *exchange) run() {
	var delays backoff
	var brokenSince time.Time
	for first := true; ; first = false {
		cause := e.call()
		e.session.mutex.Lock()
		if first || e.connected {
			brokenSince = time.Now()
		}
		if e.answered {
			delays = backoff{}
		}
		again := e.recover(cause, time.Since(brokenSince))
		e.session.mutex.Unlock()
		if !again || delays.wait(e.session.ctx) != nil {
			return
		}
	}
}

// call serves one Exchange call, and returns why it ended.
func (e *exchange) call() *Error {
	ctx, cancel := context.WithCancel(e.session.ctx)
	defer cancel()
	stream, err := e.session.connection.stub(e.shard).Exchange(ctx)
	if err == nil {
		err = greet(stream)
	}
	if err == nil {
		e.rewatch()
		written := make(chan struct{})
		go func() {
			defer close(written)
			e.write(ctx, stream)
		}()
		err = e.read(ctx, stream)
		cancel()
		<-written
	}
	if err == io.EOF {
		return errorf(codes.Unavailable, "%s: the stream ended", e.session.connection.address)
	}
	return e.session.connection.failure(err)
}

// greet waits until a daemon answers an empty input. A proxy takes a stream even while its daemon
// is down, and inputs written to it would have to be failed as perhaps done.
func greet(stream pb.WorldService_ExchangeClient) error {
	if err := stream.Send(&pb.ExchangeRequest{Inputs: []*pb.Input{{}}}); err != nil && err != io.EOF {
		return err
	}
	_, err := stream.Recv()
	return err
}

func (e *exchange) write(ctx context.Context, stream pb.WorldService_ExchangeClient) {
	for {
		inputs, encoded := e.nextRequest(ctx)
		if inputs == nil {
			return
		}
		// A message's unknown fields are written as they are, so the inputs are not serialised again.
		request := new(pb.ExchangeRequest)
		request.ProtoReflect().SetUnknown(encoded)
		if stream.Send(request) != nil {
			// The call had already ended, and the reader will learn why.
			e.session.mutex.Lock()
			defer e.session.mutex.Unlock()
			for _, in := range inputs {
				in.writes--
			}
			return
		}
	}
}

// nextRequest waits for inputs, and counts them as written. It returns none once ctx has ended.
func (e *exchange) nextRequest(ctx context.Context) (inputs []*input, encoded []byte) {
	e.session.mutex.Lock()
	defer e.session.mutex.Unlock()
	for ctx.Err() == nil {
		if e.session.holds == 0 {
			if inputs, encoded = e.dequeue(); inputs != nil {
				e.readable.broadcast()
				return inputs, encoded
			}
		}
		e.writable.wait(ctx, &e.session.mutex)
	}
	return nil, nil
}

func (e *exchange) dequeue() (inputs []*input, encoded []byte) {
	now := time.Now()
	for len(e.queue) > 0 && len(inputs) < maxInputsPerRequest {
		in := e.queue[0]
		wanted := e.stillWanted(in, now)
		if wanted && e.mustWait(in, len(encoded)) {
			break
		}
		e.queue[0], e.queue = nil, e.queue[1:]
		if !wanted {
			continue
		}
		if in.writes++; in.writes == 1 {
			in.firstWritten = now
		}
		e.expect(in)
		inputs, encoded = append(inputs, in), in.appendTo(encoded)
	}
	return inputs, encoded
}

// mustWait tells whether an input cannot yet be added to a request that has so many bytes.
func (e *exchange) mustWait(in *input, bytes int) bool {
	return bytes+in.size > safeRequestBytes && len(e.unanswered) > 0 || e.large != nil && in.isUnrepeatable()
}

// expect notes that an input is written, and settle that it is answered.
func (e *exchange) expect(in *input) {
	if e.unanswered[in.tag] = in; in.size > safeRequestBytes {
		e.large = in
	}
	world := e.traffic[in.world]
	if world.unanswered++; in.kind == restoreInput {
		world.lastRestore = in.tag
	}
	e.traffic[in.world] = world
}

func (e *exchange) settle(in *input) {
	if delete(e.unanswered, in.tag); in == e.large {
		e.large = nil
	}
	if len(e.queue) > 0 {
		e.writable.broadcast()
	}
	world := e.traffic[in.world]
	if world.unanswered--; world.unanswered == 0 {
		delete(e.traffic, in.world)
	} else {
		e.traffic[in.world] = world
	}
}

// stillWanted fails an input that must not be written now.
func (e *exchange) stillWanted(in *input, now time.Time) bool {
	switch {
	case in.ctx.Err() != nil:
		e.session.finish(in, nil, asError(in.ctx.Err()))
	case in.subscription != nil && in.subscription.err != nil && in.kind != unsubscribeInput:
		e.session.finish(in, nil, in.subscription.err)
	case in.kind == applyInput && in.writes > 0 && now.Sub(in.firstWritten) > resendWindow:
		e.session.finish(in, nil, uncertain(errorf(codes.Unavailable, "it is too old to send again")))
	}
	return !in.finished()
}

func (e *exchange) read(ctx context.Context, stream pb.WorldService_ExchangeClient) error {
	decoder := outputDecoder{shapes: sharedShapes{}}
	for {
		if err := e.waitForRoom(ctx); err != nil {
			return err
		}
		response, err := stream.Recv()
		if err != nil {
			return err
		}
		outputs, err := decoder.decode(response)
		if err != nil {
			return err
		}
		e.deliver(outputs)
	}
}

// waitForRoom holds back the stream of a lone mirror that is behind, so that the daemon merges what
// follows.
func (e *exchange) waitForRoom(ctx context.Context) error {
	s := e.session
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for s.settings.standalone && s.arrivals.Len() >= standaloneReadAhead && len(e.unanswered) == 0 {
		if err := e.readable.wait(ctx, &s.mutex); err != nil {
			return err
		}
	}
	return nil
}

func (e *exchange) deliver(outputs []*pb.Output) {
	now := time.Now()
	e.session.mutex.Lock()
	defer e.session.mutex.Unlock()
	for _, output := range outputs {
		if frame := output.GetFrame(); frame != nil && e.subscriptions[frame.Subscription] != nil {
			e.subscriptions[frame.Subscription].receive(frame, now)
		} else if reply := output.GetReply(); reply != nil && e.unanswered[reply.Tag] != nil {
			e.answer(e.unanswered[reply.Tag], reply)
		}
	}
	e.answered = true
}

func (e *exchange) answer(in *input, reply *pb.Reply) {
	// A daemon that is stopping has not judged it, so it is unanswered when the call ends.
	if codes.Code(reply.Code) == codes.Unavailable {
		return
	}
	e.settle(in)
	var failure *Error
	if reply.Code != 0 {
		failure = newError(codes.Code(reply.Code), reply.Message, reply.Error)
	}
	e.session.finish(in, reply, failure)
	if in.subscription != nil {
		in.subscription.answered(in, failure == nil)
	}
}

// outputDecoder joins the parts of one call's frames, and resolves their shared shapes.
type outputDecoder struct {
	parts  []byte
	shapes sharedShapes
}

func (d *outputDecoder) decode(response *pb.ExchangeResponse) ([]*pb.Output, error) {
	outputs := response.Outputs
	if d.parts = append(d.parts, response.FramePart.GetData()...); response.FramePart.GetLast() {
		frame := new(pb.Frame)
		if err := unmarshal(d.parts, frame); err != nil {
			return nil, err
		}
		outputs, d.parts = append(outputs, &pb.Output{Kind: &pb.Output_Frame{Frame: frame}}), nil
	}
	for _, output := range outputs {
		if frame := output.GetFrame(); frame != nil {
			if err := d.shapes.resolve(frame); err != nil {
				return nil, err
			}
		}
	}
	return outputs, nil
}
