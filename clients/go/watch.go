package physd

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	pb "physd/v1"
)

// A lone mirror holds up nothing else, so its stream is not read past the first of these. Only
// reading for the replies to updates can take it to the second.
const standaloneReadAhead, standaloneWaitingFrames = 64, 4096

// Watch subscribes to a world. options may be nil, and the session fills in its world, its
// subscription and its cursors. ctx governs only the wait for the daemon's answer.
func (s *Session) Watch(ctx context.Context, world *World, options *pb.WatchWorldsRequest) *Future[*Subscription] {
	return s.subscribe(ctx, world.name, options, nil, nil)
}

// TakeOver goes on from where Subscription.SaveCursor left off, in any process and any language.
// The first frame is whole, and has the events since then.
func (s *Session) TakeOver(ctx context.Context, savedCursor []byte) *Future[*Subscription] {
	saved := new(pb.SavedCursor)
	if proto.Unmarshal(savedCursor, saved) != nil || len(saved.Watch.GetWorlds()) != 1 || len(saved.Watch.Cursors) > 1 {
		refused := newInput(ctx, controlInput, "", nil)
		refused.err = errorf(codes.InvalidArgument, "cursor: is not a saved cursor")
		return send[*Subscription](s, refused, nil)
	}
	var cursor *pb.Cursor
	if len(saved.Watch.Cursors) == 1 {
		cursor = saved.Watch.Cursors[0]
		cursor.HandedOver = true
	}
	return s.subscribe(ctx, saved.Watch.Worlds[0], saved.Watch, cursor, saved.Contacts)
}

func (s *Session) subscribe(
	ctx context.Context, world string, options *pb.WatchWorldsRequest, cursor *pb.Cursor, contacts []*pb.Contact,
) *Future[*Subscription] {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.lastSubscription++
	sub := &Subscription{
		Mirror: newMirror(contacts), session: s, id: s.lastSubscription, world: world, taken: cursor,
	}
	sub.flow = newFlow(sub.complete(options), cursor, s.settings.maxWaitingFrames)
	in := sub.watchInput(ctx, watchInput)
	if s.enqueue(in); !in.finished() {
		sub.stream = s.streamOf(world)
		sub.stream.subscriptions[sub.id] = sub
	}
	return &Future[*Subscription]{session: s, input: in, value: func(*pb.Reply) *Subscription { return sub }}
}

// Mirror watches the world on a stream of its own, which resumes as a session's does. It returns
// once the mirror holds the whole world, and Next then starts with that first frame. options may be
// nil, and ctx governs only this call. Close the subscription when done.
func (w *World) Mirror(ctx context.Context, options *pb.WatchWorldsRequest, resuming ...SessionOption) (*Subscription, error) {
	standalone := func(settings *sessionSettings) {
		settings.standalone, settings.maxWaitingFrames = true, standaloneWaitingFrames
	}
	session := w.client.Session(append([]SessionOption{standalone}, resuming...)...)
	answer := session.Watch(ctx, w, options)
	<-answer.Done()
	sub, err := answer.Wait(ctx)
	if err == nil {
		sub.first, err = sub.Next(ctx)
	}
	if err != nil {
		session.Close()
		return nil, asError(err)
	}
	return sub, nil
}
