package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"math"
	"os"

	"physd"
	pb "physd/v1"
)

func (d *driver) connect(_ context.Context, f fields) (any, error) {
	options := []physd.Option{physd.WithToken(take[string](f, "token"))}
	if ca, cert := take[string](f, "ca"), take[string](f, "cert"); ca != "" {
		config := &tls.Config{RootCAs: x509.NewCertPool()}
		config.RootCAs.AppendCertsFromPEM(physd.Must(os.ReadFile(ca)))
		if cert != "" {
			config.Certificates = []tls.Certificate{physd.Must(tls.LoadX509KeyPair(cert, take[string](f, "key")))}
		}
		options = append(options, physd.WithTLS(config))
	}
	client, err := physd.Connect(take[string](f, "server"), options...)
	if err != nil {
		return nil, err
	}
	if d.client != nil {
		d.client.Close()
	}
	d.client, d.worlds, d.current = client, map[string]*physd.World{}, nil
	return nil, nil
}

// world returns the handle that is kept under a name.
func (d *driver) world(name string) *physd.World {
	if d.worlds[name] == nil {
		d.worlds[name] = d.client.World(name)
	}
	return d.worlds[name]
}

func (d *driver) create(ctx context.Context, f fields) (any, error) {
	if f["paused"] == nil {
		f["paused"] = []byte("true")
	}
	world, err := d.client.CreateWorld(ctx, parse(f, new(pb.CreateWorldRequest)))
	if err != nil {
		return nil, err
	}
	d.worlds[world.Name()] = world
	return object{"name": world.Name(), "ids": list(world.BodyIDs)}, nil
}

// list makes an empty slice a list in JSON, and not null.
func list[T any](items []T) []T { return append([]T{}, items...) }

func (d *driver) load(ctx context.Context, f fields) (any, error) {
	imported, err := d.client.ImportScene(ctx, take[string](f, "path"), nil)
	if err != nil {
		return nil, err
	}
	return imported.Scene, nil
}

func (d *driver) apply(ctx context.Context, f fields) (any, error) {
	request := parse(f, new(pb.ApplyCommandsRequest))
	return d.world(request.World).ApplyBatch(ctx, request)
}

func (d *driver) query(ctx context.Context, f fields) (any, error) {
	request := parse(f, new(pb.QueryWorldRequest))
	return d.world(request.World).Query(ctx, request.Queries...)
}

func (d *driver) step(ctx context.Context, f fields) (any, error) {
	request := parse(f, new(pb.StepWorldRequest))
	response, err := d.world(request.Name).StepWith(ctx, request)
	return response.GetWorld().GetTick(), err
}

func (d *driver) restore(ctx context.Context, f fields) (any, error) {
	request := parse(f, new(pb.RestoreWorldRequest))
	_, err := d.world(request.World).IfEpoch(request.Epoch).Restore(ctx, request.GetSave())
	return nil, err
}

func (d *driver) fork(ctx context.Context, f fields) (any, error) {
	request := parse(f, new(pb.ForkWorldRequest))
	request.Paused = true
	world, err := d.world(request.World).Fork(ctx, request)
	if err != nil {
		return nil, err
	}
	d.worlds[world.Name()] = world
	return world.Name(), nil
}

func (d *driver) delete(ctx context.Context, f fields) (any, error) {
	request := parse(f, new(pb.DeleteWorldRequest))
	return nil, d.world(request.Name).IfEpoch(request.Epoch).Delete(ctx)
}

func (d *driver) list(ctx context.Context, f fields) (any, error) {
	listing, err := d.client.ListWorlds(ctx, take[map[string]string](f, "labels"))
	if err != nil {
		return nil, err
	}
	names := []string{}
	for _, world := range listing.Worlds {
		names = append(names, world.Name)
	}
	return object{"names": names, "unreachable": list(listing.UnreachableShards)}, nil
}

func (d *driver) claim(ctx context.Context, f fields) (any, error) {
	_, err := d.world(take[string](f, "world")).Claim(ctx, take[string](f, "owner"))
	return nil, err
}

func (d *driver) label(ctx context.Context, f fields) (any, error) {
	_, err := d.world(take[string](f, "world")).Label(ctx, take[map[string]string](f, "labels"))
	return nil, err
}

func (d *driver) status(ctx context.Context, f fields) (any, error) {
	return d.world(take[string](f, "world")).Status(ctx, &pb.GetWorldRequest{IncludeGameState: true})
}

func (d *driver) stepWorlds(ctx context.Context, f fields) (any, error) {
	values, partial := take[[]float64](f, "values"), take[bool](f, "partial")
	request := parse(f, new(pb.StepWorldsRequest))
	var worlds []*physd.World
	for _, name := range request.Worlds {
		worlds = append(worlds, d.world(name))
	}
	states, err := d.client.StepWorlds(ctx, worlds, request, values)
	if states == nil || err != nil && !partial {
		return nil, err
	}
	failures := [][2]int{}
	for _, failure := range states.Failures {
		failures = append(failures, [2]int{int(failure.Index), int(failure.Code)})
	}
	return object{
		"failures": failures,
		"poses":    withNulls(states.Poses), "velocities": withNulls(states.Velocities),
		"joint_states": withNulls(states.JointStates), "ticks": states.Ticks,
	}, nil
}

func withNulls(numbers []float64) []any {
	result := make([]any, len(numbers))
	for index, number := range numbers {
		if !math.IsNaN(number) {
			result[index] = number
		}
	}
	return result
}
