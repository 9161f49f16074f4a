#ifndef PHYSD_CLIENTS_PHYSCTL_PREVIEW_SAVE_WATCHER_H_
#define PHYSD_CLIENTS_PHYSCTL_PREVIEW_SAVE_WATCHER_H_

#include <cstdint>
#include <filesystem>
#include <tuple>
#include <vector>

namespace physd::physctl::preview {

// Notices saves of a scene file and of a glTF's buffers. It polls, which also
// works on shared folders, where an editor on another system raises no events.
class SaveWatcher {
 public:
  explicit SaveWatcher(std::filesystem::path file);

  // True once for each save, at the first poll that finds no further change.
  bool Poll();

 private:
  // The inode, the size, and the seconds and nanoseconds of the last change.
  using Stamp = std::tuple<uint64_t, int64_t, int64_t, int64_t>;

  void FindFiles();
  std::vector<Stamp> Stamps() const;

  // The scene file first.
  std::vector<std::filesystem::path> files_;
  std::vector<Stamp> seen_;
  bool changing_ = false;
};

}  // namespace physd::physctl::preview

#endif  // PHYSD_CLIENTS_PHYSCTL_PREVIEW_SAVE_WATCHER_H_
