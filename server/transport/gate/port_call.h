#ifndef PHYSD_SERVER_TRANSPORT_GATE_PORT_CALL_H_
#define PHYSD_SERVER_TRANSPORT_GATE_PORT_CALL_H_

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "server/base/printable.h"
#include "server/streaming/packets.h"

namespace physd::gate {

// A port's side of one call, which moves its bytes for a Handler. It lives
// until it has been ended, exactly once, by Reply or Finish. It may have one
// read and one write under way. Any thread may start those, and none blocks.
class PortCall {
 public:
  // Gives the bytes that go before a packet in its message.
  using HeaderOf = std::string (*)(const server::Packet&);

  virtual ~PortCall() = default;

  // The value of that header, or nothing.
  virtual std::string_view authorization() const = 0;
  // As access::PeerAddress gives it.
  virtual std::string peer() const = 0;
  virtual bool cancelled() const = 0;
  // Keeps the call and its handler, even after its end.
  virtual std::shared_ptr<void> KeepAlive() = 0;

  // The input is the only request, or the last that was read.
  virtual size_t input_size() const = 0;
  // Passes it in one piece, which may be a copy.
  virtual absl::Status WithInput(
      absl::FunctionRef<absl::Status(std::string_view)> use) const = 0;
  // Frees it. Read does so too.
  virtual void DropInput() = 0;

  // Leads to Handler::OnRead, but not before it has returned.
  virtual void Read() = 0;
  // Sends the packets as one message, in which heartbeats take no bytes.
  // Handler::OnWritten may be called before it returns.
  virtual void Write(const server::Packets& packets, HeaderOf header_of) = 0;
  // Makes the write that is under way fail.
  virtual void Abort() = 0;
  // Sends a last message, with OK.
  virtual void Reply(const google::protobuf::Message& response) = 0;
  virtual void Finish(const absl::Status& status) = 0;
};

// A status's message as a port sends it. In gRPC it travels in a header, where
// a byte may take three, and clients take only 8 KiB of headers.
inline std::string MessageOf(const absl::Status& status) {
  constexpr size_t kLongestMessage = 2000;
  const absl::string_view message = status.message();
  return server::Printable({message.data(), message.size()}, kLongestMessage);
}

}  // namespace physd::gate

#endif  // PHYSD_SERVER_TRANSPORT_GATE_PORT_CALL_H_
