#include <memory>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"
#include "server/base/errors.h"
#include "server/base/printable.h"
#include "server/program/reporter.h"

namespace physd::program {
namespace {

std::string PointText(const v1::Vector3& v) {
  return absl::StrFormat("(%.3f, %.3f, %.3f)", v.x(), v.y(), v.z());
}

template <typename Pair>
std::string PairText(const Pair& pair, const char* what) {
  return absl::StrFormat("bodies %d and %d %s", pair.body_a(), pair.body_b(),
                         what);
}

std::string ContactText(const v1::Contact& contact, const char* what) {
  return absl::StrFormat(
      "%s at %s, %s", PairText(contact, what), PointText(contact.point()),
      contact.sensor() ? "sensor"
                       : absl::StrFormat("impulse %.4g", contact.impulse()));
}

std::string EventText(const v1::Event& event) {
  switch (event.kind_case()) {
    case v1::Event::kCollisionStarted:
      return ContactText(event.collision_started(), "touch");
    case v1::Event::kCollisionEnded:
      return PairText(event.collision_ended(), "part");
    case v1::Event::kImpact:
      return ContactText(event.impact(), "hit again");
    case v1::Event::kJointBroken:
      return absl::StrFormat("joint %d breaks", event.joint_broken().joint());
    case v1::Event::kDeepOverlap:
      return PairText(event.deep_overlap(), "overlap deeply");
    case v1::Event::kBatchFinished:
      return event.batch_finished().code() == 0
                 ? "the script has warnings"
                 : "the script's commands are refused";
    case v1::Event::kBodyDisabled:
      return absl::StrFormat("body %d is disabled",
                             event.body_disabled().body());
    case v1::Event::kBodyRemoved:
      return absl::StrFormat("body %d is removed", event.body_removed().body());
    case v1::Event::kBodyLost:
      return absl::StrFormat("body %d is lost", event.body_lost().body());
    case v1::Event::kCharacterCrushed:
      return absl::StrFormat("body %d is crushed by body %d",
                             event.character_crushed().body(),
                             event.character_crushed().crushing_body());
    case v1::Event::kCharacterHit:
      return absl::StrFormat("body %d meets body %d at %.3g",
                             event.character_hit().body(),
                             event.character_hit().contact().body(),
                             event.character_hit().approach_speed());
    default:
      return event.ShortDebugString();
  }
}

std::string BodyText(const v1::BodyState& body) {
  return absl::StrFormat(
      "body %d is at %s, %s", body.id(), PointText(body.position()),
      body.sleeping() ? "asleep"
                      : "velocity " + PointText(body.linear_velocity()));
}

void PrintCostliestBodies(const v1::Profile& profile) {
  if (profile.costliest_bodies().empty()) return;
  absl::PrintF("costliest bodies in the last step, by estimate:\n");
  for (const v1::BodyCost& body : profile.costliest_bodies()) {
    absl::PrintF("%7.1f%%  body %d%s: %d pairs, %d contacts, %d joints\n",
                 100 * body.share(), body.id(),
                 body.name().empty() ? "" : " " + server::Quote(body.name()),
                 body.pairs(), body.contacts(), body.joints());
  }
}

void PrintProfile(const v1::Profile& profile) {
  const std::pair<const char*, double> phases[] = {
      {"broad phase", profile.broad_phase_seconds()},
      {"characters", profile.character_seconds()},
      {"narrow phase", profile.narrow_phase_seconds()},
      {"prepare", profile.prepare_seconds()},
      {"solve", profile.solve_seconds()},
      {"  directly", profile.direct_seconds()},
      {"write back", profile.write_back_seconds()},
      {"sweep", profile.sweep_seconds()},
      {"events", profile.event_seconds()},
      {"sleep", profile.sleep_seconds()},
      {"whole step", profile.step_seconds()}};
  absl::PrintF("%-14s%12s%8s\n", "phase", "ms a step", "share");
  for (const auto& [name, seconds] : phases) {
    absl::PrintF("%-14s%12.4f%7.1f%%\n", name,
                 1000 * seconds / static_cast<double>(profile.steps()),
                 100 * seconds / profile.step_seconds());
  }
  absl::PrintF("%-14s%12.4f\n", "slowest step",
               1000 * profile.slowest_step_seconds());
  absl::PrintF(
      "last step: %d awake bodies, %d pairs, %d contacts, %d joints, %d "
      "colours\n",
      profile.awake_bodies(), profile.pairs(), profile.contacts(),
      profile.joints(), profile.colors());
  absl::PrintF(
      "extra effort: %d bodies with up to %d substeps, %d solved directly in "
      "%d factorisations\n",
      profile.substepped_bodies(), profile.most_substeps(),
      profile.direct_bodies(), profile.factorizations());
  PrintCostliestBodies(profile);
}

// Keeps the first lines of a list, and counts the rest.
class Excerpt {
 public:
  template <typename MakeLine>
  void Add(MakeLine make_line) {
    if (++count_ <= kMostLines)
      text_ += "  " + server::Printable(make_line()) + "\n";
  }

  void Print(const char* items) const {
    absl::PrintF("%s", text_);
    if (count_ <= kMostLines) return;
    absl::PrintF("  and %d more %s (--json prints all)\n", count_ - kMostLines,
                 items);
  }

 private:
  static constexpr int64_t kMostLines = 20;

  std::string text_;
  int64_t count_ = 0;
};

class TextReporter final : public Reporter {
 public:
  explicit TextReporter(uint64_t first_tick) : first_tick_(first_tick) {}

  void Begin(uint64_t /*tick*/) override { events_ = bodies_ = {}; }

  void Add(const v1::Event& event) override {
    events_.Add([&] {
      return absl::StrFormat("at tick %d, %s", event.tick(), EventText(event));
    });
  }

  void Add(const v1::BodyState& body) override {
    bodies_.Add([&] { return BodyText(body); });
  }

  void End(const v1::StepReport& summary) override {
    absl::PrintF("tick %d: %.4g ms a step, state %s\n", summary.tick(),
                 1000 * summary.step_seconds() /
                     static_cast<double>(
                         std::max<uint64_t>(summary.tick() - first_tick_, 1)),
                 summary.state_hash());
    events_.Print("events");
    bodies_.Print("bodies");
    if (summary.has_profile()) PrintProfile(summary.profile());
  }

 private:
  uint64_t first_tick_;
  Excerpt events_;
  Excerpt bodies_;
};

}  // namespace

std::unique_ptr<Reporter> MakeTextReporter(uint64_t first_tick) {
  return std::make_unique<TextReporter>(first_tick);
}

}  // namespace physd::program
