#ifndef PHYSD_CLIENTS_CPP_INPUT_QUEUE_H_
#define PHYSD_CLIENTS_CPP_INPUT_QUEUE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "clients/cpp/retry.h"
#include "clients/cpp/ticket.h"
#include "physd/v1/stream.pb.h"

namespace physd::client {

// The most that the daemon takes in one request.
inline constexpr int kMostInputs = 10'000;
// Every daemon takes a request of this size. A larger input may end the call,
// so it travels alone, once all before it are answered, and nothing follows it
// that could not be sent again.
inline constexpr size_t kSafeRequestBytes = 1 << 20;

// With its field number and its length, which take at most 6.
inline size_t BytesInRequest(const v1::Input& input) {
  return input.ByteSizeLong() + 6;
}

struct PendingInput {
  v1::Input input;
  std::string world;
  // What it adds to a request.
  size_t bytes = 0;
  // Null once it has been given up. If it has been written it then stays, since
  // the daemon may still do it.
  std::shared_ptr<Ticket> ticket;
  Time deadline = Time::max();
  std::optional<Time> first_sent;
  // For a large input, the calls that have ended with it unanswered.
  int breaks = 0;
  // A later restore may have made the daemon forget its request id.
  bool precedes_restore = false;
  // When it is given up, which may be before its deadline.
  Time expiry = Time::max();
  // The session made it, and it means nothing on another call.
  bool is_own = false;
};

// The inputs for one shard that have no reply yet, with the rules for which are
// sent again after a break.
class InputQueue {
 public:
  // Is given each input's outcome once, and must take its ticket. It must not
  // use the queue.
  using Finisher =
      std::function<void(PendingInput&, absl::StatusOr<v1::Reply>)>;

  explicit InputQueue(Finisher finish) : finish_(std::move(finish)) {}

  bool empty() const { return inputs_.empty(); }
  bool Has(uint64_t tag) const { return inputs_.contains(tag); }
  Time NextExpiry() const;

  // Tags must rise.
  void Add(PendingInput pending);
  // Gives `write` one request of inputs that are not yet written, if there are
  // any with a tag of up to `last_tag`.
  void Write(uint64_t last_tag,
             const std::function<void(const v1::ExchangeRequest&)>& write);
  // Returns the input that it answers, even if that was given up.
  std::optional<v1::Input> Answer(v1::Reply reply);

  void GiveUp(uint64_t tag, const absl::Status& status);
  void GiveUpExpired(Time now);
  void FailAll(const absl::Status& status);
  // The call has ended. What is safe to send again counts as not yet written.
  void Break(const absl::Status& cause);

 private:
  using Inputs = std::map<uint64_t, PendingInput>;

  // The large input that has been written and has no reply, or null.
  PendingInput* UnansweredLarge();
  void JudgeLarge(PendingInput& large, const absl::Status& cause);
  void NoteWritten(Inputs::iterator entry);
  void SetExpiry(PendingInput& pending, Time expiry);
  void Finish(PendingInput& pending, absl::StatusOr<v1::Reply> outcome);

  const Finisher finish_;
  // By tag.
  Inputs inputs_;
  // Those with a tag of up to this have been written on the present call.
  uint64_t written_tag_ = 0;
  // With their tags.
  std::set<std::pair<Time, uint64_t>> expiries_;
  absl::Status last_break_;
};

}  // namespace physd::client

#endif  // PHYSD_CLIENTS_CPP_INPUT_QUEUE_H_
