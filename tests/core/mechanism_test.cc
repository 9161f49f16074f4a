// Seeded mechanisms under default settings, judged by rules that hold for any
// rigid bodies.
#include <algorithm>
#include <vector>

#include "gtest/gtest.h"
#include "tests/core/measures.h"
#include "tests/core/rebuild.h"
#include "tests/core/stage.h"

namespace physd {

namespace {

// Links that hang from the world in a random tree, with heavy loads among them.
class Mechanism {
 public:
  struct Options {
    bool loops = false;
    bool limits = false;
    bool floor = false;
    // Whether the joints that close loops are made far from where they can be
    // met.
    bool impossible = false;
  };

  Mechanism(int seed, const Options& options)
      : draws_(seed),
        planar_(seed % 4 == 3),
        stage({.tick_rate_hz = draws_.Rate(), .planar = planar_}),
        size(draws_.Spread(0.05, 5)),
        options_(options) {
    const int count = 3 + draws_.Below(18);
    const double ratio = draws_.Spread(1, 1000);
    for (int i = 0; i < count; ++i)
      AddLink(i + 1 == count || draws_.Below(8) == 0 ? ratio : 1);
    for (int i = 0; options.loops && i <= count / 6; ++i) CloseLoop();
    if (!options.floor) return;
    double lowest = 0;
    for (const BodyId link : links_)
      lowest = std::min(lowest, stage.Position(link).y);
    stage.AddStatic(Box{{50 * size, size, 50 * size}},
                    {.at = {0, lowest - 2 * size, 0}});
  }

  double WidestGap() const {
    double widest = 0;
    for (const JointDefinition& joint : joints_)
      widest = std::max(widest, GapOf(stage, joint));
    return widest;
  }
  // The energy of raising it all by one link.
  double EnergyUnit() const { return TotalMass(stage) * kGravity * size; }
  int Ticks(double seconds) const {
    return static_cast<int>(seconds * stage.world.settings().tick_rate_hz);
  }

 private:
  Draws draws_;
  bool planar_;

 public:
  Stage stage;
  const double size;

 private:
  Vector3 Place(BodyId body) const {
    return body == BodyId() ? Vector3() : stage.Position(body);
  }

  JointKind AnyKind() {
    JointAxis axis;
    if (options_.limits)
      axis.limit = {.min = -draws_.Between(0.1, 1),
                    .max = draws_.Between(0.1, 1)};
    const int kind = draws_.Below(5);
    if (kind == 0) return FixedJoint();
    if (kind < 3 || planar_) return RevoluteJoint{axis};
    return SphericalJoint{axis, axis};
  }

  void Join(BodyId a, BodyId b, const Vector3& miss) {
    const Vector3 pivot = (Place(a) + Place(b)) * 0.5;
    const Quaternion axes =
        planar_ ? Quaternion()
                : Turn(draws_.Direction(false), draws_.Between(0, 3));
    joints_.push_back({.body_a = a,
                       .body_b = b,
                       .frame_a = {pivot - Place(a) + miss, axes},
                       .frame_b = {pivot - Place(b), axes},
                       .kind = AnyKind()});
    stage.Join(joints_.back());
  }

  void AddLink(double mass) {
    const bool branches = draws_.Below(4) == 0;
    const BodyId parent = links_.empty() ? BodyId()
                          : branches     ? links_[draws_.Below(links_.size())]
                                         : links_.back();
    links_.push_back(
        stage.Add(Box{Vector3{0.4, 0.15, 0.15} * size},
                  {.at = Place(parent) + draws_.Direction(planar_) * size,
                   .properties = Weighing(mass),
                   .collider = {{.filter = kAlone}}}));
    Join(parent, links_.back(), {});
  }

  void CloseLoop() {
    const size_t later = draws_.Below(links_.size());
    const size_t earlier = draws_.Below(later + 1);
    Join(earlier == later ? BodyId() : links_[earlier], links_[later],
         draws_.Direction(planar_) * (options_.impossible ? 3 * size : 0));
  }

  Options options_;
  std::vector<BodyId> links_;
  std::vector<JointDefinition> joints_;
};

void ExpectRigidAndCalm(const Mechanism::Options& options) {
  for (int seed = 0; seed < kSeedCount; ++seed) {
    Mechanism mechanism(seed, options);
    const double first = TotalEnergy(mechanism.stage);
    double gap = 0;
    double energy = first;
    mechanism.stage.Run(mechanism.Ticks(3), [&] {
      gap = std::max(gap, mechanism.WidestGap());
      energy = std::max(energy, TotalEnergy(mechanism.stage));
    });
    EXPECT_LT(gap / mechanism.size, 0.1) << "seed " << seed;
    EXPECT_LT((energy - first) / mechanism.EnergyUnit(), 0.1)
        << "seed " << seed;
  }
}

TEST(Mechanisms, TreesHold) { ExpectRigidAndCalm({}); }
TEST(Mechanisms, LoopsHold) { ExpectRigidAndCalm({.loops = true}); }
TEST(Mechanisms, LimitsHold) { ExpectRigidAndCalm({.limits = true}); }
TEST(Mechanisms, HoldWhenTheyStrikeTheFloor) {
  ExpectRigidAndCalm({.floor = true});
}
TEST(Mechanisms, HoldWithAllOfThoseAtOnce) {
  ExpectRigidAndCalm({.loops = true, .limits = true, .floor = true});
}

// Closing the loops may lift the links, so the bound is on speed: that of a
// fall from as high as they can reach, and a joint's closing.
TEST(Mechanisms, ImpossibleOnesGiveWayCalmly) {
  for (int seed = 0; seed < kSeedCount; ++seed) {
    Mechanism mechanism(
        seed, {.loops = true, .limits = seed % 2 == 0, .impossible = true});
    double fastest = 0;
    mechanism.stage.Run(mechanism.Ticks(3), [&] {
      for (const BodyId id : mechanism.stage.world.BodyIds())
        fastest = std::max(fastest, Norm(mechanism.stage.Velocity(id)));
    });
    EXPECT_LT(fastest, 5 + std::sqrt(2 * kGravity * 20 * mechanism.size))
        << "seed " << seed;
  }
}

TEST(Mechanisms, GoOnWithTheSameBitsAfterARestore) {
  for (int seed = 0; seed < 8; ++seed) {
    Mechanism mechanism(
        seed, {.loops = seed % 2 == 0, .limits = true, .floor = true});
    Stage restored = mechanism.stage;
    mechanism.stage.Run(mechanism.Ticks(1.5));
    restored.Run(mechanism.Ticks(1.5),
                 [&] { restored.world = Rebuild(restored.world); });
    EXPECT_EQ(restored.world.StateHash(), mechanism.stage.world.StateHash())
        << seed;
  }
}

}  // namespace

}  // namespace physd
