#ifndef PHYSD_TESTS_SERVER_SIMULATION_SUBSCRIBER_H_
#define PHYSD_TESTS_SERVER_SIMULATION_SUBSCRIBER_H_

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "server/frames/frame_encoder.h"
#include "tests/server/messages.h"
#include "tests/server/mirror.h"

namespace physd::test {

// The frames of one set of options, with no stream between them and a mirror.
class Subscriber {
 public:
  // An empty `interest` is no filter.
  Subscriber(const server::Model& model, const std::string& interest)
      : model_(model) {
    if (!interest.empty())
      filter_.emplace(model, Parse<v1::Interest>(interest));
    std::string bytes;
    server::AppendWholeWorld(model, filter(), bytes);
    v1::Frame frame;
    EXPECT_TRUE(frame.ParseFromString(bytes));
    frame.set_whole(v1::WHOLE_REASON_FIRST);
    Take(frame);
  }

  void Follow(const std::shared_ptr<server::TickChanges>& tick) {
    owed_.Merge(filter_ ? filter_->Follow(tick) : tick->changes());
  }

  // Gives the mirror all that it is owed, as one frame.
  v1::Frame Read() {
    v1::Frame frame;
    server::WriteChanges(model_, filter(), std::exchange(owed_, {}), {},
                         &frame);
    Take(frame);
    return frame;
  }

  const Mirror& mirror() const { return mirror_; }

 private:
  const server::InterestFilter* filter() const {
    return filter_ ? &*filter_ : nullptr;
  }

  void Take(v1::Frame& frame) {
    frame.set_sequence(mirror_.sequence + 1);
    mirror_.Take(frame);
  }

  const server::Model& model_;
  std::optional<server::InterestFilter> filter_;
  server::Changes owed_;
  Mirror mirror_;
};

// Takes the model's changes, and calls publish(tick) with them.
template <typename Publish>
void PublishChanges(server::Model& model, Publish publish) {
  server::Changes changes = model.TakeChanges();
  changes.NoteSleepers(model.world());
  publish(std::make_shared<server::TickChanges>(model, changes));
}

}  // namespace physd::test

#endif  // PHYSD_TESTS_SERVER_SIMULATION_SUBSCRIBER_H_
