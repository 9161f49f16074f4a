package physd_test

import (
	"context"
	"fmt"
	"io"
	"math"
	"net"
	"runtime"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"physd"
	pb "physd/v1"
)

func TestGoroutinesShareASession(t *testing.T) {
	b := newBench(t)
	session := b.client.Session()
	var group sync.WaitGroup
	for room := 0; room < 8; room++ {
		world := b.create(fmt.Sprint("w", room), mover(1))
		group.Add(1)
		go func() {
			defer group.Done()
			view := b.watch(session, world)
			defer view.Close()
			for tick := uint64(1); tick <= 50; tick++ {
				session.Together(func() {
					session.Apply(b.ctx, world, wake(1))
					session.Step(b.ctx, world, 1)
				})
				for view.Tick < tick {
					physd.Must(view.Next(b.ctx))
				}
				if x := view.Bodies[1].Position.X; math.Round(x) != float64(tick) {
					t.Errorf("x is %v at tick %d", x, tick)
				}
			}
		}()
	}
	group.Wait()
}

func TestOneLoopTakesTheFramesOfAll(t *testing.T) {
	b := newBench(t)
	session := b.client.Session()
	worlds := []*physd.World{b.create("a", mover(1)), b.create("b", mover(1))}
	views := []*physd.Subscription{b.watch(session, worlds[0]), b.watch(session, worlds[1])}
	session.Step(b.ctx, worlds[0], 2)
	session.Step(b.ctx, worlds[1], 3)
	for views[0].Tick < 2 || views[1].Tick < 3 {
		view, frame, err := session.Next(b.ctx)
		equal(t, "the error", err, nil)
		equal(t, "the world", frame.World, view.World())
		equal(t, "the mirror's tick", view.Tick, frame.Tick)
	}
	session.Close()
	_, _, err := session.Next(b.ctx)
	equal(t, "the error after Close", err, io.EOF)
	failure(t, errorOf(session.Step(b.ctx, worlds[0], 1).Wait(b.ctx)), codes.Canceled)
}

func TestPollAndFrames(t *testing.T) {
	b := newBench(t)
	world := b.create("w", mover(1))
	mirror := physd.Must(world.Mirror(b.ctx, nil))
	equal(t, "the count of bodies before any Next", len(mirror.Bodies), 1)
	equal(t, "the first frame", physd.Must(mirror.Poll())[0].Whole, pb.WholeReason_WHOLE_REASON_FIRST)
	equal(t, "the count of further frames", len(physd.Must(mirror.Poll())), 0)
	physd.Must(world.Step(b.ctx, 1))
	equal(t, "the error", world.Delete(b.ctx), nil)
	mirror.Frames(b.ctx)(func(_ *pb.Frame, err error) bool { return err == nil })
	equal(t, "the tick", mirror.Tick, 1)
	equal(t, "Deleted", mirror.Deleted, true)
	equal(t, "the error at the end", errorOf(mirror.Poll()), io.EOF)
	failure(t, errorOf(mirror.SaveCursor()), codes.FailedPrecondition)
}

func TestOnlyFailuresThatNobodyAskedForAreReported(t *testing.T) {
	b := newBench(t)
	world, reports := b.create("w"), make(chan error, 10)
	session := b.client.Session(physd.OnError(func(err error) { reports <- err }))
	session.Together(func() {
		asked := session.Apply(b.ctx, world, wake(1))
		asked.Done()
		session.Apply(b.ctx, world, wake(1)).Cancel()
		session.Step(b.ctx, world, -1)
	})
	failure(t, <-reports, codes.InvalidArgument)
	session.Step(b.ctx, b.client.World("none"), 1)
	equal(t, "the error of Flush", session.Flush(b.ctx), nil)
	session.Close()
	equal(t, "the reason", failure(t, <-reports, codes.NotFound).Reason, "WORLD_NOT_FOUND")
	equal(t, "the count of other reports", len(reports), 0)
}

func TestAnInputIsFixedAsItIsMade(t *testing.T) {
	b := newBench(t)
	world, session, body := b.create("w"), b.client.Session(), mover(1)
	var broken *physd.Future[*pb.ApplyCommandsResponse]
	session.Together(func() {
		session.Apply(b.ctx, world, add(body))
		body.Id = 2
		broken = session.Apply(b.ctx, world, add(&pb.Body{Name: proto.String("\xff")}))
		session.Apply(b.ctx, world, add(body))
	})
	failure(t, errorOf(broken.Wait(b.ctx)), codes.InvalidArgument)
	equal(t, "the error of Flush", session.Flush(b.ctx), nil)
	equal(t, "the count of bodies", len(physd.Must(world.Bodies(b.ctx))), 2)
	failure(t, errorOf(session.TakeOver(b.ctx, []byte("nonsense")).Wait(b.ctx)), codes.InvalidArgument)
}

