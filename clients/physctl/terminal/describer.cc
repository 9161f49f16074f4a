#include "clients/physctl/terminal/describer.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "clients/physctl/terminal/format.h"
#include "clients/physctl/terminal/output.h"

namespace physd::physctl {
namespace {

const char* ReasonName(v1::EndReason reason) {
  switch (reason) {
    case v1::END_REASON_SEPARATED:
      return "separated";
    case v1::END_REASON_REMOVED:
      return "removed";
    case v1::END_REASON_FILTERED:
      return "filtered";
    default:
      return "no longer touching";
  }
}

std::string DescribeBatch(const v1::BatchFinished& batch) {
  const std::string subject = batch.batch_id() == 0
                                  ? "a script entry"
                                  : absl::StrCat("batch ", batch.batch_id());
  return batch.code() == 0 ? subject + " was applied"
                           : subject + " was refused: " + batch.message();
}

}  // namespace

std::string AtTick(uint64_t tick, const std::string& text) {
  return absl::StrFormat("tick %-6d %s", tick, text);
}

void Describer::Learn(const v1::Body& body) {
  Forget(body.id());
  if (!body.name().empty()) names_[body.id()] = body.name();
}

std::string Describer::Name(uint64_t body) const {
  if (body == 0) return "the world";
  const auto name = names_.find(body);
  return name == names_.end() ? absl::StrCat("body ", body)
                              : absl::StrCat(name->second, " #", body);
}

std::string Describer::Describe(const v1::Contact& contact) const {
  return absl::StrCat(
      Both(contact), " at ", Format(contact.point()),
      contact.sensor() ? ", sensor"
                       : absl::StrFormat(", impulse %.4g", contact.impulse()));
}

std::string Describer::Describe(const v1::Event& event) const {
  switch (event.kind_case()) {
    case v1::Event::kCollisionStarted:
      return "collision started: " + Describe(event.collision_started());
    case v1::Event::kCollisionEnded:
      return absl::StrCat("collision ended: ", Both(event.collision_ended()),
                          ", ", ReasonName(event.collision_ended().reason()));
    case v1::Event::kImpact:
      return "impact: " + Describe(event.impact());
    case v1::Event::kJointBroken:
      return absl::StrCat("joint ", event.joint_broken().joint(),
                          " broke between ", Both(event.joint_broken()));
    case v1::Event::kDeepOverlap:
      return absl::StrCat(Both(event.deep_overlap()), " start ",
                          Decimal(event.deep_overlap().depth()),
                          " deep inside each other");
    case v1::Event::kBodyDisabled:
      return absl::StrCat(Name(event.body_disabled().body()),
                          " is disabled by collider ",
                          event.body_disabled().cause());
    case v1::Event::kBodyRemoved:
      return absl::StrCat(Name(event.body_removed().body()),
                          " is removed by collider ",
                          event.body_removed().cause());
    case v1::Event::kBodyLost:
      return Name(event.body_lost().body()) +
             (event.body_lost().non_finite() ? " went non-finite"
                                             : " left the world's bounds");
    case v1::Event::kCharacterCrushed:
      return Name(event.character_crushed().body()) + " is crushed by " +
             Name(event.character_crushed().crushing_body());
    case v1::Event::kCharacterHit:
      return absl::StrCat(Name(event.character_hit().body()), " hit ",
                          Name(event.character_hit().contact().body()),
                          " at a speed of ",
                          Decimal(event.character_hit().approach_speed()));
    case v1::Event::kBatchFinished:
      return DescribeBatch(event.batch_finished());
    default:
      return "an event that this physctl does not know";
  }
}

std::string Describer::Describe(const v1::BodyState& state) const {
  std::string text =
      absl::StrCat(Name(state.id()), " at ", Format(state.position()),
                   " rotation ", Format(state.rotation()));
  if (state.sleeping()) return text + " asleep";
  if (!state.has_linear_velocity()) return text;
  return absl::StrCat(text, " velocity ", Format(state.linear_velocity()),
                      " spin ", Format(state.angular_velocity()));
}

void Describer::Print(const v1::StepReport& report) const {
  for (const v1::Event& event : report.events()) {
    PrintLine(AtTick(event.tick(), Describe(event)));
  }
  for (const v1::BodyState& state : report.bodies()) {
    PrintLine(AtTick(report.tick(), Describe(state)));
  }
  PrintLine(AtTick(report.tick(), "state hash " + report.state_hash()));
}

}  // namespace physd::physctl
