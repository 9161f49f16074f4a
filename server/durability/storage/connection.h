#ifndef PHYSD_SERVER_DURABILITY_STORAGE_CONNECTION_H_
#define PHYSD_SERVER_DURABILITY_STORAGE_CONNECTION_H_

#include <filesystem>
#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

struct sqlite3;

namespace physd::storage {

// An open SQLite file. Errors are RESOURCE_EXHAUSTED for a full disk and
// DATA_LOSS for damage.
class Connection {
 public:
  // Each column as bytes, which are empty for NULL.
  using Row = std::span<const std::string_view>;

  static absl::StatusOr<Connection> Open(const std::filesystem::path& file);

  // Runs one statement with `values` as blobs, and passes each row to `take`.
  absl::Status Run(
      const char* sql, std::initializer_list<std::string_view> values = {},
      absl::FunctionRef<void(Row)> take = [](Row /*row*/) {});
  absl::Status RunScript(const char* sql);
  // Keeps all that `work` does if it succeeds, and otherwise none.
  absl::Status InTransaction(absl::FunctionRef<absl::Status()> work);

 private:
  struct Close {
    void operator()(sqlite3* handle) const;
  };

  explicit Connection(sqlite3* handle) : handle_(handle) {}

  absl::Status StatusOf(int code) const;

  std::unique_ptr<sqlite3, Close> handle_;
};

}  // namespace physd::storage

#endif  // PHYSD_SERVER_DURABILITY_STORAGE_CONNECTION_H_
