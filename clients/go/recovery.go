package physd

import (
	"context"
	"fmt"
	"sort"
	"time"

	"google.golang.org/grpc/codes"
)

// This file decides what becomes of a stream's inputs and subscriptions when its call ends.

// A proxy may lose the daemon's refusal, so a large input is given up after this many breaks.
const maxBreaks = 3

// recover reports whether to make another call. It needs the session's mutex.
func (e *exchange) recover(cause *Error, brokenFor time.Duration) bool {
	s := e.session
	e.connected, e.answered = false, false
	switch {
	case s.err != nil:
	case isClosed(s.connection.closed):
		s.end(errorf(codes.Canceled, "the client is closed"))
	case hasCode(cause, codes.Unauthenticated, codes.PermissionDenied, codes.InvalidArgument):
		s.end(cause)
	case hasCode(cause, codes.NotFound, codes.Unimplemented, codes.DataLoss):
		// Trying again would not help, but the other shards may be well.
		delete(s.streams, e.shard)
		e.fail(cause)
	case s.settings.standalone && !e.anyStarted():
		s.end(cause)
	case brokenFor >= s.settings.reconnectFor:
		s.end(errorf(codes.Unavailable, "gave up reconnecting, so unanswered inputs may or may not have been done: %s",
			cause.Message))
	default:
		e.judgeLarge(cause)
		e.requeue(cause)
		return true
	}
	return false
}

func (e *exchange) anyStarted() bool {
	for _, subscription := range e.subscriptions {
		if subscription.started {
			return true
		}
	}
	return false
}

// takeAll removes the unanswered and queued inputs, and returns them in the order they were made.
func (e *exchange) takeAll() []*input {
	inputs := e.queue
	for _, in := range e.unanswered {
		inputs = append(inputs, in)
	}
	sort.Slice(inputs, func(a, b int) bool { return inputs[a].tag < inputs[b].tag })
	e.queue, e.unanswered, e.traffic = nil, map[uint64]*input{}, map[string]traffic{}
	return inputs
}

func (e *exchange) fail(cause *Error) {
	e.connected = false
	for _, in := range e.takeAll() {
		e.session.finish(in, nil, cause)
	}
	for _, subscription := range e.subscriptions {
		subscription.fail(cause)
	}
}

// judgeLarge fails an unanswered large input if it would end the next call too.
func (e *exchange) judgeLarge(cause *Error) {
	large, limit := e.large, 0
	if e.large = nil; large == nil {
		return
	}
	if _, err := fmt.Sscanf(cause.Message, "a request may take at most %d bytes", &limit); err == nil && large.size > limit {
		e.session.finish(large, nil, cause)
	} else if large.breaks++; large.breaks == maxBreaks {
		e.session.finish(large, nil, errorf(codes.ResourceExhausted, "the stream ended each time that this was sent, "+
			"so its %d bytes may be past the daemon's --max-request-mib; it may or may not have been done: %s",
			large.size, cause.Message))
	}
}

// requeue keeps the inputs that can safely go on the next call, and fails the others.
func (e *exchange) requeue(cause *Error) {
	worlds := e.traffic
	inputs, now := e.takeAll(), time.Now()
	// In these worlds something unrepeatable was lost, so what followed it would be out of order.
	inDoubt := map[string]bool{}
	for _, in := range inputs {
		if in.writes > 0 && in.isUnrepeatable() {
			inDoubt[in.world] = true
		}
		forgotten := in.kind == applyInput && in.tag < worlds[in.world].lastRestore
		switch {
		case in.isInternal():
			e.session.finish(in, nil, nil)
		case in.writes > 0 && (inDoubt[in.world] || forgotten):
			e.session.finish(in, nil, uncertain(cause))
		case e.stillWanted(in, now):
			e.queue = append(e.queue, in)
		}
	}
}

// rewatch puts at the head of a new call the inputs that resume its subscriptions.
func (e *exchange) rewatch() {
	e.session.mutex.Lock()
	defer e.session.mutex.Unlock()
	var inputs []*input
	for _, subscription := range e.subscriptions {
		// One that has not started still has its own first input in the queue.
		if subscription.started && subscription.flow.reconnect() {
			in := subscription.watchInput(context.Background(), rewatchInput)
			e.session.register(in)
			inputs = append(inputs, in)
		}
	}
	sort.Slice(inputs, func(a, b int) bool { return inputs[a].subscription.id < inputs[b].subscription.id })
	e.queue, e.connected = append(inputs, e.queue...), true
}
