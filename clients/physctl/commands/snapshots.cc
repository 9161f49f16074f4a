// The commands that save, restore, export and record worlds.
#include <algorithm>
#include <cmath>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "clients/physctl/base/clock.h"
#include "clients/physctl/base/files.h"
#include "clients/physctl/base/interrupts.h"
#include "clients/physctl/commands/commands.h"
#include "clients/physctl/invocation/invocation.h"
#include "clients/physctl/invocation/scene_files.h"

namespace physd::physctl {
namespace {

template <typename Request>
Request RequestFor(const Invocation& call) {
  Request request;
  request.set_world(call.words()[0]);
  if constexpr (requires { request.save(); }) {
    if (call.arguments.Has("save"))
      request.set_save(call.arguments.Text("save", ""));
  }
  return request;
}

}  // namespace

absl::Status Save(const Invocation& call) {
  auto request = RequestFor<v1::SaveWorldRequest>(call);
  request.set_save(call.words()[1]);
  const auto saved = call.client.SaveWorld(request);
  if (saved.ok())
    call.Print(*saved, absl::StrCat("saved ", request.world(), " at tick ",
                                    saved->tick(), " as ", request.save()));
  return saved.status();
}

absl::Status Forget(const Invocation& call) {
  auto request = RequestFor<v1::DeleteSaveRequest>(call);
  request.set_save(call.words()[1]);
  const auto deleted = call.client.DeleteSave(request);
  if (deleted.ok()) call.Print(*deleted, "deleted the save " + request.save());
  return deleted.status();
}

absl::Status Snapshot(const Invocation& call) {
  const absl::StatusOr<std::string> bytes =
      call.client.SnapshotWorld(RequestFor<v1::SnapshotWorldRequest>(call));
  return bytes.ok() ? ReplaceFile(call.words()[1], *bytes).status()
                    : bytes.status();
}

absl::Status Restore(const Invocation& call) {
  auto request = RequestFor<v1::RestoreWorldRequest>(call);
  if (call.arguments.Has("start")) request.set_start(true);
  const bool from_file = call.words().size() > 1;
  if (from_file == (request.has_save() || request.start()))
    return Misuse("give one of FILE, --save and --start");
  const std::string& file = call.words().back();
  if (from_file) {
    absl::StatusOr<std::optional<std::string>> snapshot = ReadIfSnapshot(file);
    if (!snapshot.ok()) return snapshot.status();
    if (!*snapshot)
      return absl::InvalidArgumentError(file + ": is not a snapshot");
    request.set_snapshot(**std::move(snapshot));
  }
  const auto restored = call.client.RestoreWorld(request);
  if (!restored.ok()) return AboutFile(file, restored.status());
  std::ranges::for_each(restored->warnings(), Warn);
  call.Print(restored->world(),
             absl::StrCat("restored ", request.world(), " to tick ",
                          restored->world().tick()));
  return absl::OkStatus();
}

absl::Status Export(const Invocation& call) {
  const absl::StatusOr<v1::Scene> scene =
      call.client.ExportScene(RequestFor<v1::ExportSceneRequest>(call));
  if (scene.ok()) call.json() ? PrintJson(*scene) : PrintIndentedJson(*scene);
  return scene.status();
}

// The file is whole after each piece, so an interrupt may end this.
absl::Status Record(const Invocation& call) {
  const std::string& file = call.words()[1];
  RecordingStream stream =
      call.client.RecordWorld(RequestFor<v1::RecordWorldRequest>(call));
  const std::optional<std::string> start = stream.Next();
  if (!start) return stream.status();
  absl::StatusOr<std::ofstream> output = ReplaceFile(file, *start);
  if (!output.ok()) return output.status();
  // Or Ctrl-C might cut a piece short.
  const Interrupts interrupts;
  if (!call.json())
    PrintLine(absl::StrCat("recording ", call.words()[0], " to ", file));
  std::cout.flush();

  const std::optional<double> seconds = call.arguments.Seconds("seconds");
  const std::jthread timer = CancelAfter(seconds.value_or(INFINITY), stream);
  while (const std::optional<std::string> more = stream.Next()) {
    if (!(*output << *more << std::flush)) return CannotWrite(file);
  }
  return seconds && absl::IsCancelled(stream.status()) ? absl::OkStatus()
                                                       : stream.status();
}

}  // namespace physd::physctl
