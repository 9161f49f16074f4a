#include "clients/physctl/output.h"

#include <algorithm>
#include <cmath>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "clients/physctl/printable.h"
#include "google/protobuf/util/json_util.h"

namespace physd::physctl {
namespace {

std::string ToJson(const google::protobuf::Message& message, bool indented) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  options.add_whitespace = indented;
  std::string json;
  // It fails only on an Any or a malformed FieldMask, which no response has.
  google::protobuf::util::MessageToJsonString(message, &json, options);
  absl::StripTrailingAsciiWhitespace(&json);
  return json;
}

// Three decimals, and no minus sign before a zero.
std::string Decimal(double number) {
  return absl::StrFormat("%.3f", std::abs(number) < 0.0005 ? 0 : number);
}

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

void PrintLine(const std::string& line) {
  std::cout << Printable(line) << '\n';
}

void PrintFields(const Row& fields) {
  const auto append = [](std::string* line, const std::string& field) {
    *line += Printable(field);
  };
  std::cout << absl::StrJoin(fields, "\t", append) << '\n';
}

void PrintJsonText(const std::string& json) {
  std::cout << PrintableJson(json) << '\n';
}

void PrintJson(const google::protobuf::Message& message) {
  PrintJsonText(ToJson(message, /*indented=*/false));
}

void PrintIndentedJson(const google::protobuf::Message& message) {
  PrintJsonText(ToJson(message, /*indented=*/true));
}

void PrintTable(std::vector<Row> rows) {
  const auto width = [](const std::string& text) -> size_t {  // Of UTF-8.
    return std::ranges::count_if(text,
                                 [](char c) { return (c & 0xC0) != 0x80; });
  };
  std::vector<size_t> widths;
  for (Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      row[i] = Printable(row[i]);  // Before it is measured.
      widths[i] = std::max(widths[i], width(row[i]));
    }
  }
  for (const Row& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += row[i] + std::string(widths[i] + 2 - width(row[i]), ' ');
    }
    absl::StripTrailingAsciiWhitespace(&line);
    PrintLine(line);
  }
}

void Notify(const std::string& message) {
  std::cerr << "physctl: " + Printable(message) + '\n';
}

void Warn(const std::string& message) { Notify("warning: " + message); }

std::string Counted(uint64_t count, const char* one, const char* many) {
  return absl::StrCat(count, " ", count == 1 ? one : many);
}

std::string Format(const v1::Vector3& vector) {
  return absl::StrCat("(", Decimal(vector.x()), ", ", Decimal(vector.y()), ", ",
                      Decimal(vector.z()), ")");
}

std::string Format(const v1::Quaternion& rotation) {
  return absl::StrCat("(", Decimal(rotation.x()), ", ", Decimal(rotation.y()),
                      ", ", Decimal(rotation.z()), ", ", Decimal(rotation.w()),
                      ")");
}

std::string StateOf(const v1::World& world) {
  if (!world.stop_reason().empty()) return "stopped";
  if (world.paused()) return "paused";
  return world.overrunning() ? "overrunning" : "running";
}

std::string NameOf(const v1::Daemon& daemon) {
  return daemon.has_shard() ? absl::StrCat("shard ", daemon.shard())
                            : "the daemon";
}

void PrintProfile(const v1::Profile& profile, double tick_rate_hz) {
  if (profile.steps() == 0) {
    return PrintLine("no steps: the world is paused, or nothing is awake");
  }
  const auto steps = static_cast<double>(profile.steps());
  const auto row = [&](const char* phase, double seconds) -> Row {
    return {phase, absl::StrFormat("%9.1f", 1e6 * seconds / steps),
            absl::StrFormat("%4.0f%%", 100 * seconds / profile.step_seconds())};
  };
  PrintTable({{"PHASE", "US A STEP", "SHARE"},
              row("broad phase", profile.broad_phase_seconds()),
              row("narrow phase", profile.narrow_phase_seconds()),
              row("prepare", profile.prepare_seconds()),
              row("solve", profile.solve_seconds()),
              row("  directly", profile.direct_seconds()),
              row("write back", profile.write_back_seconds()),
              row("sweep", profile.sweep_seconds()),
              row("events", profile.event_seconds()),
              row("sleep", profile.sleep_seconds()),
              row("whole step", profile.step_seconds())});
  std::string summary =
      absl::StrFormat("%s, taking %.1f%% of the tick period",
                      Counted(profile.steps(), "step", "steps"),
                      100 * profile.step_seconds() / steps * tick_rate_hz);
  if (const double slowest = profile.slowest_step_seconds(); slowest > 0) {
    absl::StrAppendFormat(&summary, "; the slowest took %.1f us",
                          1e6 * slowest);
  }
  PrintLine("");
  PrintLine(summary);
  PrintLine(
      absl::StrFormat("latest step: awake bodies %d, pairs %d, contacts %d, "
                      "joints %d, colors %d",
                      profile.awake_bodies(), profile.pairs(),
                      profile.contacts(), profile.joints(), profile.colors()));
  PrintLine(
      absl::StrFormat("extra effort: substepped bodies %d, most substeps %d, "
                      "direct bodies %d, factorizations %d",
                      profile.substepped_bodies(), profile.most_substeps(),
                      profile.direct_bodies(), profile.factorizations()));
}

std::string AtTick(uint64_t tick, const std::string& text) {
  return absl::StrFormat("tick %-6d %s", tick, text);
}

void Narrator::Learn(const v1::Body& body) {
  Forget(body.id());
  if (!body.name().empty()) names_[body.id()] = body.name();
}

std::string Narrator::Name(uint64_t body) const {
  if (body == 0) return "the world";
  const auto name = names_.find(body);
  return name == names_.end() ? absl::StrCat("body ", body)
                              : absl::StrCat(name->second, " #", body);
}

std::string Narrator::Describe(const v1::Contact& contact) const {
  return absl::StrCat(
      Both(contact), " at ", Format(contact.point()),
      contact.sensor() ? ", sensor"
                       : absl::StrFormat(", impulse %.4g", contact.impulse()));
}

std::string Narrator::Describe(const v1::Event& event) const {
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
    case v1::Event::kBatchFinished:
      return DescribeBatch(event.batch_finished());
    default:
      return "an event that this physctl does not know";
  }
}

std::string Narrator::Describe(const v1::BodyState& state) const {
  std::string text =
      absl::StrCat(Name(state.id()), " at ", Format(state.position()),
                   " rotation ", Format(state.rotation()));
  if (state.sleeping()) return text + " asleep";
  if (!state.has_linear_velocity()) return text;
  return absl::StrCat(text, " velocity ", Format(state.linear_velocity()),
                      " spin ", Format(state.angular_velocity()));
}

void Narrator::Print(const v1::StepReport& report) const {
  for (const v1::Event& event : report.events()) {
    PrintLine(AtTick(event.tick(), Describe(event)));
  }
  for (const v1::BodyState& state : report.bodies()) {
    PrintLine(AtTick(report.tick(), Describe(state)));
  }
  PrintLine(AtTick(report.tick(), "state hash " + report.state_hash()));
}

}  // namespace physd::physctl
