package physd

import (
	"context"
	"math"
	"strconv"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"

	pb "physd/v1"
)

const (
	maxResponseBytes = math.MaxInt32
	maxRequestBytes  = 256 << 20
)

// connection is the way to a daemon or a fleet's proxy.
type connection struct {
	address string
	token   string
	target  string
	options []grpc.DialOption
	// closed is closed with the client.
	closed chan struct{}

	mutex   sync.Mutex
	current *grpc.ClientConn
	// calls counts those under way on each channel that is open.
	calls map[*grpc.ClientConn]int
}

func newConnection(address string, settings clientSettings) (*connection, error) {
	target, options, err := parseAddress(address, settings.tls)
	if err != nil {
		return nil, err
	}
	options = append(options,
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxResponseBytes)),
		// A silent connection is given up after 25 s. The daemon allows a ping every 5 s.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 15 * time.Second}))
	return &connection{
		address: address, token: settings.token, target: target, options: options,
		closed: make(chan struct{}), calls: map[*grpc.ClientConn]int{},
	}, nil
}

// acquire returns the channel for one call, which must release it.
func (c *connection) acquire() (*grpc.ClientConn, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if isClosed(c.closed) {
		return nil, errorf(codes.Canceled, "the client is closed")
	}
	// A channel that could not connect fails every call until its backoff has passed. A new one
	// finds a restarted daemon at once.
	if old := c.current; old == nil || old.GetState() == connectivity.TransientFailure {
		channel, err := grpc.Dial(c.target, c.options...)
		if err != nil {
			return nil, errorf(codes.InvalidArgument, "server: %v", err)
		}
		c.current = channel
		c.closeIfUnused(old)
	}
	c.calls[c.current]++
	return c.current, nil
}

func (c *connection) release(channel *grpc.ClientConn) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.calls[channel]--
	c.closeIfUnused(channel)
}

func (c *connection) closeIfUnused(channel *grpc.ClientConn) {
	if channel != nil && channel != c.current && c.calls[channel] == 0 {
		delete(c.calls, channel)
		channel.Close()
	}
}

func (c *connection) close() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if isClosed(c.closed) {
		return
	}
	close(c.closed)
	for channel := range c.calls {
		channel.Close()
	}
}

// failure converts an error of gRPC, and says which address could not be reached.
func (c *connection) failure(err error) *Error {
	failure := asError(err)
	if failure.Code == codes.Unavailable && error(failure) != err {
		failure.Message = c.address + ": " + failure.Message
	}
	return failure
}

func (c *connection) stub(to shard) pb.WorldServiceClient {
	return pb.NewWorldServiceClient(route{c, to})
}

// route is a grpc.ClientConnInterface whose calls carry the token and go to one shard.
type route struct {
	*connection
	shard shard
}

func (r route) withHeaders(ctx context.Context) context.Context {
	if r.token != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+r.token)
	}
	if r.shard != noShard {
		ctx = metadata.AppendToOutgoingContext(ctx, "physd-shard", strconv.FormatInt(int64(r.shard), 10))
	}
	return ctx
}

func (r route) Invoke(ctx context.Context, method string, request, response any, options ...grpc.CallOption) error {
	channel, err := r.acquire()
	if err != nil {
		return err
	}
	defer r.release(channel)
	if err := channel.Invoke(r.withHeaders(ctx), method, request, response, options...); err != nil {
		return r.failure(err)
	}
	return nil
}

func (r route) NewStream(
	ctx context.Context, description *grpc.StreamDesc, method string, options ...grpc.CallOption,
) (grpc.ClientStream, error) {
	channel, err := r.acquire()
	if err != nil {
		return nil, err
	}
	stream, err := channel.NewStream(r.withHeaders(ctx), description, method, options...)
	if err != nil {
		r.release(channel)
		return nil, r.failure(err)
	}
	ended := stream.Context().Done()
	go func() {
		<-ended
		r.release(channel)
	}()
	return stream, nil
}
