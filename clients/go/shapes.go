package physd

import (
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	pb "physd/v1"
)

// sharedShapes holds the large shapes that one stream has been sent, by key. Frames and mirrors
// point to them, so they are never changed.
type sharedShapes map[uint64]*pb.Shape

// resolve must see every frame of the stream. It replaces keys with their shapes.
func (s sharedShapes) resolve(frame *pb.Frame) (err error) {
	for _, shape := range frame.SharedShapes {
		s[shape.Key] = shape
		shape.Key = 0
	}
	for name, shape := range frame.Shapes {
		if frame.Shapes[name], err = s.lookUp(shape); err != nil {
			return err
		}
	}
	for _, collider := range frame.Colliders {
		if own, ok := collider.Geometry.(*pb.Collider_Shape); ok {
			if own.Shape, err = s.lookUp(own.Shape); err != nil {
				return err
			}
		}
	}
	for _, key := range frame.ForgottenShapes {
		delete(s, key)
	}
	frame.SharedShapes, frame.ForgottenShapes = nil, nil
	return nil
}

func (s sharedShapes) lookUp(shape *pb.Shape) (*pb.Shape, error) {
	if shape.Kind != nil || shape.Key == 0 {
		shape.Key = 0
		return shape, nil
	}
	if shared := s[shape.Key]; shared != nil {
		return shared, nil
	}
	return nil, errorf(codes.DataLoss, "a frame refers to the shape %d, which the daemon has not sent", shape.Key)
}

// withOwnShape returns a copy of a collider whose shape can be edited.
func withOwnShape(collider *pb.Collider, named map[string]*pb.Shape) *pb.Collider {
	shape := collider.GetShape()
	if shape == nil {
		shape = named[collider.GetShapeName()]
	}
	collider = shallowCopy(collider)
	collider.Geometry = &pb.Collider_Shape{Shape: proto.Clone(shape).(*pb.Shape)}
	return collider
}

func editHeightField(field *pb.HeightField, edit *pb.HeightFieldEdit) error {
	columns, rows := int(field.GetColumns()), int(field.GetRows())
	if len(edit.Materials) > 0 && field != nil && len(field.Materials) == 0 {
		field.Materials = make([]byte, (columns-1)*(rows-1))
	}
	if !copyRectangle(field.GetHeights(), columns, edit.Heights, edit) ||
		!copyRectangle(field.GetMaterials(), columns-1, edit.Materials, edit) {
		return errorf(codes.DataLoss, "an edit does not fit the height field of collider %d", edit.Id)
	}
	return nil
}

// copyRectangle writes values, if there are any, into a grid. It reports whether they fit.
func copyRectangle[T any](grid []T, width int, values []T, edit *pb.HeightFieldEdit) bool {
	if len(values) == 0 {
		return true
	}
	column, row, columns, rows := int(edit.Column), int(edit.Row), int(edit.Columns), int(edit.Rows)
	if len(values) != columns*rows || column+columns > width || (row+rows)*width > len(grid) {
		return false
	}
	for line := 0; line < rows; line++ {
		copy(grid[(row+line)*width+column:], values[line*columns:(line+1)*columns])
	}
	return true
}
