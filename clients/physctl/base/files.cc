#include "clients/physctl/base/files.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "absl/strings/str_cat.h"

namespace physd::physctl {
namespace {

constexpr size_t kMostTextMib = 256;
// Protobuf's limit on a message.
constexpr size_t kMostSnapshotMib = 2047;

absl::Status FileTooLarge(const std::string& name, size_t most_mib) {
  return absl::OutOfRangeError(
      absl::StrCat(name, ": is over the limit of ", most_mib, " MiB"));
}

absl::StatusOr<std::string> ReadToEnd(std::istream& stream,
                                      const std::string& name,
                                      size_t most_mib) {
  std::string bytes;
  std::string block(size_t{64} << 10, '\0');
  while (stream.read(block.data(), std::ssize(block)).gcount() > 0) {
    bytes.append(block, 0, stream.gcount());
    if (bytes.size() > most_mib << 20) return FileTooLarge(name, most_mib);
  }
  if (stream.bad()) return absl::ErrnoToStatus(errno, name);
  return bytes;
}

// Whether it exists, and is a folder, a pipe or a device.
bool IsSpecial(const std::string& file) {
  std::error_code error;
  const auto status = std::filesystem::status(file, error);
  return exists(status) && !is_regular_file(status);
}

std::string FollowLinks(const std::string& file) {
  std::error_code error;
  const std::filesystem::path target = std::filesystem::canonical(file, error);
  return error ? file : target.string();
}

std::string TemporaryBeside(const std::string& target) {
  return absl::StrCat(target, ".", getpid(), ".partial");
}

void CopyPermissions(const std::string& from, const std::string& to) {
  std::error_code error;
  const auto status = std::filesystem::status(from, error);
  if (!error) std::filesystem::permissions(to, status.permissions(), error);
}

}  // namespace

absl::StatusOr<std::string> ReadText(const std::string& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream) return absl::ErrnoToStatus(errno, file);
  return ReadText(stream, file);
}

absl::StatusOr<std::string> ReadText(std::istream& stream,
                                     const std::string& name) {
  absl::StatusOr<std::string> text = ReadToEnd(stream, name, kMostTextMib);
  if (!text.ok()) return text;
  if (text->starts_with("\xFF\xFE") || text->starts_with("\xFE\xFF"))
    return absl::InvalidArgumentError(name + ": is UTF-16; save it as UTF-8");
  if (text->starts_with("\xEF\xBB\xBF")) text->erase(0, 3);
  return text;
}

absl::StatusOr<std::optional<std::string>> ReadIfSnapshot(
    const std::string& file) {
  if (IsSpecial(file)) return std::nullopt;
  std::ifstream stream(file, std::ios::binary);
  if (!stream) return absl::ErrnoToStatus(errno, file);
  std::string start(kSnapshotMagic.size(), '\0');
  if (!stream.read(start.data(), std::ssize(start)) || start != kSnapshotMagic)
    return std::nullopt;
  const std::streamoff size = stream.seekg(0, std::ios::end).tellg();
  if (std::cmp_greater(size, kMostSnapshotMib << 20))
    return FileTooLarge(file, kMostSnapshotMib);
  return ReadToEnd(stream.seekg(0), file, kMostSnapshotMib);
}

absl::StatusOr<std::ofstream> ReplaceFile(const std::string& file,
                                          const std::string& bytes) {
  if (IsSpecial(file)) {
    std::ofstream stream(file, std::ios::binary);
    if (!(stream << bytes << std::flush)) return CannotWrite(file);
    return stream;
  }
  const std::string target = FollowLinks(file);
  const std::string temporary = TemporaryBeside(target);
  std::ofstream stream(temporary, std::ios::binary);
  if (!stream) return CannotWrite(file);
  CopyPermissions(target, temporary);
  if (stream << bytes << std::flush &&
      std::rename(temporary.c_str(), target.c_str()) == 0)
    return stream;
  absl::Status failure = CannotWrite(file);
  std::remove(temporary.c_str());
  return failure;
}

absl::Status CheckWritable(const std::string& file) {
  if (std::error_code error; std::filesystem::is_directory(file, error)) {
    errno = EISDIR;
    return CannotWrite(file);
  }
  if (IsSpecial(file))
    return access(file.c_str(), W_OK) == 0 ? absl::OkStatus()
                                           : CannotWrite(file);
  const std::string temporary = TemporaryBeside(FollowLinks(file));
  if (!std::ofstream(temporary)) return CannotWrite(file);
  std::remove(temporary.c_str());
  return absl::OkStatus();
}

absl::Status CannotWrite(const std::string& file) {
  const int cause = errno;
  return absl::ErrnoToStatus(cause, file + ": cannot be written");
}

}  // namespace physd::physctl
