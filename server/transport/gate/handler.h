#ifndef PHYSD_SERVER_TRANSPORT_GATE_HANDLER_H_
#define PHYSD_SERVER_TRANSPORT_GATE_HANDLER_H_

#include <atomic>
#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "google/protobuf/arena.h"
#include "server/scheduling/memory_budget.h"
#include "server/service/grant.h"
#include "server/transport/gate/gate.h"
#include "server/transport/gate/port_call.h"

namespace physd::gate {

// What the daemon does with one call of WorldService, whichever port it came
// by. The port owns it, and tells it what happens to the call.
class Handler {
 public:
  // All three must outlive it.
  struct Setting {
    const Gate& gate;
    PortCall& call;
    const char* method;
  };

  explicit Handler(const Setting& setting)
      : gate(setting.gate), call(setting.call), method_(setting.method) {}
  virtual ~Handler() = default;

  // Whether the caller's token still grants what it did at first. Ask before
  // the start, and then for each message either way.
  absl::Status Admit();
  // For the metrics, once, whether or not the call has started.
  void CountEnd(const absl::Status& status) const;

  // Call it through Gate::WhenParsable, once the request has come unless there
  // may be many. Call none of the others until it has returned.
  virtual void OnStart() = 0;
  virtual void OnRead(bool /*ok*/) {}
  virtual void OnWritten(bool /*ok*/) {}
  // The client has gone, or has been refused. It may come more than once.
  virtual void OnCancel() {}

 protected:
  const server::Grant& grant() const { return grant_; }

  // Parses the input within the limits on its decoded size and on memory. A
  // batch is hundreds of small messages, so it gets an arena.
  template <typename Request>
  absl::StatusOr<std::shared_ptr<const Request>> Parse() const {
    const auto parsed = std::make_shared<Parsed>();
    auto* request =
        static_cast<Request*>(Request::default_instance().New(&parsed->arena));
    PHYSD_RETURN_IF_ERROR(Parse(*request, parsed->memory));
    return std::shared_ptr<const Request>(parsed, request);
  }

  template <typename Request>
  absl::StatusOr<std::shared_ptr<const Request>> ParseAndAuthorize() const {
    auto request = Parse<Request>();
    PHYSD_RETURN_IF_ERROR(request.status());
    PHYSD_RETURN_IF_ERROR(server::Authorize(grant_, **request));
    return request;
  }

  const Gate& gate;
  PortCall& call;

 private:
  struct Parsed {
    google::protobuf::Arena arena;
    server::Reservation memory;
  };

  absl::Status Parse(google::protobuf::Message& request,
                     server::Reservation& memory) const;

  const char* const method_;
  server::Grant grant_;
  // Of the tokens, when the call was last admitted.
  std::atomic<uint64_t> version_ = 0;
};

}  // namespace physd::gate

#endif  // PHYSD_SERVER_TRANSPORT_GATE_HANDLER_H_
