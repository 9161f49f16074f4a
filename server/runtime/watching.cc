#include "server/runtime/watching.h"

#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/scene/errors.h"
#include "server/scene/field_paths.h"

namespace physd::runtime {

namespace {

constexpr size_t kMostWatchedWorlds = 10'000;
constexpr uint32_t kMostTicksBetweenFrames = 10'000;

// By world.
using Cursors = std::map<std::string, std::optional<v1::Cursor>>;

absl::Status CheckOptions(const v1::WatchWorldsRequest& request) {
  PHYSD_RETURN_IF_ERROR(scene::RefuseUnknownFields(request));
  if (request.has_every() &&
      (request.every() < 1 || request.every() > kMostTicksBetweenFrames)) {
    return absl::InvalidArgumentError(
        absl::StrCat("every: must be from 1 to ", kMostTicksBetweenFrames,
                     ", but is ", request.every()));
  }
  PHYSD_RETURN_IF_ERROR(
      scene::InField("interest", scene::CheckInterest(request.interest())));
  return scene::InField("precision",
                        scene::CheckPrecision(request.precision()));
}

absl::StatusOr<Cursors> ReadWorlds(const v1::WatchWorldsRequest& request,
                                   size_t room) {
  if (request.worlds().empty() ||
      static_cast<size_t>(request.worlds_size()) > room) {
    return absl::InvalidArgumentError(absl::StrCat("worlds: needs 1 to ", room,
                                                   " names, but has ",
                                                   request.worlds_size()));
  }
  Cursors cursors;
  for (const std::string& name : request.worlds()) {
    if (cursors.try_emplace(name).second) continue;
    return absl::InvalidArgumentError(absl::StrCat("worlds[", cursors.size(),
                                                   "]: ", scene::Quote(name),
                                                   " is listed twice"));
  }
  for (int i = 0; i < request.cursors_size(); ++i) {
    const auto entry = cursors.find(request.cursors(i).world());
    if (entry == cursors.end() || entry->second) {
      return absl::InvalidArgumentError(absl::StrCat(
          "cursors[", i,
          "].world: must be one of `worlds` that has no other cursor"));
    }
    entry->second = request.cursors(i);
  }
  return cursors;
}

}  // namespace

std::shared_ptr<Seat> SeatFor(const std::shared_ptr<Mailbox>& mailbox,
                              Feed& feed) {
  return feed.AddSeat([weak = std::weak_ptr(mailbox)] {
    const std::shared_ptr<Mailbox> alive = weak.lock();
    if (alive == nullptr) return;
    alive->Post(
        {.cost = Mailbox::Cost::kGrowsWithWorld, .run = [](LiveWorld& world) {
           if (world.open().ok()) world.CatchUpSubscribers();
         }});
  });
}

absl::Status StartWatching(Directory& directory,
                           const v1::WatchWorldsRequest& request, Feed& feed,
                           bool in_order) {
  PHYSD_RETURN_IF_ERROR(CheckOptions(request));
  const absl::StatusOr<Cursors> cursors =
      ReadWorlds(request, kMostWatchedWorlds - feed.seat_count());
  if (!cursors.ok()) return cursors.status();
  std::vector<std::shared_ptr<Mailbox>> mailboxes;
  for (const std::string& name : request.worlds()) {
    const auto mailbox =
        directory.Find({absl::StrCat("worlds[", mailboxes.size(), "]"), name});
    if (!mailbox.ok()) return mailbox.status();
    mailboxes.push_back(*mailbox);
  }

  PHYSD_RETURN_IF_ERROR(
      directory.services().CheckSubscribers(request.worlds_size()));
  const auto options = std::make_shared<v1::WatchWorldsRequest>(request);
  options->clear_worlds();
  options->clear_cursors();
  const std::shared_ptr<void> hold = feed.Hold();
  for (int i = 0; i < request.worlds_size(); ++i) {
    Subscription subscription = {SeatFor(mailboxes[i], feed), options,
                                 cursors->at(request.worlds(i))};
    mailboxes[i]->Post(
        {.is_write = in_order,
         .cost = Mailbox::Cost::kGrowsWithWorld,
         .run = [subscription = std::move(subscription)](LiveWorld& world) {
           world.Subscribe(subscription);
         }});
  }
  return absl::OkStatus();
}

}  // namespace physd::runtime
