#ifndef PHYSD_CLIENTS_CPP_ASYNC_EXCHANGE_H_
#define PHYSD_CLIENTS_CPP_ASYNC_EXCHANGE_H_

#include <memory>
#include <optional>

#include "clients/cpp/connection.h"
#include "clients/cpp/frame_assembler.h"

namespace physd::client {

// What a tag of the completion queue points to. Whoever takes it from the queue
// stores there what the queue said.
struct Operation {
  void* Begin() {
    pending = true;
    return this;
  }

  bool pending = false;
  bool ok = true;
};

// One Exchange call, on which nothing waits. Call Poll after each event of the
// queue, until it has finished; only then may it be destroyed.
class AsyncExchange {
 public:
  // `connection` must outlive it.
  AsyncExchange(const Connection& connection, Route route,
                grpc::CompletionQueue& queue);

  // Returns any response that has come, with its frames complete.
  std::optional<v1::ExchangeResponse> Poll();
  // Asks for the next response, unless that has been done.
  void Read();
  bool CanWrite() const;
  // The request need not outlive this.
  void Write(const v1::ExchangeRequest& request);
  void Cancel();

  bool finished() const { return finishing_ && !finish_.pending; }
  // Why it finished.
  absl::Status status() const;

 private:
  bool IsOpen() const { return !start_.pending && start_.ok && read_.ok; }
  absl::Status Assemble();
  void ExplainRefusal();

  const Connection& connection_;
  const Route route_;
  grpc::CompletionQueue& queue_;
  grpc::ClientContext context_;
  std::unique_ptr<
      grpc::ClientAsyncReaderWriter<v1::ExchangeRequest, v1::ExchangeResponse>>
      stream_;
  Operation start_;
  Operation read_;
  Operation write_;
  Operation finish_;
  // A read has begun whose result has not been taken.
  bool reading_ = false;
  bool answered_ = false;
  bool cancelled_ = false;
  bool finishing_ = false;
  v1::ExchangeResponse response_;
  FrameAssembler assembler_;
  absl::Status assembly_;
  grpc::Status status_;
  // The call of ExplainRefusal.
  grpc::ClientContext probe_context_;
  std::unique_ptr<grpc::ClientAsyncResponseReader<v1::GetDaemonResponse>>
      probe_;
  v1::GetDaemonResponse probe_response_;
  grpc::Status probe_status_;
};

}  // namespace physd::client

#endif  // PHYSD_CLIENTS_CPP_ASYNC_EXCHANGE_H_
