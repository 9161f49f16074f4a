package physd

import (
	"context"
	"crypto/tls"
	"strings"

	"google.golang.org/grpc/codes"

	pb "physd/v1"
)

// Client talks to a daemon, or to the proxy of a fleet. It is safe for concurrent use.
type Client struct {
	connection *connection
	requestIDs *requestIDs
}

// Option configures a Client.
type Option func(*clientSettings)

type clientSettings struct {
	token string
	tls   *tls.Config
}

// WithToken sends a token with each call. Without TLS it travels in the clear.
func WithToken(token string) Option {
	return func(settings *clientSettings) { settings.token = strings.TrimSpace(token) }
}

// WithTLS encrypts the connection. A nil config trusts the system's authorities.
func WithTLS(config *tls.Config) Option {
	if config == nil {
		config = new(tls.Config)
	}
	return func(settings *clientSettings) { settings.tls = config }
}

// Connect returns a client for HOST:PORT or unix:PATH. It checks only the address and the options,
// and reaches the daemon with the first call.
func Connect(address string, options ...Option) (*Client, error) {
	var settings clientSettings
	for _, option := range options {
		option(&settings)
	}
	if strings.IndexFunc(settings.token, func(r rune) bool { return r < ' ' || r > '~' }) >= 0 {
		return nil, errorf(codes.InvalidArgument, "token: must be printable ASCII")
	}
	connection, err := newConnection(address, settings)
	if err != nil {
		return nil, err
	}
	return &Client{connection: connection, requestIDs: newRequestIDs()}, nil
}

// Close ends the client's calls, sessions and mirrors. Worlds stay in the daemon.
func (c *Client) Close() { c.connection.close() }

// World returns a handle with no fence, and makes no call. In a fleet the name includes its shard.
func (c *Client) World(name string) *World { return newWorld(c, name, 0) }

// FindWorld is like World, but in a fleet it looks for a name with no shard on all of them.
func (c *Client) FindWorld(ctx context.Context, name string) (*World, error) {
	name, err := c.find(ctx, name)
	if err != nil {
		return nil, err
	}
	return c.World(name), nil
}

// CreateWorld builds a world. In a fleet, a name with no shard goes to the daemon with the most
// room. If the request names an owner, the handle keeps the fence.
func (c *Client) CreateWorld(ctx context.Context, request *pb.CreateWorldRequest) (*World, error) {
	response, err := c.place(ctx, shallowCopy(request))
	if err != nil {
		return nil, err
	}
	world := newWorld(c, response.World.GetName(), response.World.GetFence())
	world.BodyIDs, world.JointIDs, world.Warnings = response.BodyIds, response.JointIds, response.Warnings
	return world, nil
}

// Stub returns the generated client, for calls that have no method here, such as RecordWorld. Its
// calls carry the token, and go to the shard of the named world, or to any for an empty name.
func (c *Client) Stub(world string) pb.WorldServiceClient {
	return c.connection.stub(shardOf(world))
}
