#ifndef PHYSD_SERVER_STORAGE_DATABASE_H_
#define PHYSD_SERVER_STORAGE_DATABASE_H_

#include <filesystem>
#include <initializer_list>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace physd::storage {

// A world's items, by key.
using Items = std::map<std::string, std::string>;

// A change to one world's items.
struct Edit {
  std::string world;
  // Keys from the first of each pair up to the second go, before `items` come.
  std::vector<std::pair<std::string, std::string>> erased;
  Items items;
};

// The SQLite file of a data folder. Each item is compressed, with a checksum.
// Errors are RESOURCE_EXHAUSTED for a full disk and DATA_LOSS for damage.
class Database {
 public:
  // Creates the folder if need be, and keeps other processes out of it.
  static absl::StatusOr<std::unique_ptr<Database>> Open(
      const std::filesystem::path& folder);
  ~Database();

  absl::StatusOr<std::vector<std::string>> ListWorlds();
  absl::StatusOr<Items> Read(const std::string& world);
  // Makes all the edits or none, and returns once the disk has them.
  absl::Status Commit(std::span<const Edit* const> edits);

 private:
  struct Handles;
  using Row = std::span<const std::string_view>;

  Database();

  absl::Status Run(
      const char* sql, std::initializer_list<std::string_view> values = {},
      absl::FunctionRef<void(Row)> take = [](Row /*row*/) {});
  absl::Status Failure(int code) const;
  absl::Status CheckFormat();
  absl::Status Make(const Edit& edit);

  std::unique_ptr<Handles> handles_;
};

}  // namespace physd::storage

#endif  // PHYSD_SERVER_STORAGE_DATABASE_H_
