package physd

import (
	"math"
	"sort"
)

// sample is a pose that a frame gave.
type sample struct {
	Pose
	// The body left the pose before at the tick start, and reached this one at the tick end. They
	// are equal for a jump.
	start, end float64
}

// poseHistory holds one body's recent poses, oldest first.
type poseHistory []sample

// add may drop the poses that no tick from oldestTick on needs.
func (h *poseHistory) add(next sample, oldestTick float64) {
	samples := *h
	count := len(samples)
	// Edits to a paused world all have one tick. Only the pose before them and the last can be seen.
	if count >= 2 && samples[count-2].end == next.end {
		samples[count-1] = next
		return
	}
	// Making room only when a quarter can go keeps the cost of moving the rest constant per pose.
	if count == cap(samples) {
		if stale := samples.firstAfter(oldestTick) - 1; stale > 0 && 4*stale >= count {
			samples = samples[:copy(samples, samples[stale:])]
		}
	}
	*h = append(samples, next)
}

func (h poseHistory) firstAfter(tick float64) int {
	return sort.Search(len(h), func(index int) bool { return h[index].end > tick })
}

func (h poseHistory) latest() *sample { return &h[len(h)-1] }

// at never extrapolates: a tick outside the history gives the nearest pose.
func (h poseHistory) at(tick float64) Pose {
	if !(tick < h.latest().end) {
		return h.latest().Pose
	}
	index := h.firstAfter(tick)
	if index == 0 {
		return h[0].Pose
	}
	before, after := &h[index-1], &h[index]
	if tick <= after.start {
		return before.Pose
	}
	return interpolate(before.Pose, after.Pose, (tick-after.start)/(after.end-after.start))
}

func interpolate(from, to Pose, share float64) (pose Pose) {
	for axis := range pose.Position {
		pose.Position[axis] = from.Position[axis] + share*(to.Position[axis]-from.Position[axis])
	}
	pose.Rotation = slerp(from.Rotation, to.Rotation, share)
	return pose
}

// slerp turns evenly, the shorter way (Shoemake 1985). Normalising replaces the division by the sine.
func slerp(from, to [4]float64, share float64) (mixed [4]float64) {
	cosine := dot(from, to)
	fromWeight, toWeight := 1-share, share
	if angle := math.Acos(math.Min(1, math.Abs(cosine))); angle > 0 {
		fromWeight, toWeight = math.Sin(fromWeight*angle), math.Sin(toWeight*angle)
	}
	for part := range mixed {
		mixed[part] = fromWeight*from[part] + math.Copysign(toWeight, cosine)*to[part]
	}
	length := math.Sqrt(dot(mixed, mixed))
	for part := range mixed {
		mixed[part] /= length
	}
	return mixed
}

func dot(a, b [4]float64) float64 { return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] + a[3]*b[3] }
