#include "server/service/input_queue.h"

#include <algorithm>

namespace physd::server {

namespace {

absl::InlinedVector<absl::string_view, 1> WorldsOf(const v1::Input& input) {
  if (input.has_apply()) return {input.apply().world()};
  if (input.has_query()) return {input.query().world()};
  if (input.has_step()) return {input.step().world()};
  if (input.has_save()) return {input.save().world()};
  if (input.has_restore()) return {input.restore().world()};
  if (input.has_pause()) return {input.pause().world()};
  if (input.has_unsubscribe()) return {input.unsubscribe().world()};
  if (input.kind_case() == v1::Input::kUnwatch) return {input.unwatch()};
  absl::InlinedVector<absl::string_view, 1> worlds(
      input.watch().worlds().begin(), input.watch().worlds().end());
  std::ranges::sort(worlds);
  worlds.erase(std::unique(worlds.begin(), worlds.end()), worlds.end());
  return worlds;
}

}  // namespace

void InputQueue::Add(const v1::Input& input,
                     std::shared_ptr<const void> request,
                     Seconds receive_time) {
  const auto pending = std::make_shared<PendingInput>(
      PendingInput{input, std::move(request), WorldsOf(input)});
  pending->worlds_to_wait_for = pending->worlds.size();
  pending->receive_time = receive_time;
  if (pending->worlds.empty()) ready_.push_back(pending);
  for (const absl::string_view world : pending->worlds) {
    WorldQueue& queue = queues_[world];
    queue.inputs.push_back(pending);
    Advance(queue);
  }
}

void InputQueue::Advance(WorldQueue& queue) {
  while (queue.blocker == nullptr && queue.started < queue.inputs.size()) {
    const Pending& next = queue.inputs[queue.started];
    if (next->input.has_watch() && queue.started > 0) return;
    ++queue.started;
    if (next->input.has_watch() || next->input.has_query())
      queue.blocker = next.get();
    if (--next->worlds_to_wait_for == 0) ready_.push_back(next);
  }
}

Pending InputQueue::TakeReady() {
  if (ready_.empty()) return nullptr;
  Pending next = std::move(ready_.front());
  ready_.pop_front();
  return next;
}

void InputQueue::ResumeParked() {
  for (Pending& query : parked_) ready_.push_back(std::move(query));
  parked_.clear();
}

void InputQueue::NoteRun(const PendingInput& input) {
  for (const absl::string_view world : input.worlds) {
    WorldQueue& queue = queues_.at(world);
    if (queue.blocker == &input) queue.blocker = nullptr;
    Advance(queue);
  }
}

bool InputQueue::IsFirst(const PendingInput& input) const {
  return input.worlds.empty() ||
         queues_.at(input.worlds[0]).inputs.front().get() == &input;
}

// Only a watch has several worlds, and nothing behind it has started.
Pending InputQueue::Retire(const PendingInput& input) {
  Pending next;
  for (const absl::string_view world : input.worlds) {
    const auto entry = queues_.find(world);
    WorldQueue& queue = entry->second;
    if (queue.blocker == &input) queue.blocker = nullptr;
    queue.inputs.pop_front();
    --queue.started;
    Advance(queue);
    if (queue.inputs.empty()) {
      queues_.erase(entry);
    } else if (queue.inputs.front()->early_reply != nullptr) {
      next = queue.inputs.front();
    }
  }
  return next;
}

}  // namespace physd::server
