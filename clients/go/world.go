package physd

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/protobuf/proto"

	pb "physd/v1"
)

// World is a handle on a world in the daemon. It is safe for concurrent use.
//
// A handle that created, forked or claimed its world as an owner keeps the fence, and sends it with
// each write. It never takes up another owner's fence.
//
// Where a method takes a request message, that may be nil, and the handle fills in the world's name
// and, unless the message has its own, the epoch and the fence.
type World struct {
	// From CreateWorld: the ids of the scene's bodies and joints, in their order, and what was
	// approximated.
	BodyIDs, JointIDs []uint64
	Warnings          []string

	client *Client
	name   string
	epoch  uint64
	// fence is shared with the handles that IfEpoch derives.
	fence *atomic.Uint64
}

func newWorld(client *Client, name string, fence uint64) *World {
	world := &World{client: client, name: name, fence: new(atomic.Uint64)}
	world.fence.Store(fence)
	return world
}

// Name returns the world's name, which in a fleet starts with its shard.
func (w *World) Name() string { return w.name }

// Fence returns what the handle sends with its writes, or 0 if it has never owned the world.
func (w *World) Fence() uint64 { return w.fence.Load() }

// IfEpoch returns a handle with the same fence, whose writes are ABORTED if the world has another
// epoch. An epoch of 0 guards nothing.
func (w *World) IfEpoch(epoch uint64) *World {
	guarded := *w
	guarded.epoch = epoch
	return &guarded
}

func (w *World) stub() pb.WorldServiceClient { return w.client.Stub(w.name) }

// guard fills in the epoch and the fence of a request that has none.
func (w *World) guard(epoch, fence *uint64) {
	if *epoch == 0 {
		*epoch = w.epoch
	}
	if *fence == 0 {
		*fence = w.Fence()
	}
}

// batch returns a copy of request that is ready to send.
func (w *World) batch(request *pb.ApplyCommandsRequest, ids *requestIDs) *pb.ApplyCommandsRequest {
	request = shallowCopy(request)
	request.World = w.name
	w.guard(&request.Epoch, &request.Fence)
	if request.RequestId == "" {
		request.RequestId = ids.next()
	}
	return request
}

// Apply applies all the commands between two steps, or none. See ApplyBatch.
func (w *World) Apply(ctx context.Context, commands ...*pb.Command) (*pb.ApplyCommandsResponse, error) {
	return w.ApplyBatch(ctx, &pb.ApplyCommandsRequest{Commands: commands})
}

// ApplyBatch is Apply with options. The batch gets a request id, so if the connection breaks once
// it has been sent, it is safely sent again for up to 25 seconds. With no daemon it fails at once.
func (w *World) ApplyBatch(ctx context.Context, request *pb.ApplyCommandsRequest) (*pb.ApplyCommandsResponse, error) {
	request = w.batch(request, w.client.requestIDs)
	start := time.Now()
	var reached peer.Peer
	response, err := w.stub().ApplyCommands(ctx, request, grpc.Peer(&reached))
	if reached.Addr == nil || refusedByProxy(err) {
		return response, err
	}
	var delays backoff
	for hasCode(err, codes.Unavailable) {
		if !w.canResend(ctx, start, &delays) {
			if ctx.Err() != nil {
				return nil, asError(ctx.Err())
			}
			return nil, uncertain(err)
		}
		response, err = w.stub().ApplyCommands(ctx, request)
	}
	return response, err
}

// refusedByProxy tells whether a fleet's proxy had no daemon to pass the call to. The words are
// those of deploy/chart/proxy/haproxy.cfg.
func refusedByProxy(err error) bool {
	return hasCode(err, codes.Unavailable) && strings.HasSuffix(asError(err).Message, "the proxy cannot reach the daemon")
}

// canResend waits for the daemon with a call that changes nothing. A batch that itself waited for a
// connection might arrive after the daemon has forgotten its id.
func (w *World) canResend(ctx context.Context, firstSent time.Time, delays *backoff) bool {
	window, cancel := context.WithDeadline(ctx, firstSent.Add(resendWindow))
	defer cancel()
	for delays.wait(window) == nil {
		_, err := w.stub().GetDaemon(window, &pb.GetDaemonRequest{})
		if !hasCode(err, codes.Unavailable, codes.DeadlineExceeded) {
			return window.Err() == nil
		}
	}
	return false
}

// uncertain is the failure of a write whose answer was lost.
func uncertain(cause error) *Error {
	return errorf(codes.Unavailable, "the connection broke, and this may or may not have been done: %s",
		asError(cause).Message)
}

// Query answers all the queries from one state. Each result has its own status: see QueryError.
func (w *World) Query(ctx context.Context, queries ...*pb.Query) (*pb.QueryWorldResponse, error) {
	return w.stub().QueryWorld(ctx, &pb.QueryWorldRequest{World: w.name, Queries: queries})
}

