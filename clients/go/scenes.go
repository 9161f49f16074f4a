package physd

import pb "physd/v1"

// Vector returns a point or a direction.
func Vector(x, y, z float64) *pb.Vector3 { return &pb.Vector3{X: x, Y: y, Z: z} }

// Plane returns the shape that is solid everywhere below y = 0.
func Plane() *pb.Shape { return &pb.Shape{Kind: &pb.Shape_Plane{Plane: &pb.Plane{}}} }

// Box returns a box with these half extents.
func Box(x, y, z float64) *pb.Shape {
	return &pb.Shape{Kind: &pb.Shape_Box{Box: &pb.Box{HalfExtents: Vector(x, y, z)}}}
}

// Sphere returns a ball about the origin.
func Sphere(radius float64) *pb.Shape {
	return &pb.Shape{Kind: &pb.Shape_Sphere{Sphere: &pb.Sphere{Radius: radius}}}
}

// Capsule returns a capsule along y. halfHeight is half the distance between its spheres' centres.
func Capsule(radius, halfHeight float64) *pb.Shape {
	return &pb.Shape{Kind: &pb.Shape_Capsule{Capsule: &pb.Capsule{Radius: radius, HalfHeight: halfHeight}}}
}

// DynamicBody returns a body with one collider. A nil position is the origin.
func DynamicBody(shape *pb.Shape, position *pb.Vector3) *pb.Body {
	return &pb.Body{Position: position, Colliders: []*pb.Collider{{Geometry: &pb.Collider_Shape{Shape: shape}}}}
}

// StaticBody is like DynamicBody, for a body that does not move.
func StaticBody(shape *pb.Shape, position *pb.Vector3) *pb.Body {
	body := DynamicBody(shape, position)
	body.Type = pb.BodyType_BODY_TYPE_STATIC.Enum()
	return body
}

// Scene returns a scene of these bodies, with the default settings.
func Scene(bodies ...*pb.Body) *pb.Scene { return &pb.Scene{Bodies: bodies} }
