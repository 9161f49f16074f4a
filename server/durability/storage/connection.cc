#include "server/durability/storage/connection.h"

#include <cstring>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "sqlite3.h"

namespace physd::storage {

void Connection::Close::operator()(sqlite3* handle) const {
  sqlite3_close(handle);
}

absl::StatusOr<Connection> Connection::Open(const std::filesystem::path& file) {
  sqlite3* handle = nullptr;
  const int code =
      sqlite3_open(std::filesystem::absolute(file).c_str(), &handle);
  Connection connection(handle);
  if (code != SQLITE_OK) return connection.StatusOf(code);
  return connection;
}

absl::Status Connection::StatusOf(int code) const {
  if (code == SQLITE_OK || code == SQLITE_DONE) return absl::OkStatus();
  if (code == SQLITE_BUSY)
    return absl::FailedPreconditionError(
        "another process, such as a second daemon, is using it");
  if (code == SQLITE_FULL)
    return absl::ResourceExhaustedError("the disk is full");
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
    return absl::DataLossError("physd.db is damaged");
  const int system_error = sqlite3_system_errno(handle_.get());
  const bool of_system =
      (code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && system_error != 0;
  return absl::InternalError(
      absl::StrCat(sqlite3_errmsg(handle_.get()), of_system ? ": " : "",
                   of_system ? std::strerror(system_error) : ""));
}

absl::Status Connection::Run(const char* sql,
                             std::initializer_list<std::string_view> values,
                             absl::FunctionRef<void(Row)> take) {
  sqlite3_stmt* statement = nullptr;
  int code = sqlite3_prepare_v2(handle_.get(), sql, -1, &statement, nullptr);
  const absl::Cleanup finalize = [statement] { sqlite3_finalize(statement); };
  for (int i = 0; const std::string_view value : values) {
    if (code == SQLITE_OK)
      code = sqlite3_bind_blob64(statement, ++i, value.data(), value.size(),
                                 SQLITE_STATIC);
  }
  if (code != SQLITE_OK) return StatusOf(code);
  while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
    std::vector<std::string_view> row;
    for (int i = 0; i < sqlite3_column_count(statement); ++i) {
      const auto* bytes =
          static_cast<const char*>(sqlite3_column_blob(statement, i));
      row.emplace_back(bytes, sqlite3_column_bytes(statement, i));
    }
    take(row);
  }
  return StatusOf(code);
}

absl::Status Connection::RunScript(const char* sql) {
  return StatusOf(sqlite3_exec(handle_.get(), sql, nullptr, nullptr, nullptr));
}

absl::Status Connection::InTransaction(absl::FunctionRef<absl::Status()> work) {
  absl::Status status = Run("BEGIN EXCLUSIVE");
  if (status.ok()) status = work();
  if (status.ok()) status = Run("COMMIT");
  // Some failures have rolled back already.
  if (!status.ok()) Run("ROLLBACK").IgnoreError();
  return status;
}

}  // namespace physd::storage
