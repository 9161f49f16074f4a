#include "server/rpc/raw_service.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace physd::rpc {

RawService::RawService(const google::protobuf::ServiceDescriptor& type,
                       Methods methods) {
  for (int i = 0; i < type.method_count(); ++i) {
    const std::string& name = type.method(i)->name();
    methods_.push_back({type.method(i),
                        absl::StrCat("/", type.full_name(), "/", name),
                        std::move(methods.at(name))});
  }
  // As generated code does. The kind decides only whether gRPC reads the first
  // request itself.
  using grpc::internal::RpcMethod;
  for (const Method& method : methods_) {
    AddMethod(new grpc::internal::RpcServiceMethod(
        method.path.c_str(),
        method.type->client_streaming() ? RpcMethod::BIDI_STREAMING
                                        : RpcMethod::SERVER_STREAMING,
        nullptr));
    MarkMethodRaw(method.type->index());
  }
}

void RawService::Start(Queue& queue) {
  for (const Method& method : methods_) {
    for (int i = 0; i < queue.thread_count(); ++i) Await(queue, method);
  }
}

// Calls that come while no reactor waits are held by gRPC, in order.
void RawService::Await(Queue& queue, const Method& method) {
  const auto ask = [&](grpc::ServerContext* context, grpc::ByteBuffer* input,
                       Reactor::Stream* stream, void* tag) {
    const int index = method.type->index();
    grpc::ServerCompletionQueue* events = queue.events();
    method.type->client_streaming()
        ? RequestAsyncBidiStreaming(index, context, stream, events, events, tag)
        : RequestAsyncServerStreaming(index, context, input, stream, events,
                                      events, tag);
  };
  method.make(method.type->name().c_str())
      ->Await(queue, ask, [this, &queue, &method] { Await(queue, method); });
}

}  // namespace physd::rpc
