// The estimate of what gRPC holds, with the test in gRPC's place on a socket.
#include "server/transport/gate/uploads.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <string>
#include <thread>

#include "gtest/gtest.h"
#include "server/scheduling/services.h"
#include "server/transport/access/byte_counters.h"

namespace physd::test {
namespace {

class UploadEstimate : public testing::Test {
 protected:
  static constexpr int64_t kMib = 1 << 20;

  UploadEstimate() {
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
    uploads.AddConnection(ends[0], "key", /*is_unix_socket=*/true);
  }
  ~UploadEstimate() override {
    for (const int end : ends) close(end);
  }

  gate::Upload Begin(gate::Uploads::Kind kind) {
    return {uploads, "key", kind, [](const absl::Status& /*refusal*/) {}};
  }

  void Receive(int64_t bytes) {
    std::string piece(4096, 'x');
    for (; bytes > 0; bytes -= std::ssize(piece)) {
      ASSERT_EQ(write(ends[1], piece.data(), piece.size()), piece.size());
      ASSERT_EQ(read(ends[0], piece.data(), piece.size()), piece.size());
    }
  }

  // Waits for that answer to whether the budget has room for so much.
  bool RoomBecomes(bool expected, int64_t bytes) {
    for (int attempt = 0; attempt < 2000; ++attempt) {
      if (gate::Upload(uploads).Hold(bytes).ok() == expected) return true;
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    return false;
  }

  std::array<int, 2> ends = {};
  gate::PortMetrics metrics{[](const std::string& /*line*/) {}};
  // A budget of 8 MiB.
  gate::Uploads uploads{{.memory_mib = 32}, metrics};
};

TEST_F(UploadEstimate, AnIdleStreamIsNotLeftWithTheBytesOfARequest) {
  const gate::Upload stream = Begin(gate::Uploads::Kind::kStream);
  Receive(3 * kMib);
  ASSERT_TRUE(RoomBecomes(false, 5 * kMib + kMib / 2));

  const gate::Upload next = Begin(gate::Uploads::Kind::kRequest);
  EXPECT_TRUE(Begin(gate::Uploads::Kind::kRequest).Hold(3 * kMib).ok());
  EXPECT_TRUE(RoomBecomes(true, 8 * kMib));
}

TEST_F(UploadEstimate, AUnixSocketIsCountedPastTheRangeOfItsOffset) {
  std::string piece(128 << 10, 'x');
  access::UnixReadCounter counter(ends[0]);
  for (int64_t total = 0; total <= INT32_MAX;) {
    const int64_t bytes =
        send(ends[1], piece.data(), piece.size(), MSG_DONTWAIT);
    ASSERT_EQ(recv(ends[0], piece.data(), bytes, MSG_WAITALL), bytes);
    ASSERT_EQ(counter.Take(), bytes);
    total += bytes;
  }
}

}  // namespace
}  // namespace physd::test
