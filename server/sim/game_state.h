#ifndef PHYSD_SERVER_SIM_GAME_STATE_H_
#define PHYSD_SERVER_SIM_GAME_STATE_H_

#include <cstddef>
#include <map>
#include <string>

#include "absl/status/status.h"

namespace physd::server {

// The game's own values, which a world carries and never reads.
class GameState {
 public:
  // What an entry counts towards the limit. An empty value is no entry.
  static size_t BytesOf(const std::string& key, const std::string& value) {
    return value.empty() ? 0 : key.size() + value.size();
  }
  static absl::Status CheckKey(const std::string& key);
  static absl::Status CheckTotal(size_t bytes);

  const std::map<std::string, std::string>& values() const { return values_; }
  size_t bytes() const { return bytes_; }
  size_t BytesAt(const std::string& key) const;

  void Set(const std::string& key, const std::string& value);

 private:
  std::map<std::string, std::string> values_;
  size_t bytes_ = 0;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_GAME_STATE_H_
