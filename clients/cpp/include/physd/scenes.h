// Short ways to write the commonest parts of a scene. Set anything else on the
// messages that they return.
#ifndef PHYSD_SCENES_H_
#define PHYSD_SCENES_H_

#include "physd/v1/scene.pb.h"

namespace physd {

v1::Vector3 MakeVector(double x, double y, double z);

// Takes half of its size along each axis.
v1::Shape MakeBox(double half_x, double half_y, double half_z);
v1::Shape MakeSphere(double radius);
v1::Shape MakeCapsule(double radius, double half_height);
// Solid below y = 0.
v1::Shape MakePlane();

// These add a body with one collider, and return it.
v1::Body& AddBody(v1::Scene& scene, const v1::Shape& shape,
                  const v1::Vector3& position = {});
v1::Body& AddStaticBody(v1::Scene& scene, const v1::Shape& shape,
                        const v1::Vector3& position = {});

}  // namespace physd

#endif  // PHYSD_SCENES_H_
