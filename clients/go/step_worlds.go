package physd

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"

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

// StepWorlds acts on many paused worlds of one shard, and steps or resets each, in one call. The
// handles give the request its worlds and fences. values has a row for each world, with a number
// for each of the actions' fields.
//
// If only some worlds fail, it returns the error of the first together with the states of all.
func (c *Client) StepWorlds(
	ctx context.Context, worlds []*World, request *pb.StepWorldsRequest, values []float64,
) (*WorldStates, error) {
	if len(worlds) == 0 {
		return nil, errorf(codes.InvalidArgument, "worlds: must not be empty")
	}
	request = shallowCopy(request)
	request.Worlds, request.Fences, request.Values = nil, nil, packDoubles(values)
	for index, world := range worlds {
		if shardOf(world.name) != shardOf(worlds[0].name) {
			return nil, errorf(codes.InvalidArgument, "worlds[%d]: %q is not on the shard of %q",
				index, world.name, worlds[0].name)
		}
		request.Worlds, request.Fences = append(request.Worlds, world.name), append(request.Fences, world.Fence())
	}
	response, err := c.Stub(worlds[0].name).StepWorlds(ctx, request)
	if err != nil {
		return nil, err
	}
	states := &WorldStates{
		Poses: unpackDoubles(response.Poses), Velocities: unpackDoubles(response.Velocities),
		JointStates: unpackDoubles(response.JointStates), Ticks: response.Ticks, Failures: response.Failures,
	}
	if len(response.Failures) > 0 {
		first := response.Failures[0]
		return states, newError(codes.Code(first.Code), fmt.Sprintf("worlds[%d]: %s", first.Index, first.Message), first.Error)
	}
	return states, nil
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
