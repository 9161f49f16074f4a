#include "clients/physctl/load/plan/recording.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "clients/physctl/load/plan/recording_file.h"
#include "physd/v1/snapshot.pb.h"

namespace physd::physctl::load {
namespace {

// Turns ticks into seconds, across changes of the tick rate.
class TickTimes {
 public:
  TickTimes(uint64_t first_tick, double rate_hz)
      : spans_{{first_tick, {0, 1 / rate_hz}}} {}

  // Commands must be followed in order.
  void Follow(const v1::Command& command, uint64_t tick) {
    if (!command.has_update_settings()) return;
    const v1::WorldSettings& settings = command.update_settings();
    const auto& defaults = command.restore_defaults().paths();
    double rate_hz = settings.tick_rate_hz();
    if (rate_hz <= 0 && std::ranges::count(defaults, "tick_rate_hz") > 0)
      rate_hz = kDefaultTickRateHz;
    if (rate_hz > 0)
      spans_.insert_or_assign(tick, Span{TimeOf(tick, 0), 1 / rate_hz});
  }

  // When `tick` steps had been taken, and a share of the next period had
  // passed.
  double TimeOf(uint64_t tick, double share) const {
    const auto& [first, span] = *std::prev(spans_.upper_bound(tick));
    return span.start +
           (static_cast<double>(tick - first) + share) * span.period;
  }

 private:
  struct Span {
    double start;
    double period;
  };

  // By their first ticks.
  std::map<uint64_t, Span> spans_;
};

class RecordingBuilder {
 public:
  explicit RecordingBuilder(RecordingFields fields)
      : fields_(std::move(fields)),
        times_(fields_.first_tick, fields_.tick_rate_hz) {}

  absl::StatusOr<Recording> Build() && {
    for (const std::string* piece : fields_.scripts) {
      v1::Scene scene;
      if (!scene.ParseFromString(*piece)) return DamagedRecording();
      for (v1::ScriptEntry& entry : *scene.mutable_script())
        if (!AddBatch(entry)) return DamagedRecording();
    }
    std::vector<RecordedInput> batches = std::exchange(inputs_, {});
    for (const std::string* encoded : fields_.reads) {
      v1::RecordedRead read;
      if (!read.ParseFromString(*encoded) || !AddRead(read))
        return DamagedRecording();
    }
    while (!streams_.empty())
      Unsubscribe(streams_.begin()->first, *fields_.last_tick);
    // Each list is in order. Within a tick, the batches go first.
    std::merge(
        std::move_iterator(batches.begin()), std::move_iterator(batches.end()),
        std::move_iterator(inputs_.begin()), std::move_iterator(inputs_.end()),
        std::back_inserter(recording_.inputs),
        [](const auto& one, const auto& other) {
          return one.time < other.time;
        });
    recording_.seconds = times_.TimeOf(*fields_.last_tick, 0);
    recording_.start = std::move(fields_.start);
    return std::move(recording_);
  }

 private:
  bool Covers(uint64_t tick) const {
    return tick >= fields_.first_tick && tick <= *fields_.last_tick;
  }

  // A recording has only the tick, so the input goes in the middle of its
  // period.
  void Add(uint64_t tick, int subscriber, const v1::Input& input) {
    inputs_.push_back({times_.TimeOf(tick, tick < *fields_.last_tick ? 0.5 : 0),
                       subscriber, input.SerializeAsString()});
  }

  bool AddBatch(v1::ScriptEntry& entry) {
    // That is the recorder's own check, and a copy need not stay bit for bit.
    if (!entry.expected_state_hash().empty()) return true;
    const uint64_t tick = entry.tick() - 1;
    if (!Covers(tick)) return false;
    for (const v1::Command& command : entry.commands())
      times_.Follow(command, tick);
    recording_.commands += entry.commands_size();
    v1::Input input;
    input.mutable_apply()->mutable_commands()->Swap(entry.mutable_commands());
    // A batch that comes a tick late may find its target gone.
    input.mutable_apply()->set_skip_missing(true);
    Add(tick, -1, input);
    return true;
  }

  bool AddRead(v1::RecordedRead& read) {
    if (!Covers(read.tick())) return false;
    if (read.has_query()) AddQueries(read);
    if (read.has_subscribed()) Subscribe(read);
    if (read.has_unsubscribed()) Unsubscribe(read.subscription(), read.tick());
    return true;
  }

  void AddQueries(v1::RecordedRead& read) {
    v1::Input input;
    input.mutable_query()->Swap(read.mutable_query());
    for (v1::Query& query : *input.mutable_query()->mutable_queries()) {
      if (query.has_at_tick())
        query.set_at_tick(static_cast<double>(read.tick()) - query.at_tick());
    }
    recording_.queries += input.query().queries_size();
    Add(read.tick(), -1, input);
  }

  void Subscribe(const v1::RecordedRead& read) {
    v1::Input input;
    v1::WatchWorldsRequest& watch = *input.mutable_watch() = read.subscribed();
    // It has the world to itself on its stream, so it needs no id. If it is
    // open already, these are its new options.
    watch.clear_subscription();
    watch.set_in_place(streams_.contains(read.subscription()));
    if (!watch.in_place()) {
      if (free_streams_.empty()) free_streams_.insert(recording_.subscribers++);
      streams_[read.subscription()] =
          free_streams_.extract(free_streams_.begin()).value();
    }
    Add(read.tick(), streams_[read.subscription()], input);
  }

  void Unsubscribe(uint64_t subscription, uint64_t tick) {
    const auto open = streams_.extract(subscription);
    if (!open) return;
    free_streams_.insert(open.mapped());
    v1::Input input;
    input.set_unwatch("");
    Add(tick, open.mapped(), input);
  }

  RecordingFields fields_;
  TickTimes times_;
  Recording recording_;
  // The batches, and then the reads, until the two are merged.
  std::vector<RecordedInput> inputs_;
  // Of the open subscriptions, by their numbers in the file.
  std::map<uint64_t, int> streams_;
  std::set<int> free_streams_;
};

}  // namespace

absl::StatusOr<Recording> ParseRecording(std::string_view file) {
  absl::StatusOr<RecordingFields> fields = SplitRecording(file);
  if (!fields.ok()) return fields.status();
  return RecordingBuilder(*std::move(fields)).Build();
}

}  // namespace physd::physctl::load
