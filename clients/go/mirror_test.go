package physd

import (
	"math"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	pb "physd/v1"
)

// crowd returns a mirror of some bodies, and a function that takes a frame in which each has moved
// to x = tick.
func crowd(t testing.TB, count int) (mirror *Mirror, advance func()) {
	mirror, options := newMirror(nil), new(pb.WatchWorldsRequest)
	whole := &pb.Frame{Whole: pb.WholeReason_WHOLE_REASON_FIRST, Settings: &pb.WorldSettings{TickRateHz: proto.Float64(60)}}
	frame := &pb.Frame{Poses: &pb.Poses{Positions: make([]float64, 3*count)}}
	for id := uint64(1); id <= uint64(count); id++ {
		whole.Bodies = append(whole.Bodies, &pb.Body{Id: id})
		frame.Poses.Ids, frame.Poses.Rotations = append(frame.Poses.Ids, id), append(frame.Poses.Rotations, 0, 0, 0, 1)
	}
	take := func(frame *pb.Frame) {
		if err := mirror.apply(frame, options, time.Now()); err != nil {
			t.Fatal(err)
		}
	}
	take(whole)
	return mirror, func() {
		frame.Tick++
		for index := 0; index < count; index++ {
			frame.Poses.Positions[3*index] = float64(frame.Tick)
		}
		take(frame)
	}
}

func TestMovingBodiesAllocateNothing(t *testing.T) {
	mirror, advance := crowd(t, 200)
	// The first run, which is not counted, fills the history.
	allocations := testing.AllocsPerRun(1, func() {
		for i := 0; i < 300; i++ {
			advance()
			mirror.Poses()
			mirror.PosesAt(float64(mirror.Tick) - 2.5)
		}
	})
	if allocations >= 200 {
		t.Fatalf("300 frames of 200 bodies made %v allocations", allocations)
	}
}

func TestTheHistoryAlwaysReachesBackOneSecond(t *testing.T) {
	mirror, advance := crowd(t, 1)
	for tick := 1.0; tick <= 500; tick++ {
		advance()
		for _, back := range []float64{-1, 0, 0.25, 59.5, 60, 100} {
			want := math.Max(0, tick-math.Min(60, math.Max(0, back)))
			if got := mirror.PosesAt(tick - back).Positions[0]; math.Abs(got-want) > 1e-9 {
				t.Fatalf("at tick %v, x was %v at %v ticks before, and should be %v", tick, got, back, want)
			}
		}
	}
}

func TestTheRenderClockFollowsTheQuickestFrame(t *testing.T) {
	var clock renderClock
	start := time.Now()
	for frame, lateness := range []time.Duration{30, 5, 20} {
		clock.add(1000+0.1*float64(frame), start.Add((time.Duration(100*frame)+lateness)*time.Millisecond))
	}
	if got := clock.secondsPastFrame(start.Add(255 * time.Millisecond)); math.Abs(got-0.05) > 1e-6 {
		t.Fatalf("the daemon is %v s past the frame, and should be 0.05", got)
	}
}

func TestRenderTickStaysBehindTheFrames(t *testing.T) {
	mirror, advance := crowd(t, 1)
	for i := 0; i < 100; i++ {
		advance()
	}
	if early, late := mirror.RenderTick(time.Hour), mirror.RenderTick(0); early != 0 || late != 100 {
		t.Fatalf("the ticks to draw are %v and %v, and should be 0 and 100", early, late)
	}
}

func BenchmarkTakingAFrameOf1000Bodies(b *testing.B) {
	mirror, advance := crowd(b, 1000)
	for i := 0; i < 300; i++ {
		advance()
	}
	b.ReportAllocs()
	b.ResetTimer()
	for i := 0; i < b.N; i++ {
		advance()
		mirror.Poses()
	}
}
