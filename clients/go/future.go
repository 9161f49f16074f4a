package physd

import (
	"context"

	"google.golang.org/grpc/codes"

	pb "physd/v1"
)

// Future is the result to come of a session's input. It need not be looked at: a failure that
// nobody has asked for within a second goes to the session's error handler.
type Future[T any] struct {
	session *Session
	input   *input
	value   func(*pb.Reply) T
}

// Done returns a channel that is closed once there is a result, for use in a select.
func (f *Future[T]) Done() <-chan struct{} {
	f.input.seen.Store(true)
	return f.input.done
}

// Wait returns the result. If ctx ends first, the input goes on and can be waited for again.
func (f *Future[T]) Wait(ctx context.Context) (T, error) {
	var none T
	f.input.waiters.Add(1)
	defer f.input.waiters.Add(-1)
	select {
	case <-f.input.done:
	case <-ctx.Done():
		if !isClosed(f.input.done) {
			return none, asError(ctx.Err())
		}
	}
	f.input.seen.Store(true)
	if f.input.err != nil {
		return none, f.input.err
	}
	return f.value(f.input.reply), nil
}

// Cancel fails the input with CANCELLED, unless it has its result. An input that has not been
// written yet is never sent. One that has may still be done.
func (f *Future[T]) Cancel() {
	f.session.abandon(f.input, errorf(codes.Canceled, "the input was cancelled"))
}
