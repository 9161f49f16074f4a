#ifndef PHYSD_TESTS_SERVER_EXCHANGER_H_
#define PHYSD_TESTS_SERVER_EXCHANGER_H_

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "tests/server/mirror.h"
#include "tests/server/service_test.h"

namespace physd::test {

// An Exchange stream, with a mirror for each subscription's id.
class Exchanger {
 public:
  explicit Exchanger(Stub& stub) {
    context_.set_deadline(Deadline());
    stream_ = stub.Exchange(&context_);
  }
  ~Exchanger() {
    context_.TryCancel();
    while (Read()) continue;
    stream_->Finish();
  }

  // Sends the inputs in one request, and reads until all have been answered.
  std::vector<v1::Reply> SendAll(const std::vector<std::string>& inputs) {
    v1::ExchangeRequest request;
    for (const std::string& input : inputs)
      *request.add_inputs() = Parse<v1::Input>(input);
    replies_.clear();
    EXPECT_TRUE(stream_->Write(request));
    while (replies_.size() < inputs.size() && Read()) continue;
    replies_.resize(inputs.size());
    return replies_;
  }

  // The input must succeed. Returns the frames that a paused world "w" has sent
  // since the last call.
  std::vector<v1::Frame> Send(const std::string& input) {
    const v1::Reply reply = SendAll({input, "query { world: 'w' }"})[0];
    EXPECT_EQ(reply.code(), 0) << reply.message();
    return std::exchange(frames_, {});
  }

  v1::Frame NextFrame() {
    while (frames_.empty() && Read()) continue;
    if (frames_.empty()) return {};
    v1::Frame frame = frames_.front();
    frames_.erase(frames_.begin());
    return frame;
  }

  const Mirror& mirror(uint64_t id) { return mirrors_[id]; }

 private:
  bool Read() {
    v1::ExchangeResponse message;
    if (!stream_->Read(&message)) return false;
    for (const v1::Output& output : message.outputs())
      output.has_frame() ? Take(output.frame())
                         : replies_.push_back(output.reply());
    parts_ += message.frame_part().data();
    if (!message.frame_part().last()) return true;
    v1::Frame frame;
    EXPECT_TRUE(frame.ParseFromString(std::exchange(parts_, "")));
    Take(frame);
    return true;
  }

  void Take(v1::Frame frame) {
    frames_.push_back(frame);
    Mirror& mirror = mirrors_[frame.subscription()];
    if (frame.whole() != v1::WHOLE_REASON_UNSPECIFIED) {
      mirror = {};
      frame.set_whole(v1::WHOLE_REASON_FIRST);
      frame.clear_events();
    }
    mirror.Take(frame);
  }

  grpc::ClientContext context_;
  std::unique_ptr<
      grpc::ClientReaderWriter<v1::ExchangeRequest, v1::ExchangeResponse>>
      stream_;
  std::string parts_;
  std::vector<v1::Reply> replies_;
  std::vector<v1::Frame> frames_;
  std::map<uint64_t, Mirror> mirrors_;
};

}  // namespace physd::test

#endif  // PHYSD_TESTS_SERVER_EXCHANGER_H_
