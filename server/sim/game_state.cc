#include "server/sim/game_state.h"

#include "server/base/errors.h"

namespace physd::server {

absl::Status GameState::CheckKey(const std::string& key) {
  constexpr size_t kLongestKey = 256;
  if (!key.empty() && key.size() <= kLongestKey) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "a key must be 1 to ", kLongestKey, " bytes, but this is ", key.size()));
}

absl::Status GameState::CheckTotal(size_t bytes) {
  constexpr size_t kMostBytes = size_t{1} << 20;
  if (bytes <= kMostBytes) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("a world's game state holds at most ", kMostBytes,
                   " bytes, but this makes ", bytes));
}

size_t GameState::BytesAt(const std::string& key) const {
  const auto entry = values_.find(key);
  return entry == values_.end() ? 0 : BytesOf(key, entry->second);
}

void GameState::Set(const std::string& key, const std::string& value) {
  bytes_ += BytesOf(key, value) - BytesAt(key);
  if (value.empty()) {
    values_.erase(key);
  } else {
    values_[key] = value;
  }
}

}  // namespace physd::server
