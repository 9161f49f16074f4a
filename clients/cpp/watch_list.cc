#include "clients/cpp/watch_list.h"

#include <algorithm>
#include <random>

#include "absl/status/status.h"

namespace physd::client {

// Tags start at a random one of 2^64 numbers, so that they miss the caller's.
WatchList::WatchList() {
  std::random_device source;
  next_tag_ = std::uniform_int_distribution<uint64_t>()(source);
}

void WatchList::NoteInput(v1::Input& input) {
  const std::lock_guard lock(mutex_);
  if (input.has_unwatch()) {
    watches_.erase(watches_.lower_bound({input.unwatch(), 0}),
                   watches_.upper_bound({input.unwatch(), UINT64_MAX}));
  }
  if (const v1::Unsubscribe& one = input.unsubscribe(); input.has_unsubscribe())
    watches_.erase({one.world(), one.subscription()});
  if (!input.has_watch()) return;
  const uint64_t tag = next_tag_++;
  const auto& worlds = input.watch().worlds();
  unanswered_[tag] = {input.tag(),
                      {worlds.begin(), worlds.end()},
                      input.watch().subscription()};
  input.set_tag(tag);
  NoteWatch(input.watch(), tag);
}

void WatchList::NoteWatch(const v1::WatchWorldsRequest& request, uint64_t tag) {
  const auto options = std::make_shared<v1::WatchWorldsRequest>(request);
  options->clear_worlds();
  options->clear_cursors();
  options->clear_in_place();
  std::map<std::string, v1::Cursor> starts;
  for (const v1::Cursor& cursor : request.cursors())
    starts[cursor.world()] = cursor;
  for (const std::string& world : request.worlds()) {
    v1::Cursor& start = starts[world];
    start.set_world(world);
    std::vector<Watch>& watches = watches_[{world, request.subscription()}];
    const bool goes_on = request.in_place() && !watches.empty();
    watches.push_back(
        {options, goes_on ? watches.back().start : std::optional(start), tag});
  }
}

void WatchList::NoteReply(v1::Reply& reply) {
  const std::lock_guard lock(mutex_);
  const auto input = unanswered_.extract(reply.tag());
  if (input.empty()) return;
  reply.set_tag(input.mapped().callers_tag);
  // A daemon that is stopping has not judged it, so the next one will.
  if (reply.code() == static_cast<int>(absl::StatusCode::kUnavailable)) return;
  for (const std::string& world : input.mapped().worlds)
    NoteAnswer({world, input.mapped().subscription}, input.key(),
               reply.code() == 0);
}

void WatchList::NoteAnswer(const WatchKey& key, uint64_t tag, bool accepted) {
  const auto entry = watches_.find(key);
  if (entry == watches_.end()) return;
  std::vector<Watch>& watches = entry->second;
  const auto watch =
      std::ranges::find(watches, std::optional(tag), &Watch::tag);
  if (watch == watches.end()) return;
  if (accepted) {
    watch->tag.reset();
    watches.erase(watches.begin(), watch);
  } else {
    watches.erase(watch);
  }
  if (watches.empty()) watches_.erase(entry);
}

void WatchList::NoteFrame(const v1::Frame& frame) {
  const std::lock_guard lock(mutex_);
  const auto entry = watches_.find({frame.world(), frame.subscription()});
  if (entry == watches_.end()) return;
  std::vector<Watch>& watches = entry->second;
  if (frame.deleted()) {
    // A watch that is still unanswered may be of a new world of that name.
    std::erase_if(watches, [](const Watch& watch) { return !watch.tag; });
    if (watches.empty()) watches_.erase(entry);
    return;
  }
  for (Watch& watch : watches) {
    if (frame.whole() != v1::WHOLE_REASON_UNSPECIFIED ||
        (watch.start && watch.start->epoch() != 0))
      watch.start.reset();
  }
}

v1::ExchangeRequest WatchList::Resume(const WorldCursors& cursors) {
  const std::lock_guard lock(mutex_);
  unanswered_.clear();
  v1::ExchangeRequest request;
  for (auto& [key, watches] : watches_) {
    watches.erase(watches.begin(), watches.end() - 1);
    Watch& watch = watches.front();
    watch.tag.reset();
    v1::WatchWorldsRequest& again = *request.add_inputs()->mutable_watch() =
        *watch.options;
    again.add_worlds(key.first);
    *again.add_cursors() = watch.start.value_or(cursors.CursorOf(key));
  }
  return request;
}

}  // namespace physd::client
