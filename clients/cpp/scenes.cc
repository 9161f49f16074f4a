#include "physd/scenes.h"

namespace physd {

v1::Vector3 MakeVector(double x, double y, double z) {
  v1::Vector3 vector;
  vector.set_x(x);
  vector.set_y(y);
  vector.set_z(z);
  return vector;
}

v1::Shape MakeBox(double half_x, double half_y, double half_z) {
  v1::Shape shape;
  *shape.mutable_box()->mutable_half_extents() =
      MakeVector(half_x, half_y, half_z);
  return shape;
}

v1::Shape MakeSphere(double radius) {
  v1::Shape shape;
  shape.mutable_sphere()->set_radius(radius);
  return shape;
}

v1::Shape MakeCapsule(double radius, double half_height) {
  v1::Shape shape;
  shape.mutable_capsule()->set_radius(radius);
  shape.mutable_capsule()->set_half_height(half_height);
  return shape;
}

v1::Shape MakePlane() {
  v1::Shape shape;
  shape.mutable_plane();
  return shape;
}

v1::Body& AddBody(v1::Scene& scene, const v1::Shape& shape,
                  const v1::Vector3& position) {
  v1::Body& body = *scene.add_bodies();
  *body.mutable_position() = position;
  *body.add_colliders()->mutable_shape() = shape;
  return body;
}

v1::Body& AddStaticBody(v1::Scene& scene, const v1::Shape& shape,
                        const v1::Vector3& position) {
  v1::Body& body = AddBody(scene, shape, position);
  body.set_type(v1::BODY_TYPE_STATIC);
  return body;
}

}  // namespace physd
