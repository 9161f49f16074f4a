// kEngineRevision promises equal bits, so any change of results must raise it.
#include <array>
#include <vector>

#include "gtest/gtest.h"
#include "tests/core/stage.h"
#include "tests/core/theme_park.h"

namespace physd {

namespace {

// A lane for each shape, joint and feature. Its numbers come from no function
// whose last bit could differ between C libraries.
class Showcase {
 public:
  explicit Showcase(bool planar) : stage_({.planar = planar}), planar_(planar) {
    stage_.AddStatic(Plane());
    AddGrounds();
    AddJoints();
    AddBodyFeatures();
    AddColliderFeatures();
    AddMovers();
    stage_.AddPyramid(4, NextLane());
  }

  // Most of it is asleep by the end.
  uint64_t Play() {
    uint64_t hash = 0;
    stage_.Run(240, [&] { hash = hash * 31 + stage_.world.StateHash(); });
    ThemePark park(planar_, 3);
    park.Play(park.stage.world, 150);
    return hash + stage_.events.size() + park.stage.world.StateHash();
  }

 private:
  double NextLane() { return lane_ += 12; }

  std::vector<Geometry> Solids() const {
    std::vector<Geometry> solids = {Sphere{0.3}, Box{{0.4, 0.2, 0.3}},
                                    Capsule{0.2, 0.3},
                                    ConvexHull{{{0.4, 0, 0},
                                                {-0.3, 0.3, 0},
                                                {-0.3, -0.3, 0.3},
                                                {-0.3, -0.3, -0.3}}}};
    if (planar_) {
      solids.emplace_back(Polyline{{{0.3, 0}, {0, 0.3}, {-0.3, -0.3}}, true});
    } else {
      solids.insert(solids.end(),
                    {TaperedCapsule{0.1, 0.3, 0.2}, Cylinder{0.3, 0.3, 0.2},
                     Cylinder{0, 0.3, 0.3}, BoxMesh({0.3, 0.2, 0.3})});
    }
    return solids;
  }

  std::vector<Geometry> Grounds() const {
    if (planar_)
      return {Box{{4, 0.1, 4}}, Polyline{{{-4, 1}, {-1, 0}, {1, 0.1}, {4, 1}}}};
    return {
        Box{{4, 0.1, 4}},
        GridMesh(8, 1,
                 [](double x, double z) { return 0.1 * x * x + 0.05 * z * z; }),
        GridMesh(40, 0.2, [](double x, double z) { return 0.01 * x * z; }),
        HeightField{3, 3, {1, 0, 1, 0, 0.25, 0, 1, 0, 1}}};
  }

  // Every solid falls on every ground, and on the others.
  void AddGrounds() {
    for (const Geometry& ground : Grounds()) {
      Vector3 at = {NextLane(), 1, 0};
      stage_.AddStatic(ground, {.at = at});
      for (const Geometry& solid : Solids()) {
        at = at + Vector3{0.05, 1.1, 0};
        stage_.Add(solid, {.at = at, .spin = {0, 0, at.y}});
      }
    }
  }

  void AddJoints() {
    const Softness soft = {.frequency_hz = 2, .damping_ratio = 0.3};
    const JointAxis limited = {.limit = {{.min = -0.4, .max = 0.4}}};
    const JointAxis driven = {.motor = {{1, 20}}};
    const JointAxis sprung = {.spring = {{.softness = soft}}};
    std::vector<JointKind> kinds = {FixedJoint(), DistanceJoint{0.5}};
    for (const JointAxis& axis : {limited, driven, sprung}) {
      kinds.insert(kinds.end(),
                   {RevoluteJoint{axis}, PrismaticJoint{axis},
                    SphericalJoint{axis, axis},
                    SixAxisJoint{.linear = {axis, axis, axis},
                                 .angular = {axis, axis, axis},
                                 .radial_limits = {{.limit = {.max = 0.5}}},
                                 .cone_limits = {{.limit = {.max = 0.5}}}}});
    }
    for (const JointKind& kind : kinds) {
      const Vector3 at = {NextLane(), 3, 0};
      const BodyId first = stage_.Add(kCube, {.at = at, .spin = {0, 0, 2}});
      const BodyId second = stage_.Add(Sphere{0.4}, {.at = at + kAxisX * 2});
      stage_.Join({.body_b = first, .frame_a = {at}, .kind = kind});
      stage_.Join({.body_a = first,
                   .body_b = second,
                   .frame_a = {kAxisX},
                   .frame_b = {kAxisX * -1},
                   .kind = kind,
                   .angular_softness = soft,
                   .break_force = 8});
    }
  }

