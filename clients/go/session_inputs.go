package physd

import (
	"context"

	pb "physd/v1"
)

func send[T any](s *Session, in *input, value func(*pb.Reply) T) *Future[T] {
	s.submit(in)
	return &Future[T]{session: s, input: in, value: value}
}

// Apply applies all the commands between two steps, or none.
func (s *Session) Apply(ctx context.Context, world *World, commands ...*pb.Command) *Future[*pb.ApplyCommandsResponse] {
	return s.ApplyBatch(ctx, world, &pb.ApplyCommandsRequest{Commands: commands})
}

// ApplyBatch is Apply with options. The batch gets a request id unless it has one.
func (s *Session) ApplyBatch(
	ctx context.Context, world *World, request *pb.ApplyCommandsRequest,
) *Future[*pb.ApplyCommandsResponse] {
	message := &pb.Input{Kind: &pb.Input_Apply{Apply: world.batch(request, s.requestIDs)}}
	return send(s, newInput(ctx, applyInput, world.name, message), (*pb.Reply).GetApplied)
}

// Query answers all the queries from one state. Each result has its own status: see QueryError.
func (s *Session) Query(ctx context.Context, world *World, queries ...*pb.Query) *Future[*pb.QueryWorldResponse] {
	message := &pb.Input{Kind: &pb.Input_Query{Query: &pb.QueryWorldRequest{World: world.name, Queries: queries}}}
	return send(s, newInput(ctx, queryInput, world.name, message), (*pb.Reply).GetAnswered)
}

// Step steps a paused world. Its frames reach the world's subscriptions before the result.
func (s *Session) Step(ctx context.Context, world *World, ticks int32) *Future[*pb.Moment] {
	step := &pb.StepInput{World: world.name, Epoch: world.epoch, Fence: world.Fence(), Ticks: &ticks}
	return s.control(ctx, controlInput, world, &pb.Input{Kind: &pb.Input_Step{Step: step}})
}

// Save keeps a snapshot in the daemon under a name.
func (s *Session) Save(ctx context.Context, world *World, save string) *Future[*pb.Moment] {
	request := &pb.SaveInput{World: world.name, Epoch: world.epoch, Fence: world.Fence(), Save: save}
	return s.control(ctx, controlInput, world, &pb.Input{Kind: &pb.Input_Save{Save: request}})
}

// Restore puts a world back as it was in a save, or at its start for "".
func (s *Session) Restore(ctx context.Context, world *World, save string) *Future[*pb.Moment] {
	request := &pb.RestoreInput{World: world.name, Epoch: world.epoch, Fence: world.Fence(), Save: save}
	return s.control(ctx, restoreInput, world, &pb.Input{Kind: &pb.Input_Restore{Restore: request}})
}

// Pause stops a world's clock.
func (s *Session) Pause(ctx context.Context, world *World) *Future[*pb.Moment] {
	return s.setRunning(ctx, world, false)
}

// Resume lets a world run in real time.
func (s *Session) Resume(ctx context.Context, world *World) *Future[*pb.Moment] {
	return s.setRunning(ctx, world, true)
}

func (s *Session) setRunning(ctx context.Context, world *World, running bool) *Future[*pb.Moment] {
	request := &pb.PauseInput{World: world.name, Epoch: world.epoch, Fence: world.Fence(), Resume: running}
	return s.control(ctx, controlInput, world, &pb.Input{Kind: &pb.Input_Pause{Pause: request}})
}

func (s *Session) control(ctx context.Context, kind inputKind, world *World, message *pb.Input) *Future[*pb.Moment] {
	return send(s, newInput(ctx, kind, world.name, message), (*pb.Reply).GetReached)
}
