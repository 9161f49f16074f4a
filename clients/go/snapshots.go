package physd

import (
	"context"

	pb "physd/v1"
)

// Save keeps a snapshot in the daemon under a name, and returns its tick.
func (w *World) Save(ctx context.Context, save string) (uint64, error) {
	request := &pb.SaveWorldRequest{World: w.name, Epoch: w.epoch, Fence: w.Fence(), Save: save}
	response, err := w.stub().SaveWorld(ctx, request)
	return response.GetTick(), err
}

// DeleteSave frees a save.
func (w *World) DeleteSave(ctx context.Context, save string) error {
	request := &pb.DeleteSaveRequest{World: w.name, Epoch: w.epoch, Fence: w.Fence(), Save: save}
	_, err := w.stub().DeleteSave(ctx, request)
	return err
}

// Restore puts the world back as it was in a save, in a new epoch.
func (w *World) Restore(ctx context.Context, save string) (*pb.RestoreWorldResponse, error) {
	return w.Reset(ctx, &pb.RestoreWorldRequest{Source: &pb.RestoreWorldRequest_Save{Save: save}})
}

// Reset puts the world back to its start, or to the scene or snapshot that request has.
func (w *World) Reset(ctx context.Context, request *pb.RestoreWorldRequest) (*pb.RestoreWorldResponse, error) {
	request = shallowCopy(request)
	request.World = w.name
	w.guard(&request.Epoch, &request.Fence)
	if request.Source == nil {
		request.Source = &pb.RestoreWorldRequest_Start{Start: true}
	}
	return w.stub().RestoreWorld(ctx, request)
}

// Fork copies the world or one of its saves, on the same shard. If the request names an owner, the
// new handle keeps the fence.
func (w *World) Fork(ctx context.Context, request *pb.ForkWorldRequest) (*World, error) {
	request = shallowCopy(request)
	request.World, request.Name = w.name, shardOf(w.name).fullName(request.Name)
	if request.Epoch == 0 {
		request.Epoch = w.epoch
	}
	response, err := w.stub().ForkWorld(ctx, request)
	if err != nil {
		return nil, err
	}
	return newWorld(w.client, response.World.GetName(), response.World.GetFence()), nil
}

// Snapshot returns a snapshot file of a save, or of the present state for "".
func (w *World) Snapshot(ctx context.Context, save string) ([]byte, error) {
	stream, err := w.stub().SnapshotWorld(ctx, &pb.SnapshotWorldRequest{World: w.name, Save: save})
	if err != nil {
		return nil, w.client.connection.failure(err)
	}
	return download(w.client.connection, stream.Recv, func(r *pb.SnapshotWorldResponse) []byte { return r.Part.GetData() })
}

// Export returns a save as a scene, or the present state for "".
func (w *World) Export(ctx context.Context, save string) (*pb.Scene, error) {
	stream, err := w.stub().ExportScene(ctx, &pb.ExportSceneRequest{World: w.name, Save: save})
	if err != nil {
		return nil, w.client.connection.failure(err)
	}
	data, err := download(w.client.connection, stream.Recv, func(r *pb.ExportSceneResponse) []byte { return r.Part.GetData() })
	if err != nil {
		return nil, err
	}
	scene := new(pb.Scene)
	return scene, unmarshal(data, scene)
}
