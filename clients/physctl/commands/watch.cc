// The command that prints the frames of worlds as they arrive.
#include <iostream>
#include <map>
#include <set>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "clients/physctl/base/clock.h"
#include "clients/physctl/commands/commands.h"
#include "clients/physctl/invocation/invocation.h"
#include "clients/physctl/terminal/describer.h"
#include "clients/physctl/terminal/format.h"

namespace physd::physctl {
namespace {

// Prints one world's frames for people.
class FramePrinter {
 public:
  FramePrinter(std::string prefix, uint64_t every)
      : prefix_(std::move(prefix)), every_(every) {}

  void Print(const v1::Frame& frame) {
    tick_ = frame.tick();
    if (frame.whole() != v1::WHOLE_REASON_UNSPECIFIED) {
      PrintWhole(frame);
    } else {
      PrintEdits(frame);
    }
    for (const v1::Event& event : frame.events()) {
      PrintLine(prefix_ + AtTick(event.tick(), describer_.Describe(event)) +
                (event.synthetic() ? " (synthetic)" : ""));
    }
    PrintPoses(frame);
    for (uint64_t id : frame.removed_bodies()) {
      // An id may be removed and used again within one frame.
      if (!added_.contains(id)) describer_.Forget(id);
    }
    if (frame.deleted()) PrintAtTick("the world was deleted");
    PrintTrouble(frame);
    paused_ = frame.paused();
    dropped_ticks_ = frame.dropped_ticks();
  }

 private:
  void PrintAtTick(const std::string& text) const {
    PrintLine(prefix_ + AtTick(tick_, text));
  }

  void PrintTrouble(const v1::Frame& frame) {
    if (frame.deleted()) return;
    if (std::exchange(overrunning_, frame.overrunning()) != frame.overrunning())
      PrintAtTick(overrunning_
                      ? "overrunning: its work takes longer than its period"
                      : "no longer overrunning");
    if (std::exchange(stop_reason_, frame.stop_reason()).empty() &&
        !stop_reason_.empty())
      PrintAtTick("stopped by the daemon: " + stop_reason_);
  }

  void PrintWhole(const v1::Frame& frame) {
    if (frame.whole() == v1::WHOLE_REASON_LAGGED) {
      PrintAtTick(
          "fell behind and lost events; starting again from the whole world");
    }
    if (frame.whole() == v1::WHOLE_REASON_RESTORED) {
      PrintAtTick("restored");
      next_pose_tick_ = 0;
    }
    PrintAtTick(absl::StrCat(Counted(frame.bodies_size(), "body", "bodies"),
                             ", ",
                             Counted(frame.joints_size(), "joint", "joints"),
                             ", ", frame.settings().tick_rate_hz(), " Hz, ",
                             frame.paused() ? "paused" : "running"));
    for (const v1::Body& body : frame.bodies()) {
      describer_.Learn(body);
      PrintAtTick(describer_.Name(body.id()) + " at " +
                  Format(body.position()));
    }
  }

  void PrintEdits(const v1::Frame& frame) {
    if (frame.paused() != paused_ && !frame.deleted()) {
      PrintAtTick(frame.paused() ? "paused" : "resumed");
    }
    if (frame.dropped_ticks() > dropped_ticks_) {
      PrintAtTick(
          "running late: dropped " +
          Counted(frame.dropped_ticks() - dropped_ticks_, "tick", "ticks"));
    }
    if (frame.has_settings()) PrintAtTick("settings changed");
    for (uint64_t id : frame.removed_bodies())
      PrintAtTick(describer_.Name(id) + " removed");
    for (uint64_t id : frame.removed_joints()) {
      PrintAtTick(absl::StrCat("joint ", id, " removed"));
    }
    added_.clear();
    for (const v1::Body& body : frame.bodies()) {
      describer_.Learn(body);
      added_.insert(body.id());
      PrintAtTick(describer_.Name(body.id()) + " added or changed, at " +
                  Format(body.position()));
    }
    for (const v1::Joint& joint : frame.joints()) {
      PrintAtTick(absl::StrCat("joint ", joint.id(), " added or changed"));
    }
  }

  // Where a body comes to rest is always shown, since no later frame has it.
  void PrintPoses(const v1::Frame& frame) {
    const bool due = frame.paused() || tick_ >= next_pose_tick_;
    if (due) next_pose_tick_ = (tick_ / every_ + 1) * every_;
    if (!due && frame.poses().sleeping_ids().empty()) return;
    for (const v1::BodyState& state : StatesOf(frame.poses())) {
      if (due || state.sleeping()) PrintAtTick(describer_.Describe(state));
    }
  }

  std::string prefix_;
  uint64_t every_;
  Describer describer_;
  std::set<uint64_t> added_;
  uint64_t tick_ = 0;
  uint64_t next_pose_tick_ = 0;
  uint64_t dropped_ticks_ = 0;
  bool paused_ = false;
  bool overrunning_ = false;
  std::string stop_reason_;
};

}  // namespace

absl::Status Watch(const Invocation& call) {
  const Arguments& arguments = call.arguments;
  v1::WatchWorldsRequest request;
  request.set_include_velocities(arguments.Has("velocities"));
  std::map<std::string, FramePrinter> printers;
  for (const std::string& world : call.words()) {
    request.add_worlds(world);
    printers.try_emplace(world, call.words().size() > 1 ? world + "  " : "",
                         arguments.Count("every", 1));
  }

  FrameStream stream = call.client.WatchWorlds(request);
  std::jthread timer;
  const std::optional<double> seconds = arguments.Seconds("seconds");
  if (seconds) timer = CancelAfter(*seconds, stream);
  while (const std::optional<v1::Frame> frame = stream.Next()) {
    if (call.json()) {
      PrintJson(*frame);
    } else {
      printers.at(frame->world()).Print(*frame);
    }
    if (!std::cout.flush()) return absl::OkStatus();  // main reports it.
    if (frame->whole() == v1::WHOLE_REASON_FIRST && arguments.Has("resume")) {
      v1::ResumeWorldRequest resume;
      resume.set_name(frame->world());
      const auto resumed = call.client.ResumeWorld(resume);
      if (!resumed.ok()) return resumed.status();
    }
  }
  const bool time_is_up = seconds && absl::IsCancelled(stream.status());
  return time_is_up ? absl::OkStatus() : stream.status();
}

}  // namespace physd::physctl