  void AddBodyFeatures() {
    for (const BodyProperties& properties : std::vector<BodyProperties>{
             {.mass = {.mass = 3, .center_of_mass = {{0.1, 0, 0}}}},
             {.linear_damping = 1, .angular_damping = 2, .gravity_scale = 2},
             {.force = {1, 0, 0}, .torque = {0, 0, 0.1}},
             {.locked_axes = {.linear_x = true, .angular_y = true}},
             {.dominance = 1, .gyroscopic = true},
             {.speculative_margin = 0},
             {.swept_ccd = {{.max_impacts = 2}}}}) {
      const double x = NextLane();
      stage_.Add(kCube, {.at = {x, 0.5, 0}});
      stage_.Add(Box{{0.1, 0.2, 0.3}}, {.at = {x + 0.4, 9, 0},
                                        .velocity = {0, -90, 0},
                                        .spin = {planar_ ? 0.0 : 3, 0, 5},
                                        .properties = properties});
    }
  }

  void AddColliderFeatures() {
    for (const ColliderDefinition& collider : std::vector<ColliderDefinition>{
             {.friction = 0.1, .static_friction = 0.9},
             {.restitution = 0.9, .report_impacts = true},
             {.rolling_resistance = 0.2},
             {.sensor = true},
             {.one_way_normal = kAxisY},
             {.surface_velocity = kAxisX},
             {.reaction = {{.kick_speed = 3}}}}) {
      const double x = NextLane();
      stage_.AddStatic(Box{{3, 0.1, 3}},
                       {.at = {x, 1, 0}, .collider = collider});
      stage_.Add(Sphere{0.2}, {.at = {x - 1, 3, 0}, .velocity = kAxisX});
      stage_.Add(Box{{0.2, 0.2, 0.2}},
                 {.at = {x + 1, 0.3, 0}, .velocity = kAxisY * 6});
    }
  }

  // A character walks and jumps off a lift into a compound, under a press.
  void AddMovers() {
    const double x = NextLane();
    const BodyId lift =
        stage_.AddKinematic(Box{{1, 0.1, 1}}, {.at = {x, 0.1, 0}});
    Must(stage_.world.SetKinematicTarget(lift, {{x, 1, 0}}, 60));
    const BodyId figure = stage_.AddKinematic(
        Capsule{0.3, 0.6},
        {.at = {x, 1.11, 0}, .properties = {.character = CharacterSettings()}});
    Must(stage_.world.SetCharacterInput(figure,
                                        {.velocity = kAxisX, .jump_speed = 3}));
    const BodyId crate = stage_.Add(kCube, {.at = {x + 2.5, 0.5, 0}});
    Must(stage_.world.AddCollider(
        crate, {.shape = stage_.Make(kCube), .pose = {kAxisX}, .density = 1}));
    stage_.AddKinematic(Box{{2, 0.1, 2}},
                        {.at = {x + 4, 4, 0}, .velocity = kAxisY * -0.9});
  }

  Stage stage_;
  bool planar_;
  double lane_ = 0;
};

// If this fails, results have changed: raise kEngineRevision, note the new
// hashes, and renew the snapshot that tests/fuzz/corpus_test.cc names.
TEST(Revision, NamesTheResults) {
  EXPECT_EQ((std::array<uint64_t, 3>{kEngineRevision, Showcase(false).Play(),
                                     Showcase(true).Play()}),
            (std::array<uint64_t, 3>{7, 17496438152285439670U,
                                     10659755859777479223U}));
}

}  // namespace

}  // namespace physd