// Step steps a paused world, and returns what changed with all the events. See StepWith.
func (w *World) Step(ctx context.Context, ticks int32) (*pb.StepWorldResponse, error) {
	return w.StepWith(ctx, &pb.StepWorldRequest{Ticks: &ticks})
}

// StepWith is Step with options. By default the result may take 2 GiB. If it is too large the call
// fails with RESOURCE_EXHAUSTED, but the steps have been taken.
func (w *World) StepWith(ctx context.Context, request *pb.StepWorldRequest) (*pb.StepWorldResponse, error) {
	request = shallowCopy(request)
	request.Name = w.name
	w.guard(&request.Epoch, &request.Fence)
	if request.MaxResponseBytes == nil {
		request.MaxResponseBytes = proto.Uint32(maxResponseBytes)
	}
	response, err := w.stub().StepWorld(ctx, request)
	if response.GetTooLarge() {
		return nil, errorf(codes.ResourceExhausted, "the steps were taken, up to tick %d, but their result is too "+
			"large to return; take fewer at a time, or watch the world", response.World.GetTick())
	}
	return response, err
}

// Pause stops the world's clock.
func (w *World) Pause(ctx context.Context) (*pb.World, error) {
	response, err := w.stub().PauseWorld(ctx, &pb.PauseWorldRequest{Name: w.name, Epoch: w.epoch, Fence: w.Fence()})
	return response.GetWorld(), err
}

// Resume lets the world run in real time.
func (w *World) Resume(ctx context.Context) (*pb.World, error) {
	response, err := w.stub().ResumeWorld(ctx, &pb.ResumeWorldRequest{Name: w.name, Epoch: w.epoch, Fence: w.Fence()})
	return response.GetWorld(), err
}

// Status returns the world's tick, settings, counts and profile, and what else request asks for.
func (w *World) Status(ctx context.Context, request *pb.GetWorldRequest) (*pb.World, error) {
	request = shallowCopy(request)
	request.Name = w.name
	response, err := w.stub().GetWorld(ctx, request)
	return response.GetWorld(), err
}

// Body returns a body as it is now, with its colliders.
func (w *World) Body(ctx context.Context, id uint64) (*pb.Body, error) {
	response, err := w.stub().GetBody(ctx, &pb.GetBodyRequest{World: w.name, Id: id})
	return response.GetBody(), err
}

// Bodies returns every body in order of id. A running world moves while they are fetched.
func (w *World) Bodies(ctx context.Context) ([]*pb.Body, error) {
	return allPages(func(token string) ([]*pb.Body, string, error) {
		page, err := w.stub().ListBodies(ctx, &pb.ListBodiesRequest{World: w.name, PageToken: token})
		return page.GetBodies(), page.GetNextPageToken(), err
	})
}

// Joint returns a joint with its load.
func (w *World) Joint(ctx context.Context, id uint64) (*pb.Joint, error) {
	response, err := w.stub().GetJoint(ctx, &pb.GetJointRequest{World: w.name, Id: id})
	return response.GetJoint(), err
}

// Joints returns every joint in order of id.
func (w *World) Joints(ctx context.Context) ([]*pb.Joint, error) {
	return allPages(func(token string) ([]*pb.Joint, string, error) {
		page, err := w.stub().ListJoints(ctx, &pb.ListJointsRequest{World: w.name, PageToken: token})
		return page.GetJoints(), page.GetNextPageToken(), err
	})
}

// RenewLease starts the world's lease anew, as every write does.
func (w *World) RenewLease(ctx context.Context) error {
	_, err := w.stub().RenewLease(ctx, &pb.RenewLeaseRequest{World: w.name, Epoch: w.epoch, Fence: w.Fence()})
	return err
}

// Claim gives the world a new owner, or none for "", and keeps the new fence. The writes of any
// owner before then fail with the reason FENCED.
func (w *World) Claim(ctx context.Context, owner string) (*pb.World, error) {
	response, err := w.stub().ClaimWorld(ctx, &pb.ClaimWorldRequest{World: w.name, Epoch: w.epoch, Owner: owner})
	if err == nil {
		w.fence.Store(response.World.GetFence())
	}
	return response.GetWorld(), err
}

// Label sets these labels, and leaves the others. An empty value takes its label off.
func (w *World) Label(ctx context.Context, labels map[string]string) (*pb.World, error) {
	request := &pb.LabelWorldRequest{World: w.name, Epoch: w.epoch, Fence: w.Fence(), Labels: labels}
	response, err := w.stub().LabelWorld(ctx, request)
	return response.GetWorld(), err
}

// Delete deletes the world, which ends its subscriptions.
func (w *World) Delete(ctx context.Context) error {
	_, err := w.stub().DeleteWorld(ctx, &pb.DeleteWorldRequest{Name: w.name, Epoch: w.epoch, Fence: w.Fence()})
	return err
}
