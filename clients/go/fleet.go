package physd

import (
	"context"
	"fmt"
	"math"
	"sort"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc/codes"

	pb "physd/v1"
)

const (
	maxShards    = 1024
	probeTimeout = 5 * time.Second
	// Loads closer than this count as equal.
	loadStep = 0.05
)

// shard is a daemon's place in a fleet.
type shard int64

const noShard shard = -1

// shardOf returns 2 for "2/match", and noShard for "match".
func shardOf(name string) shard {
	prefix, _, found := strings.Cut(name, "/")
	if !found {
		return noShard
	}
	number, err := strconv.ParseUint(prefix, 10, 32)
	if err != nil {
		return noShard
	}
	return shard(number)
}

func shardOfDaemon(daemon *pb.Daemon) shard {
	if daemon == nil || daemon.Shard == nil {
		return noShard
	}
	return shard(*daemon.Shard)
}

func (s shard) fullName(name string) string {
	if s == noShard || shardOf(name) != noShard {
		return name
	}
	return fmt.Sprintf("%d/%s", s, name)
}

// fleet is the daemons as they were a moment ago. A lone daemon is a fleet of one.
type fleet struct {
	live        []*pb.Daemon
	unreachable []int
}

// isDown tells a shard that does not answer from a caller whose own time is up.
func isDown(ctx context.Context, err error) bool {
	return ctx.Err() == nil && hasCode(err, codes.Unavailable, codes.DeadlineExceeded)
}

func (c *Client) probe(ctx context.Context, to shard) (*pb.Daemon, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	response, err := c.connection.stub(to).GetDaemon(ctx, &pb.GetDaemonRequest{})
	return response.GetDaemon(), err
}

func (c *Client) discover(ctx context.Context) (fleet, error) {
	var found fleet
	for number := shard(0); number < maxShards; number++ {
		daemon, err := c.probe(ctx, number)
		if hasCode(err, codes.NotFound) {
			break
		}
		if isDown(ctx, err) {
			// With no shard named, any live daemon answers.
			if daemon, err = c.probe(ctx, noShard); shardOfDaemon(daemon) != noShard {
				found.unreachable = append(found.unreachable, int(number))
				continue
			}
		}
		if err != nil {
			return fleet{}, err
		}
		if shardOfDaemon(daemon) != number {
			return fleet{live: []*pb.Daemon{daemon}}, nil
		}
		found.live = append(found.live, daemon)
	}
	if len(found.live) == 0 {
		return fleet{}, errorf(codes.Unavailable, "%s: no shard answers", c.connection.address)
	}
	return found, nil
}

// search returns the full name of the world with a bare name, or "" if no live shard has one.
func (c *Client) search(ctx context.Context, daemons fleet, name string) (string, error) {
	for _, daemon := range daemons.live {
		fullName := shardOfDaemon(daemon).fullName(name)
		_, err := c.Stub(fullName).GetWorld(ctx, &pb.GetWorldRequest{Name: fullName})
		// A token may reach the names of only some shards.
		if !hasCode(err, codes.NotFound, codes.PermissionDenied) {
			return fullName, err
		}
	}
	return "", nil
}

func (c *Client) find(ctx context.Context, name string) (string, error) {
	if shardOf(name) != noShard {
		return name, nil
	}
	daemons, err := c.discover(ctx)
	if err != nil {
		return "", err
	}
	if len(daemons.live) == 1 && len(daemons.unreachable) == 0 {
		return shardOfDaemon(daemons.live[0]).fullName(name), nil
	}
	if found, err := c.search(ctx, daemons, name); found != "" {
		return found, err
	}
	if len(daemons.unreachable) > 0 {
		return "", errorf(codes.Unavailable, "no live shard has %q, and %v are down", name, daemons.unreachable)
	}
	message := fmt.Sprintf("no shard has a world named %q", name)
	return "", newError(codes.NotFound, message, &pb.ErrorInfo{Reason: "WORLD_NOT_FOUND"})
}

// place creates a world where its name says or, for a bare name, where there is most room.
func (c *Client) place(ctx context.Context, request *pb.CreateWorldRequest) (*pb.CreateWorldResponse, error) {
	names, err := c.candidateNames(ctx, request.Name)
	if err != nil {
		return nil, err
	}
	var refusals []string
	var refusal *Error
	for _, name := range names {
		request.Name = name
		response, err := c.Stub(name).CreateWorld(ctx, request)
		// After any other failure the world may exist, so it is not tried elsewhere.
		if len(names) == 1 || !hasCode(err, codes.ResourceExhausted) {
			return response, err
		}
		refusal = asError(err)
		refusals = append(refusals, name+": "+refusal.Message)
	}
	refusal.Message = strings.Join(refusals, "; ")
	return nil, refusal
}

// candidateNames returns the full names to try, the best first.
func (c *Client) candidateNames(ctx context.Context, name string) ([]string, error) {
	if shardOf(name) != noShard {
		return []string{name}, nil
	}
	daemons, err := c.discover(ctx)
	if err != nil {
		return nil, err
	}
	if len(daemons.live) > 1 {
		if found, err := c.search(ctx, daemons, name); err != nil {
			return nil, err
		} else if found != "" {
			return nil, errorf(codes.AlreadyExists, "name: there is already a world named %q", found)
		}
	}
	sort.SliceStable(daemons.live, func(a, b int) bool { return hasMoreRoom(daemons.live[a], daemons.live[b]) })
	var names []string
	for _, daemon := range daemons.live {
		names = append(names, shardOfDaemon(daemon).fullName(name))
	}
	return names, nil
}

// hasMoreRoom puts last the daemons that say they would refuse. If it comes to them, their answer
// has the reason.
func hasMoreRoom(a, b *pb.Daemon) bool {
	if (a.Refusal == "") != (b.Refusal == "") {
		return a.Refusal == ""
	}
	if loadA, loadB := math.Round(a.Load/loadStep), math.Round(b.Load/loadStep); loadA != loadB {
		return loadA < loadB
	}
	return a.WorldCount < b.WorldCount
}

// WorldList holds the worlds of every shard that answered, by shard and then by name.
type WorldList struct {
	Worlds            []*pb.World
	UnreachableShards []int
}

// ListWorlds lists the worlds that have all the labels, on all shards. An empty value fits any.
func (c *Client) ListWorlds(ctx context.Context, labels map[string]string) (*WorldList, error) {
	daemons, err := c.discover(ctx)
	if err != nil {
		return nil, err
	}
	list := &WorldList{UnreachableShards: daemons.unreachable}
	for _, daemon := range daemons.live {
		from := shardOfDaemon(daemon)
		worlds, err := allPages(func(token string) ([]*pb.World, string, error) {
			page, err := c.connection.stub(from).ListWorlds(ctx, &pb.ListWorldsRequest{PageToken: token, Labels: labels})
			return page.GetWorlds(), page.GetNextPageToken(), err
		})
		if from != noShard && isDown(ctx, err) {
			list.UnreachableShards = append(list.UnreachableShards, int(from))
		} else if err != nil {
			return nil, err
		}
		list.Worlds = append(list.Worlds, worlds...)
	}
	sort.Ints(list.UnreachableShards)
	return list, nil
}
