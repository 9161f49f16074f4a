#ifndef PHYSD_SERVER_STREAMING_SENT_SHAPES_H_
#define PHYSD_SERVER_STREAMING_SENT_SHAPES_H_

#include <memory>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "server/frames/frame_encoder.h"

namespace physd::server {

// The large shapes that one stream's client holds. Thread-safe.
class SentShapes {
 public:
  // Calls send(fields) with the serialised fields of a Frame that give the
  // client those of `shapes` that it lacks. No other world's frame that needs
  // them can overtake that call.
  void Introduce(const KeyedShapes& shapes,
                 absl::FunctionRef<void(const std::string&)> send);

 private:
  void AppendForgotten(std::string& fields);

  std::mutex mutex_;
  // By key.
  absl::flat_hash_map<uint64_t, std::weak_ptr<const StoredBytes>> sent_;
  size_t added_since_sweep_ = 0;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_STREAMING_SENT_SHAPES_H_
