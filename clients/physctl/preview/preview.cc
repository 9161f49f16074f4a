#include "clients/physctl/preview/preview.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "clients/physctl/base/clock.h"
#include "clients/physctl/base/interrupts.h"
#include "clients/physctl/invocation/connection.h"
#include "clients/physctl/invocation/invocation.h"
#include "clients/physctl/preview/previewed_world.h"
#include "clients/physctl/preview/save_watcher.h"

namespace physd::physctl {
namespace preview {
namespace {

constexpr double kPollSeconds = 0.1;
constexpr size_t kLongestDefaultName = 100;

// The file's name, as far as a world may have it.
std::string DefaultName(const std::filesystem::path& file) {
  std::string name = file.stem().string().substr(0, kLongestDefaultName);
  std::ranges::replace_if(
      name,
      [](char c) { return !absl::ascii_isalnum(c) && c != '_' && c != '.'; },
      '-');
  name.erase(0, name.find_first_not_of("-_."));
  return name.empty() ? "preview" : name;
}

// A bare name stands for that world on any shard.
absl::Status DeleteWorldNamed(const Client& client, const std::string& name) {
  const absl::StatusOr<WorldListing> listing = client.ListAllWorlds();
  if (!listing.ok()) return listing.status();
  for (const v1::World& world : listing->worlds) {
    if (world.name() != name && !world.name().ends_with("/" + name)) continue;
    v1::DeleteWorldRequest request;
    request.set_name(world.name());
    return client.DeleteWorld(request).status();
  }
  return absl::OkStatus();
}

absl::Status Follow(const Invocation& call, SaveWatcher& watcher,
                    PreviewedWorld& world) {
  bool unread = false;
  bool failing = false;
  while (SleepUntil(Now() + kPollSeconds)) {
    unread |= watcher.Poll();
    if (unread) {
      const absl::Status read = world.Read();
      unread = IsLostDaemon(read);
      if (!read.ok() && !unread)
        Warn(absl::StrCat(read.message(), "; the world goes on as it was"));
    }
    absl::Status updated = world.Update();
    if (absl::IsAlreadyExists(updated)) return updated;
    if (!updated.ok() && !failing)
      Warn(Explain(updated, call.options) + "; trying again");
    failing = !updated.ok();
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace preview

absl::Status Preview(const Invocation& call) {
  const std::string& file = call.words()[0];
  const std::string name =
      call.arguments.Text("name", preview::DefaultName(file));
  const Interrupts interrupts;
  preview::SaveWatcher watcher(file);
  preview::PreviewedWorld world(call, name);
  absl::Status status = world.Read();
  if (status.ok() && call.arguments.Has("replace"))
    status = preview::DeleteWorldNamed(call.client, name);
  if (status.ok()) status = world.Update();
  if (absl::IsAlreadyExists(status)) {
    return absl::AlreadyExistsError(
        absl::StrCat("there is already a world named ", name,
                     "; give another --name, or --replace"));
  }
  return status.ok() ? preview::Follow(call, watcher, world) : status;
}

}  // namespace physd::physctl
