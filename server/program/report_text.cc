#include "server/program/report_text.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"

namespace physd::program {
namespace {

// Of bodies, and of events, in one report.
constexpr int kMostLines = 20;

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
    case v1::Event::KIND_NOT_SET:
      break;
  }
  return "";
}

void PrintRemainder(int count, const char* what) {
  if (count <= kMostLines) return;
  absl::PrintF("  and %d more %s (--json prints all)\n", count - kMostLines,
               what);
}

}  // namespace

void PrintReport(const v1::StepReport& report) {
  absl::PrintF(
      "tick %d: %.4g ms a step, state %s\n", report.tick(),
      1000 * report.step_seconds() / static_cast<double>(report.tick()),
      report.state_hash());
  for (int i = 0; i < std::min(report.events_size(), kMostLines); ++i) {
    const v1::Event& event = report.events(i);
    absl::PrintF("  at tick %d, %s\n", event.tick(), EventText(event));
  }
  PrintRemainder(report.events_size(), "events");
  for (int i = 0; i < std::min(report.bodies_size(), kMostLines); ++i) {
    const v1::BodyState& body = report.bodies(i);
    absl::PrintF(
        "  body %d is at %s, %s\n", body.id(), PointText(body.position()),
        body.sleeping() ? "asleep"
                        : "velocity " + PointText(body.linear_velocity()));
  }
  PrintRemainder(report.bodies_size(), "bodies");
}

void PrintProfile(const v1::Profile& profile) {
  const std::pair<const char*, double> phases[] = {
      {"broad phase", profile.broad_phase_seconds()},
      {"narrow phase", profile.narrow_phase_seconds()},
      {"prepare", profile.prepare_seconds()},
      {"solve", profile.solve_seconds()},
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
}

}  // namespace physd::program
