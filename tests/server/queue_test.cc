#include "server/transport/rpc/queue.h"

#include <future>
#include <optional>
#include <thread>

#include "grpcpp/alarm.h"
#include "grpcpp/server_builder.h"
#include "gtest/gtest.h"

namespace physd::test {
namespace {

using std::chrono::milliseconds;

class QueueTest : public testing::Test {
 protected:
  // Where a tag was completed, and how.
  using Outcome = std::pair<std::thread::id, bool>;

  static rpc::Queue::Then Tell(std::promise<Outcome>& outcome) {
    return
        [&](bool ok) { outcome.set_value({std::this_thread::get_id(), ok}); };
  }

  void RingIn(milliseconds delay, grpc::Alarm& alarm, void* tag) {
    alarm.Set(queue->events(), std::chrono::system_clock::now() + delay, tag);
  }

  static constexpr milliseconds kOverdue{-1000};
  const std::thread::id here = std::this_thread::get_id();
  grpc::Alarm first;
  grpc::Alarm second;
  std::promise<Outcome> own;
  std::promise<Outcome> other;
  std::optional<rpc::Queue> queue{
      std::in_place, grpc::ServerBuilder().AddCompletionQueue(), 1};
};

TEST_F(QueueTest, WhatIsOverAtOnceIsCompletedByTheThreadThatTriedIt) {
  queue->Try([&](void* tag) { RingIn(kOverdue, first, tag); }, Tell(own));
  EXPECT_EQ(own.get_future().get(), Outcome(here, true));
}

TEST_F(QueueTest, ATryPassesOnAnotherTagWithItsResult) {
  RingIn(std::chrono::hours(1), second, queue->Tag(Tell(other)));
  queue->Try(
      [&](void* tag) {
        second.Cancel();
        RingIn(milliseconds(20), first, tag);
      },
      Tell(own));
  const auto [thread, ok] = other.get_future().get();
  EXPECT_NE(thread, here);
  EXPECT_FALSE(ok);
  EXPECT_TRUE(own.get_future().get().second);
}

TEST_F(QueueTest, TriesDoNotNest) {
  queue->Try([&](void* tag) { RingIn(kOverdue, first, tag); },
             [&](bool /*ok*/) {
               queue->Try([&](void* tag) { RingIn(kOverdue, second, tag); },
                          Tell(other));
             });
  EXPECT_NE(other.get_future().get().first, here);
}

TEST_F(QueueTest, ItsLastTagsMayStartOthers) {
  rpc::Queue& stopping = *queue;
  RingIn(milliseconds(50), first, stopping.Tag([&](bool /*ok*/) {
    second.Set(stopping.events(), std::chrono::system_clock::now(),
               stopping.Tag(Tell(other)));
  }));
  queue.reset();
  EXPECT_TRUE(other.get_future().get().second);
}

}  // namespace
}  // namespace physd::test
