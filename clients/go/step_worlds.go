package physd

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"sort"
	"sync"

	"google.golang.org/grpc/codes"

	pb "physd/v1"
)

// WorldStates is the result of StepWorlds. Each array has a row for each world, in which what is
// missing is NaN.
type WorldStates struct {
	// Poses has 7 numbers for each body: x, y and z of its origin, and x, y, z and w of its rotation.
	Poses []float64
	// Velocities has 6 for each body: its linear and its angular velocity.
	Velocities []float64
	// JointStates has 12 for each joint: its position, angles, and linear and angular velocity.
	JointStates []float64
	// Ticks has the number of steps that each world has taken.
	Ticks []uint64
	// Failures lists the worlds that failed, whose rows are NaN.
	Failures []*pb.WorldFailure
}

// StepWorlds acts on many paused worlds, and steps or resets each, in one call for each shard. The
// handles give the request its worlds and fences. values has a row for each world, with a number
// for each of the actions' fields.
//
// If only some worlds or shards fail, it returns the error of the first world that did, together
// with the states of all.
func (c *Client) StepWorlds(
	ctx context.Context, worlds []*World, request *pb.StepWorldsRequest, values []float64,
) (*WorldStates, error) {
	if err := checkRows(len(worlds), request, len(values)); err != nil {
		return nil, err
	}
	steps := splitByShard(worlds, request, values)
	var group sync.WaitGroup
	for _, step := range steps {
		group.Add(1)
		go func(step *shardStep) {
			defer group.Done()
			step.response, step.err = c.Stub(step.request.Worlds[0]).StepWorlds(ctx, step.request)
		}(step)
	}
	group.Wait()
	states, err := joinShards(steps, len(worlds))
	if err != nil || len(states.Failures) == 0 {
		return states, err
	}
	first := states.Failures[0]
	return states, newError(codes.Code(first.Code), worlds[first.Index].name+": "+first.Message, first.Error)
}

// shardStep is the call for the worlds of one shard.
type shardStep struct {
	// rows has each one's place among all the worlds.
	rows     []int
	request  *pb.StepWorldsRequest
	response *pb.StepWorldsResponse
	err      error
}

// checkRows finds the faults that a daemon could not, since it sees only its own worlds.
func checkRows(worlds int, request *pb.StepWorldsRequest, values int) error {
	invalid := func(field, problem string) error {
		return newError(codes.InvalidArgument, field+": "+problem, &pb.ErrorInfo{Metadata: map[string]string{"field": field}})
	}
	if worlds == 0 {
		return invalid("worlds", "must not be empty")
	}
	needed := 0
	for _, action := range request.GetActions() {
		needed += worlds * len(action.GetFields())
	}
	if values != needed {
		return invalid("values", fmt.Sprintf("must have %d numbers", needed))
	}
	for place, reset := range request.GetResets() {
		if int64(reset.GetIndex()) >= int64(worlds) {
			return invalid(fmt.Sprintf("resets[%d].index", place), fmt.Sprintf("must be below %d", worlds))
		}
	}
	return nil
}

func splitByShard(worlds []*World, request *pb.StepWorldsRequest, values []float64) (steps []*shardStep) {
	byShard, places, width := map[shard]*shardStep{}, make([]uint32, len(worlds)), len(values)/len(worlds)
	for row, world := range worlds {
		step := byShard[shardOf(world.name)]
		if step == nil {
			step = &shardStep{request: shallowCopy(request)}
			step.request.Worlds, step.request.Fences, step.request.Values, step.request.Resets = nil, nil, nil, nil
			byShard[shardOf(world.name)], steps = step, append(steps, step)
		}
		places[row], step.rows = uint32(len(step.rows)), append(step.rows, row)
		own := step.request
		own.Worlds, own.Fences = append(own.Worlds, world.name), append(own.Fences, world.Fence())
		own.Values = append(own.Values, packDoubles(values[row*width:][:width])...)
	}
	for _, reset := range request.GetResets() {
		reset = shallowCopy(reset)
		own := byShard[shardOf(worlds[reset.Index].name)].request
		reset.Index, own.Resets = places[reset.Index], append(own.Resets, reset)
	}
	return steps
}

// joinShards puts rows and failures in the order of the worlds. A call that failed counts as a
// failure of each of its worlds, unless every call did.
func joinShards(steps []*shardStep, worlds int) (*WorldStates, error) {
	states, answered := &WorldStates{Ticks: make([]uint64, worlds)}, false
	for _, step := range steps {
		states.Failures = append(states.Failures, step.failures()...)
		if step.err != nil {
			continue
		}
		answered = true
		placeRows(&states.Poses, step.response.Poses, step.rows, worlds)
		placeRows(&states.Velocities, step.response.Velocities, step.rows, worlds)
		placeRows(&states.JointStates, step.response.JointStates, step.rows, worlds)
		for place, tick := range step.response.Ticks {
			states.Ticks[step.rows[place]] = tick
		}
	}
	if !answered {
		return nil, steps[0].err
	}
	sort.Slice(states.Failures, func(a, b int) bool { return states.Failures[a].Index < states.Failures[b].Index })
	return states, nil
}

// failures returns those of the shard's worlds, with their places among all the worlds.
func (s *shardStep) failures() (failures []*pb.WorldFailure) {
	if s.err == nil {
		for _, failure := range s.response.Failures {
			failure.Index = uint32(s.rows[failure.Index])
		}
		return s.response.Failures
	}
	cause := asError(s.err)
	info := &pb.ErrorInfo{Reason: cause.Reason, Metadata: cause.Metadata}
	for _, row := range s.rows {
		failures = append(failures,
			&pb.WorldFailure{Index: uint32(row), Code: int32(cause.Code), Message: cause.Message, Error: info})
	}
	return failures
}

// placeRows copies a shard's rows into the array of all the worlds, which starts as NaN.
func placeRows(all *[]float64, data []byte, rows []int, worlds int) {
	numbers := unpackDoubles(data)
	width := len(numbers) / len(rows)
	if *all == nil {
		*all = make([]float64, worlds*width)
		for index := range *all {
			(*all)[index] = math.NaN()
		}
	}
	for place, row := range rows {
		copy((*all)[row*width:], numbers[place*width:][:width])
	}
}

func packDoubles(numbers []float64) []byte {
	data := make([]byte, 8*len(numbers))
	for index, number := range numbers {
		binary.LittleEndian.PutUint64(data[8*index:], math.Float64bits(number))
	}
	return data
}

func unpackDoubles(data []byte) []float64 {
	numbers := make([]float64, len(data)/8)
	for index := range numbers {
		numbers[index] = math.Float64frombits(binary.LittleEndian.Uint64(data[8*index:]))
	}
	return numbers
}
