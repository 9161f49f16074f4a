#include "clients/cpp/input_queue.h"

#include <algorithm>
#include <iterator>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "physd/error_details.h"

namespace physd::client {
namespace {

// A proxy may lose the daemon's refusal, so a large input is given up after
// this many breaks.
constexpr int kMostBreaks = 3;

// The daemon cannot tell a repeat of these from a new one.
bool IsUnrepeatable(const v1::Input& input) {
  return input.has_step() || input.has_save() || input.has_restore() ||
         input.has_pause();
}

// Whether `cause` says that the daemon takes no request of this size.
bool IsPastLimit(size_t bytes, const absl::Status& cause) {
  absl::string_view text = cause.message();
  size_t limit = 0;
  return absl::ConsumePrefix(&text, "a request may take at most ") &&
         absl::SimpleAtoi(text.substr(0, text.find(' ')), &limit) &&
         bytes > limit;
}

}  // namespace

Time InputQueue::NextExpiry() const {
  return expiries_.empty() ? Time::max() : expiries_.begin()->first;
}

void InputQueue::Add(PendingInput pending) {
  SetExpiry(pending, pending.deadline);
  const uint64_t tag = pending.input.tag();
  inputs_.emplace_hint(inputs_.end(), tag, std::move(pending));
}

void InputQueue::Write(
    uint64_t last_tag,
    const std::function<void(const v1::ExchangeRequest&)>& write) {
  // The request only borrows the inputs, which are kept to be sent again.
  v1::ExchangeRequest request;
  auto& borrowed = *request.mutable_inputs();
  size_t bytes = 0;
  for (auto entry = inputs_.upper_bound(written_tag_);
       entry != inputs_.end() && entry->first <= last_tag &&
       borrowed.size() < kMostInputs;
       ++entry) {
    bytes += entry->second.bytes;
    if (bytes > kSafeRequestBytes && entry != inputs_.begin()) break;
    if (IsUnrepeatable(entry->second.input) && UnansweredLarge()) break;
    borrowed.UnsafeArenaAddAllocated(&entry->second.input);
    NoteWritten(entry);
  }
  if (!borrowed.empty()) write(request);
  while (!borrowed.empty()) borrowed.UnsafeArenaReleaseLast();
}

void InputQueue::NoteWritten(Inputs::iterator entry) {
  PendingInput& pending = entry->second;
  written_tag_ = entry->first;
  if (!pending.first_sent) pending.first_sent = Clock::now();
  SetExpiry(pending, pending.deadline);
  if (!pending.input.has_restore()) return;
  // The world's restore before this one has marked those before it.
  for (auto earlier = std::reverse_iterator(entry); earlier != inputs_.rend();
       ++earlier) {
    PendingInput& other = earlier->second;
    if (other.world != pending.world) continue;
    if (other.input.has_restore()) break;
    other.precedes_restore = true;
  }
}

std::optional<v1::Input> InputQueue::Answer(v1::Reply reply) {
  auto entry = inputs_.extract(reply.tag());
  if (entry.empty()) return std::nullopt;
  if (reply.code() == 0) {
    Finish(entry.mapped(), std::move(reply));
  } else {
    Finish(entry.mapped(), StatusOf(reply));
  }
  return std::move(entry.mapped().input);
}

void InputQueue::GiveUp(uint64_t tag, const absl::Status& status) {
  const auto entry = inputs_.find(tag);
  if (entry == inputs_.end()) return;
  Finish(entry->second, status);
  if (tag > written_tag_) inputs_.erase(entry);
}

void InputQueue::GiveUpExpired(Time now) {
  while (NextExpiry() <= now) {
    const uint64_t tag = expiries_.begin()->second;
    const PendingInput& pending = inputs_.at(tag);
    GiveUp(tag, pending.expiry == pending.deadline
                    ? absl::DeadlineExceededError("no reply came in time")
                    : OutcomeUnknown(last_break_));
  }
}

void InputQueue::FailAll(const absl::Status& status) {
  for (auto& [tag, pending] : inputs_) Finish(pending, status);
  inputs_.clear();
}

PendingInput* InputQueue::UnansweredLarge() {
  if (inputs_.empty()) return nullptr;
  auto& [tag, oldest] = *inputs_.begin();
  return tag <= written_tag_ && oldest.bytes > kSafeRequestBytes ? &oldest
                                                                 : nullptr;
}

// Fails it if it would end the next call too.
void InputQueue::JudgeLarge(PendingInput& large, const absl::Status& cause) {
  if (IsPastLimit(large.bytes, cause)) {
    Finish(large, cause);
  } else if (++large.breaks == kMostBreaks) {
    Finish(large, absl::ResourceExhaustedError(absl::StrCat(
                      "the stream ended each time that this was sent, so its ",
                      large.bytes,
                      " bytes may be past the daemon's --max-request-mib; it "
                      "may or may not have been done: ",
                      cause.message())));
  }
}

void InputQueue::Break(const absl::Status& cause) {
  if (PendingInput* large = UnansweredLarge()) JudgeLarge(*large, cause);
  last_break_ = cause;
  // Worlds whose later inputs would be done out of order.
  std::set<std::string> uncertain;
  for (auto entry = inputs_.begin(); entry != inputs_.end();) {
    auto& [tag, pending] = *entry;
    const v1::Input& input = pending.input;
    if (pending.is_own) {
      Finish(pending, v1::Reply());
    } else if (tag <= written_tag_) {
      if (IsUnrepeatable(input)) uncertain.insert(pending.world);
      if (uncertain.contains(pending.world) ||
          (input.has_apply() && pending.precedes_restore)) {
        Finish(pending, OutcomeUnknown(cause));
      } else if (input.has_apply() && pending.ticket) {
        SetExpiry(pending, std::min(pending.deadline,
                                    *pending.first_sent + kResendWindow));
      }
    }
    entry = pending.ticket ? std::next(entry) : inputs_.erase(entry);
  }
  written_tag_ = 0;
}

void InputQueue::SetExpiry(PendingInput& pending, Time expiry) {
  if (expiry == pending.expiry) return;
  expiries_.erase({std::exchange(pending.expiry, expiry), pending.input.tag()});
  if (expiry != Time::max()) expiries_.emplace(expiry, pending.input.tag());
}

void InputQueue::Finish(PendingInput& pending,
                        absl::StatusOr<v1::Reply> outcome) {
  SetExpiry(pending, Time::max());
  if (pending.ticket) finish_(pending, std::move(outcome));
}

}  // namespace physd::client
