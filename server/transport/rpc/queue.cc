#include "server/transport/rpc/queue.h"

#include <utility>

#include "grpcpp/alarm.h"

namespace physd::rpc {

namespace {

// What a tag points to. Its address may be used again, but not its serial.
struct Operation {
  Queue::Then then;
  uint64_t serial;
};

Operation* OperationOf(void* tag) { return static_cast<Operation*>(tag); }

gpr_timespec AtOnce() { return gpr_inf_past(GPR_CLOCK_MONOTONIC); }

}  // namespace

Queue::Queue(std::unique_ptr<grpc::ServerCompletionQueue> events, int threads)
    : events_(std::move(events)) {
  for (int i = 0; i < threads; ++i) {
    threads_.emplace_back([this] {
      void* tag = nullptr;
      for (bool ok = false; events_->Next(&tag, &ok);) Complete(tag, ok);
    });
  }
}

// gRPC aborts if an operation starts on a queue that has been shut down.
Queue::~Queue() {
  for (int count = 0; (count = tag_count_) > 0;) tag_count_.wait(count);
  events_->Shutdown();
}

void* Queue::Tag(Then then) {
  ++tag_count_;
  return new Operation{std::move(then), ++last_serial_};
}

void Queue::Drop(void* tag) {
  delete OperationOf(tag);
  if (--tag_count_ == 0) tag_count_.notify_all();
}

std::shared_ptr<void> Queue::Hold() {
  return {Tag(nullptr), [this](void* tag) { Drop(tag); }};
}

void Queue::After(std::chrono::milliseconds delay, Then then) {
  const auto alarm = std::make_shared<grpc::Alarm>();
  alarm->Set(
      events(), gpr_time_from_millis(delay.count(), GPR_TIMESPAN),
      Tag([alarm, then = std::move(then)](bool ok) mutable { then(ok); }));
}

void Queue::Complete(void* tag, bool ok) {
  OperationOf(tag)->then(ok);
  Drop(tag);
}

void Queue::Try(absl::FunctionRef<void(void*)> start, Then then) {
  // Or a stream that always has more to write would keep this thread.
  thread_local bool trying = false;
  void* const own = Tag(std::move(then));
  if (std::exchange(trying, true)) return start(own);
  const uint64_t serial = OperationOf(own)->serial;
  void* tag = nullptr;
  bool ok = false;
  if (events_->DoThenAsyncNext([&] { start(own); }, &tag, &ok, AtOnce()) ==
      grpc::CompletionQueue::GOT_EVENT)
    OperationOf(tag)->serial == serial ? Complete(tag, ok) : PutBack(tag, ok);
  trying = false;
}

// Another call's reaction might need what the caller of Try holds.
void Queue::PutBack(void* tag, bool ok) {
  const auto alarm = std::make_shared<grpc::Alarm>();
  alarm->Set(events(), AtOnce(),
             Tag([this, alarm, tag, ok](bool /*rang*/) { Complete(tag, ok); }));
}

}  // namespace physd::rpc
