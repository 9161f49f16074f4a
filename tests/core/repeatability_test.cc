// The same calls give the same bits, whatever runs them.
#include <map>
#include <random>
#include <set>

#include "gtest/gtest.h"
#include "hwy/targets.h"
#include "tests/core/stage.h"

namespace physd {
namespace {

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
    switch (random_() % 8) {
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

std::pair<uint64_t, std::vector<Event>> Play(Executor* executor) {
  Playground playground(1, 900);
  playground.stage.executor = executor;
  playground.stage.Run(90, [&] { playground.Edit(); });
  return {playground.stage.world.StateHash(), playground.stage.events};
}

TEST(Repeatability, ThreadCountDoesNotMatter) {
  const auto alone = Play(nullptr);
  for (const int threads : {2, 5}) {
    EXPECT_TRUE(Play(MakeThreadPool(threads).get()) == alone) << threads;
  }
}

// A substep callback makes the solver take the world whole.
TEST(Repeatability, IslandsSolvedApartMatchTheWholeWorld) {
  const auto play = [](bool whole, Executor* executor) {
    Stage stage;
    stage.executor = executor;
    if (whole)
      stage.world.SetHooks({.substep_ended = [](Substep& /*substep*/) {}});
    const BodyId deck = stage.AddKinematic(
        Box{{90, 1, 90}}, {.at = {0, -1, 0}, .spin = {0, 0.02, 0}});
    stage.AddPyramid(45, 0, -20);
    for (int i = 0; i < 40; ++i) {
      const BodyId top = stage.AddPyramid(4, 0, 2 * i);
      const BodyId bob =
          stage.Add(Box{{0.1, 0.2, 0.3}}, {.at = {1, 5, 2.0 * i},
                                           .spin = {1, 2, 3},
                                           .properties = {.gyroscopic = true}});
      stage.Join(
          {.body_a = i % 2 ? top : deck,
           .body_b = bob,
           .kind = DistanceJoint{.axis = {.limit = {{.max = 2.0 * i + 6}}}}});
    }
    stage.Run(40);
    return std::pair(stage.world.StateHash(), stage.events);
  };
  const auto expected = play(true, nullptr);
  EXPECT_EQ(play(false, nullptr), expected);
  EXPECT_EQ(play(false, MakeThreadPool(4).get()), expected);
}

TEST(Repeatability, SimdTargetDoesNotMatter) {
  const auto best = Play(nullptr);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().Update(target);
    EXPECT_TRUE(Play(nullptr) == best) << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Events, EachStartHasOneEndWhateverIsEdited) {
  for (int seed = 0; seed < 6; ++seed) {
    Playground playground(seed, 60);
    Stage& stage = playground.stage;
    stage.Run(600, [&] { playground.Edit(); });
    stage.Run(1);
    std::set<std::pair<ColliderId, ColliderId>> open;
    for (const Event& event : stage.events) {
      if (const auto* start = std::get_if<CollisionStarted>(&event)) {
        ASSERT_TRUE(open.emplace(start->pair.collider_a, start->pair.collider_b)
                        .second);
      } else if (const auto* end = std::get_if<CollisionEnded>(&event)) {
        ASSERT_EQ(open.erase({end->pair.collider_a, end->pair.collider_b}), 1);
      }
    }
    EXPECT_EQ(open.size(), stage.world.Touches().size());
    for (const BodyId body : stage.world.BodyIds())
      EXPECT_LT(Norm(stage.Velocity(body)), 300);
  }
}

}  // namespace
}  // namespace physd
