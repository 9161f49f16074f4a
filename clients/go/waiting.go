package physd

import (
	"context"
	"math/rand"
	"sync"
	"time"
)

// signal is a condition variable whose wait a context can end. Its user's mutex guards it.
type signal struct {
	channel chan struct{}
}

// wait unlocks the mutex until the next broadcast, or until ctx ends.
func (s *signal) wait(ctx context.Context, mutex *sync.Mutex) error {
	if s.channel == nil {
		s.channel = make(chan struct{})
	}
	channel := s.channel
	mutex.Unlock()
	defer mutex.Lock()
	select {
	case <-channel:
		return nil
	case <-ctx.Done():
		return asError(ctx.Err())
	}
}

func (s *signal) broadcast() {
	if s.channel != nil {
		close(s.channel)
		s.channel = nil
	}
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}

const (
	firstRetryDelay   = 50 * time.Millisecond
	longestRetryDelay = 500 * time.Millisecond
)

// backoff spaces attempts: the first retry comes at once, and the delays then double.
type backoff struct {
	delay time.Duration
}

func (b *backoff) wait(ctx context.Context) error {
	// The jitter keeps the clients of a restarted daemon from coming back together.
	timer := time.NewTimer(b.delay/2 + time.Duration(rand.Int63n(int64(b.delay/2)+1)))
	defer timer.Stop()
	if b.delay *= 2; b.delay == 0 {
		b.delay = firstRetryDelay
	} else if b.delay > longestRetryDelay {
		b.delay = longestRetryDelay
	}
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return asError(ctx.Err())
	}
}