// counter notes the size of each request on its stream, which a daemon would not tell.
type counter struct {
	pb.UnimplementedWorldServiceServer
	sizes chan int
}

func (c *counter) Exchange(stream pb.WorldService_ExchangeServer) error {
	for {
		request, err := stream.Recv()
		if err != nil {
			return err
		}
		if request.Inputs[0].Kind != nil {
			c.sizes <- len(request.Inputs)
		} else if err := stream.Send(&pb.ExchangeResponse{}); err != nil {
			return err
		}
	}
}

func TestInputsMadeTogetherShareARequest(t *testing.T) {
	listener, server, service := physd.Must(net.Listen("tcp", "127.0.0.1:0")), grpc.NewServer(), &counter{sizes: make(chan int, 9)}
	pb.RegisterWorldServiceServer(server, service)
	go server.Serve(listener)
	defer server.Stop()
	client := physd.Must(physd.Connect(listener.Addr().String()))
	defer client.Close()
	session := client.Session()
	for _, count := range []int{1, 5} {
		session.Together(func() {
			for i := 0; i < count; i++ {
				session.Step(context.Background(), client.World("w"), 1)
				time.Sleep(time.Millisecond)
			}
		})
		equal(t, "the size of the request", <-service.sizes, count)
	}
}

func TestFramesThatAreNotTakenAreBounded(t *testing.T) {
	b := newBench(t)
	world := b.create("w", mover(1))
	view := b.watch(b.client.Session(physd.MaxWaitingFrames(3)), world)
	for i := 0; i < 200; i++ {
		physd.Must(world.Step(b.ctx, 1))
	}
	if count := len(physd.Must(view.Poll())); count > 3 {
		t.Fatalf("%d frames were waiting", count)
	}
	for view.Tick < 200 {
		physd.Must(view.Next(b.ctx))
	}
}

func TestASessionCanGiveUp(t *testing.T) {
	b := newBench(t)
	world, session := b.create("w"), b.client.Session(physd.ReconnectFor(100*time.Millisecond))
	view := b.watch(session, world)
	physd.Must(view.Next(b.ctx))
	b.stop()
	failure(t, errorOf(view.Next(b.ctx)), codes.Unavailable)
	failure(t, errorOf(session.Step(b.ctx, world, 1).Wait(b.ctx)), codes.Unavailable)
	failure(t, errorOf(world.Mirror(b.ctx, nil)), codes.Unavailable)
}

func TestACancelledWatchLeavesNoSubscriber(t *testing.T) {
	b := newBench(t)
	world, session := b.create("w"), b.client.Session()
	for i := 0; i < 100; i++ {
		watch := session.Watch(b.ctx, world, nil)
		time.Sleep(time.Duration(i) * 5 * time.Microsecond)
		watch.Cancel()
		if view, err := watch.Wait(b.ctx); err == nil {
			view.Close()
		}
	}
	physd.Must(session.Step(b.ctx, world, 1).Wait(b.ctx))
	b.eventually("it has no subscriber", func() bool { return physd.Must(world.Status(b.ctx, nil)).SubscriberCount == 0 })
}

func TestClosingTheClientLeavesNoGoroutine(t *testing.T) {
	b := newBench(t)
	before := runtime.NumGoroutine()
	world, session := b.create("w", mover(1)), b.client.Session()
	mirror := physd.Must(world.Mirror(b.ctx, nil))
	b.watch(session, world)
	physd.Must(world.Export(b.ctx, ""))
	session.Step(b.ctx, world, 1_000_000)
	b.client.Close()
	b.eventually("the goroutines have ended", func() bool { return runtime.NumGoroutine() <= before })
	physd.Must(mirror.Next(b.ctx))
	equal(t, "the mirror's error", errorOf(mirror.Next(b.ctx)), io.EOF)
	failure(t, world.Delete(b.ctx), codes.Canceled)
}

func TestPairsFollowAChangeOfTheEventFilter(t *testing.T) {
	b := newBench(t)
	crate := physd.DynamicBody(physd.Box(0.5, 0.5, 0.5), physd.Vector(0, 0.5, 0))
	world, session := b.create("w", physd.StaticBody(physd.Plane(), nil), crate), b.client.Session()
	view, open := b.watch(session, world), 0
	for _, events := range []*pb.EventFilter{nil, {}, nil} {
		physd.Must(view.Update(b.ctx, &pb.WatchWorldsRequest{Events: events}).Wait(b.ctx))
		for tick := physd.Must(session.Step(b.ctx, world, 2).Wait(b.ctx)).Tick; view.Tick < tick; {
			for _, event := range physd.Must(view.Next(b.ctx)).Events {
				if event.GetCollisionStarted() != nil {
					open++
				} else if event.GetCollisionEnded() != nil {
					open--
				}
			}
		}
		equal(t, "the count of starts less that of ends", open, len(view.Contacts()))
		equal(t, "their touching", open == 1, events == nil)
	}
}
