package physd

import (
	"context"
	"crypto/tls"
	"net"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
)

// In bytes, on Linux.
const longestSocketPath = 107

// parseAddress returns what gRPC needs to reach HOST:PORT or unix:PATH.
func parseAddress(address string, config *tls.Config) (target string, options []grpc.DialOption, err error) {
	if strings.HasPrefix(address, "unix:") {
		return parseSocketAddress(address, config)
	}
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return "", nil, errorf(codes.InvalidArgument, "server: must be HOST:PORT or unix:PATH, but is %q", address)
	}
	options = []grpc.DialOption{grpc.WithInsecure()}
	if config != nil {
		options = []grpc.DialOption{grpc.WithTransportCredentials(credentials.NewTLS(config))}
	}
	if isLoopback(host) {
		options = append(options, grpc.WithNoProxy())
	}
	return "passthrough:///" + address, options, nil
}

func parseSocketAddress(address string, config *tls.Config) (string, []grpc.DialOption, error) {
	path := strings.TrimPrefix(address, "unix:")
	if strings.HasPrefix(path, "///") {
		path = path[2:]
	}
	switch {
	case path == "" || strings.HasPrefix(path, "//"):
		return "", nil, errorf(codes.InvalidArgument, "server: a socket's address must be unix:PATH")
	case len(path) > longestSocketPath:
		return "", nil, errorf(codes.InvalidArgument,
			"server: a socket's path may have at most %d bytes, but has %d", longestSocketPath, len(path))
	case config != nil:
		return "", nil, errorf(codes.InvalidArgument, "server: a Unix socket has no TLS")
	}
	// gRPC would read the path as a URI, in which % ? and # are special.
	dial := func(ctx context.Context, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", path)
	}
	return "passthrough:///localhost", []grpc.DialOption{grpc.WithInsecure(), grpc.WithContextDialer(dial)}, nil
}

// isLoopback tells whether a host is this machine, which an HTTP proxy could not reach.
func isLoopback(host string) bool {
	if ip := net.ParseIP(host); ip != nil {
		return ip.IsLoopback() || ip.IsUnspecified()
	}
	// RFC 6761 keeps all of .localhost for loopback.
	return host == "" || strings.HasSuffix("."+strings.TrimSuffix(strings.ToLower(host), "."), ".localhost")
}
