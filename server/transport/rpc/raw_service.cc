#include "server/transport/rpc/raw_service.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace physd::rpc {

RawService::RawService(const google::protobuf::ServiceDescriptor& type,
                       Methods methods,
                       const std::optional<std::string>& name) {
  for (int i = 0; i < type.method_count(); ++i) {
    const std::string& method = type.method(i)->name();
    methods_.push_back(
        {type.method(i),
         absl::StrCat("/", name.value_or(type.full_name()), "/", method),
         std::move(methods.at(method))});
  }
  // As generated code does, but as streams both ways. For any other kind gRPC
  // would read the first request itself, before the token could be checked.
  for (const Method& method : methods_) {
    AddMethod(new grpc::internal::RpcServiceMethod(
        method.path.c_str(), grpc::internal::RpcMethod::BIDI_STREAMING,
        nullptr));
    MarkMethodRaw(method.type->index());
  }
}

void RawService::Start(Queue& queue, gate::Uploads& uploads) {
  for (const Method& method : methods_) {
    for (int i = 0; i < queue.thread_count(); ++i)
      Await({&queue, &uploads, method.type->client_streaming()}, method);
  }
}

// Calls that come while no reactor waits are held by gRPC, in order.
void RawService::Await(const Reactor::Setting& setting, const Method& method) {
  const auto ask = [&](grpc::ServerContext* context, Reactor::Stream* stream,
                       void* tag) {
    grpc::ServerCompletionQueue* events = setting.queue->events();
    RequestAsyncBidiStreaming(method.type->index(), context, stream, events,
                              events, tag);
  };
  method.make()->Await(setting, ask,
                       [this, setting, &method] { Await(setting, method); });
}

}  // namespace physd::rpc
