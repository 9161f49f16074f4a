package physd

import (
	"math"
	"sort"

	"google.golang.org/grpc/codes"

	pb "physd/v1"
)

// Pose is where a body's origin is, and how the body is turned.
type Pose struct {
	// Position is x, y and z.
	Position [3]float64
	// Rotation is x, y, z and w.
	Rotation [4]float64
}

// Poses holds the states of some bodies as parallel arrays.
type Poses struct {
	IDs []uint64
	// Positions has x, y and z of each body.
	Positions []float64
	// Rotations has x, y, z and w of each body.
	Rotations []float64
	// The velocities have x, y and z of each body if they were asked for, and are otherwise empty.
	LinearVelocities, AngularVelocities []float64
}

// Pose returns that of the body IDs[index].
func (p *Poses) Pose(index int) Pose {
	return Pose{*(*[3]float64)(p.Positions[3*index:]), *(*[4]float64)(p.Rotations[4*index:])}
}

// Index returns a body's place in the arrays, or -1 if it has none.
func (p *Poses) Index(id uint64) int {
	index := sort.Search(len(p.IDs), func(index int) bool { return p.IDs[index] >= id })
	if index == len(p.IDs) || p.IDs[index] != id {
		return -1
	}
	return index
}

// DecodePoses unpacks a frame's poses, exact or compact, in order of id.
func DecodePoses(packed *pb.Poses) (*Poses, error) {
	poses := new(Poses)
	if err := poses.decode(packed); err != nil {
		return nil, err
	}
	sort.Sort(byID{poses})
	return poses, nil
}

type byID struct{ *Poses }

func (p byID) Len() int           { return len(p.IDs) }
func (p byID) Less(a, b int) bool { return p.IDs[a] < p.IDs[b] }
func (p byID) Swap(a, b int) {
	p.IDs[a], p.IDs[b] = p.IDs[b], p.IDs[a]
	for _, numbers := range [][]float64{p.Positions, p.Rotations, p.LinearVelocities, p.AngularVelocities} {
		width := len(numbers) / len(p.IDs)
		for part := 0; part < width; part++ {
			numbers[a*width+part], numbers[b*width+part] = numbers[b*width+part], numbers[a*width+part]
		}
	}
}

// clear keeps the arrays' memory.
func (p *Poses) clear() {
	*p = Poses{p.IDs[:0], p.Positions[:0], p.Rotations[:0], p.LinearVelocities[:0], p.AngularVelocities[:0]}
}

// decode leaves the bodies in the frame's order.
func (p *Poses) decode(packed *pb.Poses) error {
	p.clear()
	if compact := packed.GetCompact(); compact != nil {
		p.appendCompact(compact)
	} else {
		p.IDs = append(p.IDs, packed.GetIds()...)
		p.Positions = append(p.Positions, packed.GetPositions()...)
		p.Rotations = appendWidened(p.Rotations, packed.GetRotations())
	}
	p.LinearVelocities = appendWidened(p.LinearVelocities, packed.GetLinearVelocities())
	p.AngularVelocities = appendWidened(p.AngularVelocities, packed.GetAngularVelocities())
	count, velocities := len(p.IDs), len(p.LinearVelocities)
	if len(p.Positions) != 3*count || len(p.Rotations) != 4*count ||
		len(p.AngularVelocities) != velocities || velocities != 0 && velocities != 3*count {
		return errorf(codes.DataLoss, "poses: the arrays do not fit %d bodies", count)
	}
	return nil
}

func appendWidened(to []float64, numbers []float32) []float64 {
	for _, number := range numbers {
		to = append(to, float64(number))
	}
	return to
}

// appendCompact follows the description of CompactPoses in frame.proto.
func (p *Poses) appendCompact(compact *pb.CompactPoses) {
	var id uint64
	for _, step := range compact.IdSteps {
		id += step
		p.IDs = append(p.IDs, id)
	}
	var position [3]int64
	for index, step := range compact.PositionSteps {
		position[index%3] += step
		p.Positions = append(p.Positions, float64(position[index%3])*compact.PositionUnit)
	}
	bits := compact.RotationBits
	if bits < 2 || bits > 16 {
		return
	}
	size := int(3*bits+9) / 8
	for data := compact.Rotations; len(data) >= size; data = data[size:] {
		rotation := unpackRotation(data[:size], bits)
		p.Rotations = append(p.Rotations, rotation[:]...)
	}
}

func unpackRotation(data []byte, bits uint32) (rotation [4]float64) {
	var number uint64
	for index, octet := range data {
		number |= uint64(octet) << (8 * index)
	}
	largest, middle, squares := int(number&3), float64(uint64(1)<<(bits-1)-1), 0.0
	number >>= 2
	for part := range rotation {
		if part != largest {
			rotation[part] = (float64(number&(1<<bits-1))/middle - 1) / math.Sqrt2
			squares += rotation[part] * rotation[part]
			number >>= bits
		}
	}
	rotation[largest] = math.Sqrt(math.Max(0, 1-squares))
	return rotation
}
