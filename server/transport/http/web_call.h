#ifndef PHYSD_SERVER_TRANSPORT_HTTP_WEB_CALL_H_
#define PHYSD_SERVER_TRANSPORT_HTTP_WEB_CALL_H_

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "server/transport/gate/port_call.h"
#include "server/transport/gate/uploads.h"

namespace physd::gate {
class Gate;
class Handler;
struct Method;
}  // namespace physd::gate

namespace physd::http {

// Carries a browser's call between the web port and the gate's handler. It has
// one request, even on an Exchange. Its public methods are for the port's
// thread, and whatever the handler asks on other threads is posted there.
class WebCall final : public std::enable_shared_from_this<WebCall>,
                      private gate::PortCall {
 public:
  using Task = std::function<void()>;
  using Take = std::function<void(std::optional<std::string>)>;

  struct Setting {
    // Queues a task for the port's thread, which runs for as long as this
    // lives.
    std::function<void(Task)> post;
    std::string authorization;
    std::string peer;
    std::string request;
    // It counts the request.
    std::unique_ptr<gate::Upload> upload;
  };

  WebCall(const gate::Gate& gate, const gate::Method& method, Setting setting);
  ~WebCall() override;

  void Start();
  // Calls `take` with the next message, or with nothing at the end. The message
  // before it then counts as sent.
  void Next(Take take);
  // Ends it for the client at once, unless it has ended, and cancels its work.
  void Stop(const absl::Status& reason);
  // Once Next has given nothing.
  absl::Status status() const;

 private:
  std::string_view authorization() const override {
    return setting_.authorization;
  }
  std::string peer() const override { return setting_.peer; }
  bool cancelled() const override { return cancelled_; }
  std::shared_ptr<void> KeepAlive() override { return shared_from_this(); }
  size_t input_size() const override { return setting_.request.size(); }
  absl::Status WithInput(
      absl::FunctionRef<absl::Status(std::string_view)> use) const override {
    return use(setting_.request);
  }
  void DropInput() override;
  void Read() override;
  void Write(const server::Packets& packets, HeaderOf header_of) override;
  void Abort() override;
  void Reply(const google::protobuf::Message& response) override;
  void Finish(const absl::Status& status) override;

  // Runs `task` on the port's thread, once the handler's OnStart has returned.
  void Post(Task task);
  void OnStarted();
  void BeginWrite(std::string message);
  void EndWrite(bool ok);
  void End(const absl::Status& status);
  void Deliver();

  // It is first so that it goes last: the port then outlives all the rest.
  Setting setting_;
  const gate::Gate& gate_;
  const std::unique_ptr<gate::Handler> handler_;
  std::atomic<bool> cancelled_ = false;

  // The rest belongs to the port's thread.
  std::shared_ptr<WebCall> until_ended_;
  bool started_ = false;
  std::vector<Task> after_start_;
  bool request_was_read_ = false;
  // From the handler's Write until its OnWritten.
  bool writing_ = false;
  // A message that has not been taken, and whoever waits for one.
  std::optional<std::string> output_;
  Take take_;
  // As the client is told.
  std::optional<absl::Status> outcome_;
};

}  // namespace physd::http

#endif  // PHYSD_SERVER_TRANSPORT_HTTP_WEB_CALL_H_
