// Plays examples/scenes/pinball.json as a game client would.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <random>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "tests/e2e/daemon.h"

namespace physd::e2e {
namespace {

constexpr uint64_t kPinball = 2;
constexpr uint64_t kPlunger = 3;
constexpr uint64_t kLeftFlipper = 4;
constexpr uint64_t kRightFlipper = 5;
constexpr uint64_t kDrain = 6;
constexpr uint64_t kFirstBumper = 10;
constexpr uint64_t kFirstTarget = 20;

// The table, in metres. The player is at +z.
constexpr double kHalfWidth = 0.257;
constexpr double kHalfLength = 0.584;
constexpr double kGlassHeight = 0.04;
constexpr double kBallRadius = 0.0135;
constexpr double kLaneWall = 0.224;
constexpr double kFlipperLine = 0.47;
constexpr std::array kFlipperPivots = {-0.113, 0.077};

class Pinball : public DaemonTest, public testing::WithParamInterface<int> {
 protected:
  struct Tally {
    int launches = 0;
    int flipper_hits = 0;
    int bumper_hits = 0;
    int targets_dropped = 0;
    int drains = 0;
  };

  int Between(int least, int most) {
    return least + static_cast<int>(random_() % (most - least + 1));
  }

  void Send(const std::string& command) {
    absl::StrAppend(&commands_, "commands {", command, "}");
  }

  void MovePlunger(double z, int ticks) {
    Send(
        absl::Substitute("set_kinematic_target {id: $0 position {x: 0.242 y: "
                         "$1 z: $2} ticks: $3}",
                         kPlunger, kBallRadius, z, ticks));
  }

  void WorkPlunger(const v1::BodyState& ball, uint64_t tick) {
    if (tick < plunger_free_at_) return;
    if (plunger_out_) {
      MovePlunger(0.54, 150);
      plunger_free_at_ = tick + 200;
      plunger_out_ = false;
    } else if (ball.position().x() > kLaneWall && ball.position().z() > 0.515) {
      MovePlunger(0.5, Between(8, 22));  // 5 to 1.8 m/s.
      plunger_free_at_ = tick + 100;
      plunger_out_ = true;
      ++tally_.launches;
    }
  }

  // Flips at a ball in reach, often too late, and now and then at nothing.
  void WorkFlipper(int side, const v1::BodyState& ball, uint64_t tick) {
    Flipper& flipper = flippers_[side];
    if (tick < flipper.free_at) return;
    const bool in_reach =
        ball.position().z() > kFlipperLine - 0.02 &&
        std::abs(ball.position().x() - kFlipperPivots[side]) < 0.08;
    if (!flipper.raised && Between(1, in_reach ? 65 : 500) != 1) return;
    flipper.raised = !flipper.raised;
    flipper.free_at = tick + Between(60, 300);
    const double degrees = (flipper.raised ? 25 : -30) * (side == 0 ? 1 : -1);
    const double half_angle = degrees * std::numbers::pi / 360;
    Send(absl::Substitute(
        "set_kinematic_target {id: $0 rotation {y: $1 w: $2} ticks: $3}",
        kLeftFlipper + side, std::sin(half_angle), std::cos(half_angle),
        flipper.raised ? 20 : 50));
  }

  void ServeNextBall(uint64_t tick) {
    Send(absl::Substitute("teleport {id: $0 position {x: 0.242 y: $1 z: 0.48}}",
                          kPinball, kBallRadius));
    Send(
        absl::StrCat("set_velocity {id: ", kPinball, " linear {} angular {}}"));
    for (int i = 0; i < 3; ++i)
      Send(absl::StrCat("update_body {id: ", kFirstTarget + i,
                        " disabled: false}"));
    last_drain_ = tick;
  }

  void React(const v1::Contact& contact, uint64_t tick) {
    if (contact.body_a() != kPinball) return;
    const uint64_t other = contact.body_b();
    if (other >= kFirstBumper) {
      tally_.bumper_hits += other < kFirstTarget ? 1 : 0;
    } else if (other == kDrain) {
      ++tally_.drains;
      ServeNextBall(tick);
    } else if (other == kLeftFlipper || other == kRightFlipper) {
      ++tally_.flipper_hits;
    }
  }

  struct Flipper {
    bool raised = false;
    uint64_t free_at = 0;
  };

  std::mt19937 random_{static_cast<unsigned>(GetParam())};
  std::string commands_;
  std::array<Flipper, 2> flippers_;
  bool plunger_out_ = false;
  // The scene's script launches the first ball.
  uint64_t plunger_free_at_ = 500;
  uint64_t last_drain_ = 0;
  Tally tally_;
};

// The ball may sink a millimetre into a surface, and no more.
testing::AssertionResult StaysOnTable(const v1::Vector3& from,
                                      const v1::Vector3& to) {
  constexpr double kClearance = kBallRadius - 0.001;
  const auto failure = [&](const char* what) {
    return testing::AssertionFailure()
           << what << ", from " << from.ShortDebugString() << " to "
           << to.ShortDebugString();
  };
  if (to.y() < kClearance || to.y() > kGlassHeight - kClearance) {
    return failure("through the playfield or the glass");
  }
  if (std::abs(to.x()) > kHalfWidth - kClearance || to.z() > kHalfLength) {
    return failure("through the cabinet");
  }
  const double past_arch_center = -to.z() - (kHalfLength - kHalfWidth);
  if (past_arch_center > 0 &&
      std::hypot(to.x(), past_arch_center) > kHalfWidth - kClearance) {
    return failure("through the arch");
  }
  if (to.z() > -0.25 && (from.x() < kLaneWall) != (to.x() < kLaneWall)) {
    return failure("through the lane's wall");
  }
  if (from.z() < kFlipperLine && to.z() >= kFlipperLine && to.x() < kLaneWall &&
      (to.x() < kFlipperPivots[0] || to.x() > kFlipperPivots[1])) {
    return failure("past the flippers but not between them");
  }
  return testing::AssertionSuccess();
}

TEST_P(Pinball, TheBallLeavesOnlyByTheDrain) {
  constexpr int kTicks = 100'000;
  constexpr int kTicksBetweenMoves = 4;
  CreateExample("pinball");
  v1::Vector3 place = BodyOf(kPinball).position();
  for (int i = 0; i < kTicks / kTicksBetweenMoves; ++i) {
    const v1::StepReport report = Step(kTicksBetweenMoves);
    const v1::BodyState& ball = report.bodies(0);
    ASSERT_TRUE(StaysOnTable(place, ball.position()))
        << "tick " << report.tick();
    place = ball.position();
    for (const v1::Event& event : report.events()) {
      React(event.collision_started(), report.tick());
      tally_.targets_dropped += event.has_body_disabled() ? 1 : 0;
    }
    WorkPlunger(ball, report.tick());
    for (int side : {0, 1}) WorkFlipper(side, ball, report.tick());
    if (!commands_.empty()) Apply(std::exchange(commands_, ""));
    if (last_drain_ == report.tick()) place = BodyOf(kPinball).position();
  }
  // It was a real game, to the end: the ball did not just get stuck.
  EXPECT_GE(tally_.launches, 5);
  EXPECT_GE(tally_.flipper_hits, 20);
  EXPECT_GE(tally_.bumper_hits, 20);
  EXPECT_GE(tally_.targets_dropped, 3);
  EXPECT_GE(tally_.drains, 5);
  EXPECT_GT(last_drain_, kTicks / 2);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Pinball, testing::Values(1, 2));

}  // namespace
}  // namespace physd::e2e
