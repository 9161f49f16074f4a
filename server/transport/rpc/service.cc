#include "server/transport/rpc/service.h"

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "physd/v1/world_service.pb.h"
#include "server/transport/gate/methods.h"
#include "server/transport/rpc/peers.h"

namespace physd::rpc {

namespace {

using server::Packet;
using SharedPacket = std::shared_ptr<const Packet>;

// The slice keeps the packet alive, and copies nothing.
grpc::Slice SliceOf(const SharedPacket& packet) {
  return {const_cast<char*>(packet->bytes.data()), packet->bytes.size(),
          [](void* owner) { delete static_cast<SharedPacket*>(owner); },
          new SharedPacket(packet)};
}

grpc::ByteBuffer Join(const server::Packets& packets,
                      gate::PortCall::HeaderOf header_of) {
  std::vector<grpc::Slice> slices;
  slices.reserve(2 * packets.size());
  for (const SharedPacket& packet : packets) {
    if (packet->kind == Packet::Kind::kHeartbeat) continue;
    // Freeing a reply may start a read, which must not happen inside gRPC.
    const bool copied = packet->kind == Packet::Kind::kReply;
    slices.emplace_back(copied ? header_of(*packet) + packet->bytes
                               : header_of(*packet));
    if (!copied) slices.push_back(SliceOf(packet));
  }
  return {slices.data(), slices.size()};
}

// Carries a call of WorldService between gRPC and the gate's handler.
class WorldCall final : public Reactor, private gate::PortCall {
 public:
  WorldCall(const gate::Gate& gate, const gate::Method& method)
      : gate_(gate), handler_(method.NewHandler(gate, *this)) {}

 private:
  // What gRPC tells the handler.
  absl::Status Admit() override { return handler_->Admit(); }
  bool IsPublic() const override { return false; }
  void OnEnd(const absl::Status& status) override {
    handler_->CountEnd(status);
  }
  void Schedule(const std::function<void()>& start) override {
    gate_.WhenParsable(input_size(), start);
  }
  void OnStart() override { handler_->OnStart(); }
  void OnRead(bool ok) override { handler_->OnRead(ok); }
  void OnWritten(bool ok) override { handler_->OnWritten(ok); }
  void OnCancel() override { handler_->OnCancel(); }

  // What the handler asks of gRPC.
  std::string_view authorization() const override {
    const auto header = context().client_metadata().find("authorization");
    if (header == context().client_metadata().end()) return {};
    return {header->second.data(), header->second.size()};
  }
  std::string peer() const override { return AddressOfPeer(context().peer()); }
  bool cancelled() const override { return Reactor::cancelled(); }
  std::shared_ptr<void> KeepAlive() override { return shared_from_this(); }
  size_t input_size() const override { return input().Length(); }
  absl::Status WithInput(
      absl::FunctionRef<absl::Status(std::string_view)> use) const override {
    grpc::Slice slice;
    if (!input().TrySingleSlice(&slice).ok() &&
        !input().DumpToSingleSlice(&slice).ok())
      return absl::InvalidArgumentError("the request cannot be parsed");
    return use({reinterpret_cast<const char*>(slice.begin()), slice.size()});
  }
  void DropInput() override { Reactor::DropInput(); }
  void Read() override { Reactor::Read(); }
  void Write(const server::Packets& packets, HeaderOf header_of) override {
    Reactor::Write(Join(packets, header_of));
  }
  void Abort() override { Cancel(); }
  void Reply(const google::protobuf::Message& response) override {
    Reactor::Reply(Serialize(response));
  }
  void Finish(const absl::Status& status) override { Reactor::Finish(status); }

  const gate::Gate& gate_;
  const std::unique_ptr<gate::Handler> handler_;
};

}  // namespace

RawService MakeWorldService(const gate::Gate& gate) {
  RawService::Methods methods;
  for (const gate::Method& method : gate::AllMethods())
    methods[method.name] = [&gate, &method] {
      return std::make_shared<WorldCall>(gate, method);
    };
  return {*v1::StepWorldRequest::descriptor()->file()->service(0),
          std::move(methods)};
}

}  // namespace physd::rpc
