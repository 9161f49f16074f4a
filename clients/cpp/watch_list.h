#ifndef PHYSD_CLIENTS_CPP_WATCH_LIST_H_
#define PHYSD_CLIENTS_CPP_WATCH_LIST_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "clients/cpp/world_cursors.h"
#include "physd/v1/stream.pb.h"

namespace physd::client {

// The subscriptions of an ExchangeStream and their options, so that it can make
// them again after a break. Thread-safe.
class WatchList {
 public:
  WatchList();

  // Whether NoteInput needs to see it.
  static bool Concerns(const v1::Input& input) {
    return input.has_watch() || input.has_unwatch() || input.has_unsubscribe();
  }

  // The caller's tags need not differ, so a watch is sent with a tag that tells
  // its reply from all others. NoteReply puts the caller's back.
  void NoteInput(v1::Input& input);
  void NoteReply(v1::Reply& reply);
  void NoteFrame(const v1::Frame& frame);

  // The first request of a new call, on which no earlier input is answered.
  v1::ExchangeRequest Resume(const WorldCursors& cursors);

 private:
  struct Watch {
    // Without worlds or cursors.
    std::shared_ptr<const v1::WatchWorldsRequest> options;
    // Where the caller asked to start, until a frame has answered that. Epoch 0
    // asks for the whole world, which an earlier watch's cursor would not
    // bring.
    std::optional<v1::Cursor> start;
    // The tag that it was sent with, until the daemon has accepted it.
    std::optional<uint64_t> tag;
  };
  struct Unanswered {
    uint64_t callers_tag;
    std::vector<std::string> worlds;
    uint64_t subscription;
  };

  // These need the mutex.
  void NoteWatch(const v1::WatchWorldsRequest& request, uint64_t tag);
  void NoteAnswer(const WatchKey& key, uint64_t tag, bool accepted);

  std::mutex mutex_;
  // In the order sent, and never empty. The daemon has accepted at
  // most the first, which stays in force if it refuses the others.
  std::map<WatchKey, std::vector<Watch>> watches_;
  // By the tag that was sent.
  std::map<uint64_t, Unanswered> unanswered_;
  uint64_t next_tag_;
};

}  // namespace physd::client

#endif  // PHYSD_CLIENTS_CPP_WATCH_LIST_H_
