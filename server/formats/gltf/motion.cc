#include "server/formats/gltf/motion.h"

#include <algorithm>

#include "server/formats/gltf/messages.h"

namespace physd::gltf {
namespace {

v1::BodyType ReadBodyType(const Field& json, const Dialect& dialect) {
  if (dialect == kKhr) {
    return json["isKinematic"].Boolean() ? v1::BODY_TYPE_KINEMATIC
                                         : v1::BODY_TYPE_DYNAMIC;
  }
  const std::string_view type = json["type"].Required().Text();
  if (type == "dynamic") return v1::BODY_TYPE_DYNAMIC;
  if (type == "kinematic") return v1::BODY_TYPE_KINEMATIC;
  if (type != "static") {
    json["type"].Fail("must be static, kinematic or dynamic");
  }
  return v1::BODY_TYPE_STATIC;
}

// The reflection between the node's axes and its body's.
glm::dvec3 MirrorOf(const Transform& world) {
  return glm::mix(glm::dvec3(1), glm::dvec3(-1),
                  glm::lessThan(world.scale(), glm::dvec3(0)));
}

// A spin, like a rotation's axis, reflects with the opposite handedness.
glm::dvec3 MirroredSpin(const glm::dvec3& spin, const glm::dvec3& mirror) {
  return spin * mirror * (mirror.x * mirror.y * mirror.z);
}

void ApplyInertia(const Field& json, const Dialect& dialect,
                  const Transform& world, v1::Body& body) {
  const Field diagonal = json["inertiaDiagonal"];
  if (!diagonal) return;
  const glm::dvec3 inertia = ReadVector(diagonal);
  const double least = std::min({inertia.x, inertia.y, inertia.z});
  if (least < 0) return diagonal.Fail("each moment must be zero or more");
  // Zero is infinite in KHR, as in the API. In OMI it asks for the default.
  if (dialect == kOmi && least == 0) {
    if (inertia != glm::dvec3(0)) {
      diagonal.Warn("has a zero, so all three moments come from the colliders");
    }
    return;
  }
  Write(inertia, body.mutable_inertia());
  if (const Field orientation = json["inertiaOrientation"]) {
    const glm::dquat given = ReadRotation(orientation);
    const glm::dvec3 axis = {given.x, given.y, given.z};
    Write(glm::dquat(given.w, MirroredSpin(axis, MirrorOf(world))),
          body.mutable_inertia_rotation());
  }
}

void ApplyMass(const Field& json, const Dialect& dialect, bool from_godot,
               const Transform& world, v1::Body& body) {
  if (dialect == kOmi) {
    body.set_mass(json["mass"].Positive(1));
  } else if (json["mass"]) {
    body.set_mass(json["mass"].NonNegative());
  }
  // OMI's default is the node's origin. Godot writes none where it takes the
  // centre from the shapes, as it does by default.
  if ((dialect == kOmi && !from_godot) || json["centerOfMass"]) {
    Write(world.stretch * ReadVector(json["centerOfMass"]),
          body.mutable_center_of_mass());
  }
  ApplyInertia(json, dialect, world, body);
}

void ApplyVelocity(const Field& json, const Dialect& dialect,
                   const Transform& world, v1::Body& body) {
  glm::dvec3 linear = ReadVector(json["linearVelocity"]);
  glm::dvec3 angular = ReadVector(json["angularVelocity"]);
  if (dialect == kKhr) {  // In the node's axes. Godot writes the world's.
    const glm::dvec3 mirror = MirrorOf(world);
    linear = world.placement.rotation * (linear * mirror);
    angular = world.placement.rotation * MirroredSpin(angular, mirror);
  }
  if (linear != glm::dvec3(0)) Write(linear, body.mutable_linear_velocity());
  if (angular != glm::dvec3(0)) Write(angular, body.mutable_angular_velocity());
}

}  // namespace

void ApplyMotion(const Field& json, const Dialect& dialect, bool from_godot,
                 const Transform& world, v1::Body& body) {
  json.WarnOfKeysOtherThan({dialect == kKhr ? "isKinematic" : "type", "mass",
                            "centerOfMass", "inertiaDiagonal",
                            "inertiaOrientation", "linearVelocity",
                            "angularVelocity", "gravityFactor"});
  body.set_type(ReadBodyType(json, dialect));
  if (body.type() == v1::BODY_TYPE_STATIC) return;
  ApplyMass(json, dialect, from_godot, world, body);
  ApplyVelocity(json, dialect, world, body);
  if (const Field factor = json["gravityFactor"]) {
    body.set_gravity_scale(factor.Number());
  }
}

}  // namespace physd::gltf
