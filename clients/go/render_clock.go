package physd

import (
	"math"
	"time"
)

// The clocks are compared over this many frames, of which the quickest to arrive counts.
const clockSamples = 120

// Times are measured from here, so that they are on the monotonic clock.
var clockOrigin = time.Now()

// renderClock estimates the daemon's time from when its frames arrive.
type renderClock struct {
	// offsets is a ring of arrival times less server times, in seconds.
	offsets    [clockSamples]float64
	count      int
	serverTime float64
}

func (c *renderClock) add(serverTime float64, arrived time.Time) {
	c.offsets[c.count%clockSamples] = arrived.Sub(clockOrigin).Seconds() - serverTime
	c.serverTime = serverTime
	c.count++
}

// secondsPastFrame returns how far the daemon's clock is past the latest frame at a local time.
func (c *renderClock) secondsPastFrame(at time.Time) float64 {
	least := c.offsets[0]
	for index := 1; index < c.count && index < clockSamples; index++ {
		least = math.Min(least, c.offsets[index])
	}
	return at.Sub(clockOrigin).Seconds() - least - c.serverTime
}
