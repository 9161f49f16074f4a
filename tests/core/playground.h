#ifndef PHYSD_TESTS_CORE_PLAYGROUND_H_
#define PHYSD_TESTS_CORE_PLAYGROUND_H_

#include <random>
#include <vector>

#include "tests/core/stage.h"

namespace physd {

// A pile of every kind of body, which seeded edits keep stirring.
class Playground {
 public:
  Playground(int seed, int count) : random_(seed) {
    stage.AddStatic(GridMesh(
        30, 1, [](double x, double z) { return 0.02 * (x * x + z * z); }));
    stage.AddKinematic(Box{{3, 0.5, 0.2}},
                       {.at = {0, 0.7, 0}, .spin = {0, 1, 0}});
    for (const Geometry& geometry :
         std::vector<Geometry>{Box{{0.4, 0.3, 0.2}}, Sphere{0.3},
                               Capsule{0.2, 0.2}, Cylinder{0.1, 0.3, 0.3},
                               ConvexHull{BoxMesh({0.3, 0.3, 0.3}).vertices}}) {
      shapes_.push_back(stage.Make(geometry));
    }
    for (int i = 0; i < count; ++i) AddBody();
    for (int i = 0; i < count / 10; ++i) AddJoint();
  }

  void Edit() {
    const BodyId body = AnyBody();
    ColliderDefinition collider = stage.ColliderOf(body);
    switch (random_() % 11) {
      case 0:
        Must(stage.world.RemoveBody(body));
        std::erase(bodies_, body);
        return AddBody();
      case 1:
        return Must(stage.world.Teleport(body, {AnyPlace()}));
      case 2:
        return Must(stage.world.SetProperties(
            body, {.type = static_cast<BodyType>(random_() % 5 / 2)}));
      case 3:
        collider.sensor = !collider.sensor;
        collider.shape = shapes_[random_() % shapes_.size()];
        return Must(stage.world.UpdateCollider(collider));
      case 4:
        collider.id = {};
        collider.pose.position.x += 0.3;
        return Must(stage.world.AddCollider(body, collider).status());
      case 5:
        return AddJoint();
      case 6:
        return Must(stage.world.SetProperties(body, {.disabled = true}));
      case 7:
        Must(stage.world.SetProperties(
            body,
            {.type = BodyType::kKinematic, .character = CharacterSettings()}));
        return Must(stage.world.SetCharacterInput(
            body, {.velocity = AnyPlace() * 0.1, .jump_speed = 3}));
      case 8:
        Must(stage.world.SetProperties(body, {.type = BodyType::kKinematic}));
        return Must(stage.world.SetKinematicTarget(body, {AnyPlace()}, 50));
      default:
        return Must(stage.world.SetVelocity(body, AnyPlace() * 3, {}));
    }
  }

  Stage stage;

 private:
  double Any() { return static_cast<double>(random_() % 1000) / 1000; }
  Vector3 AnyPlace() { return {12 * Any() - 6, 2 + 6 * Any(), 12 * Any() - 6}; }
  BodyId AnyBody() { return bodies_[random_() % bodies_.size()]; }

  void AddBody() {
    const size_t kind = random_() % 35;
    Prop prop = {.at = AnyPlace(), .properties = {.gyroscopic = kind == 0}};
    if (kind == 1) prop.properties.swept_ccd = {.max_impacts = 2};
    // About a kilogram, which is what a body of sensors weighs too.
    prop.collider = {.density = 5,
                     .restitution = kind % 7 == 0 ? 0.6 : 0,
                     .rolling_resistance = kind % 7 == 1 ? 0.1 : 0,
                     .report_impacts = kind == 2};
    if (kind == 3) prop.collider->reaction = {.kick_speed = 0.2};
    if (kind == 4) prop.collider->reaction = {.own = ReactionEffect::kDisable};
    bodies_.push_back(stage.Add(shapes_[kind % 5], prop));
  }

  void AddJoint() {
    const BodyId a = AnyBody();
    const BodyId b = AnyBody();
    if (a == b) return;
    const JointAxis limited = {.limit = {{.min = -0.5, .max = 0.5}}};
    const std::vector<JointKind> kinds = {
        FixedJoint(), SphericalJoint{limited, limited}, RevoluteJoint{limited},
        PrismaticJoint{limited}, DistanceJoint{1}};
    Must(stage.world.Teleport(b, {stage.Position(a) + kAxisY}));
    stage.Join({.body_a = a,
                .body_b = b,
                .frame_a = {kAxisY},
                .kind = kinds[random_() % kinds.size()],
                .break_force = 1000});
  }

  std::mt19937 random_;
  std::vector<Shape> shapes_;
  std::vector<BodyId> bodies_;
};

}  // namespace physd

#endif  // PHYSD_TESTS_CORE_PLAYGROUND_H_
