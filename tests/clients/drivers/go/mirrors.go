package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sort"

	"google.golang.org/protobuf/proto"

	"physd"
	pb "physd/v1"
)

// chosen returns the subscription that an action names, or else the mirror of the last watch.
func (d *driver) chosen(f fields) *physd.Subscription {
	if id := take[uint64](f, "subscription"); id != 0 {
		return d.subscriptions[id]
	}
	return d.mirror
}

func (d *driver) watch(ctx context.Context, f fields) (any, error) {
	options := parse(f, new(pb.WatchWorldsRequest))
	mirror, err := d.world(options.Worlds[0]).Mirror(ctx, options)
	if err != nil {
		return nil, err
	}
	if d.mirror != nil {
		d.mirror.Close()
	}
	d.mirror = mirror
	return d.next(ctx, nil)
}

func (d *driver) next(ctx context.Context, f fields) (any, error) {
	frame, err := d.chosen(f).Next(ctx)
	if err == io.EOF {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	frame = proto.Clone(frame).(*pb.Frame)
	frame.Bodies = nil
	return frame, nil
}

func (d *driver) state(_ context.Context, f fields) (any, error) {
	mirror := d.chosen(f).Mirror
	shapes, contacts := object{}, []json.RawMessage{}
	for name, shape := range mirror.Shapes {
		shapes[name] = encode(shape)
	}
	for _, contact := range mirror.Contacts() {
		contacts = append(contacts, encode(contact))
	}
	return object{
		"tick": mirror.Tick, "epoch": mirror.Epoch, "paused": mirror.Paused, "overrunning": mirror.Overrunning,
		"stop_reason": mirror.StopReason, "settings": encode(mirror.Settings), "shapes": shapes, "contacts": contacts,
		"bodies": inOrder(mirror.Bodies), "colliders": inOrder(mirror.Colliders), "joints": inOrder(mirror.Joints),
	}, nil
}

func inOrder[M proto.Message](table map[uint64]M) []json.RawMessage {
	var ids []uint64
	for id := range table {
		ids = append(ids, id)
	}
	sort.Slice(ids, func(a, b int) bool { return ids[a] < ids[b] })
	messages := []json.RawMessage{}
	for _, id := range ids {
		messages = append(messages, encode(table[id]))
	}
	return messages
}

func (d *driver) pose(_ context.Context, f fields) (any, error) {
	id := take[uint64](f, "id")
	pose, found := d.chosen(f).PoseAt(id, take[float64](f, "tick"))
	if !found {
		return nil, fmt.Errorf("the mirror has no body %d", id)
	}
	p, r := pose.Position, pose.Rotation
	return &pb.Pose{Position: physd.Vector(p[0], p[1], p[2]), Rotation: &pb.Quaternion{X: r[0], Y: r[1], Z: r[2], W: r[3]}}, nil
}

func (d *driver) packedPoses(_ context.Context, f fields) (any, error) {
	poses := d.chosen(f).Poses()
	return object{"ids": list(poses.IDs), "positions": list(poses.Positions), "rotations": list(poses.Rotations)}, nil
}
