#include "clients/physctl/preview/save_watcher.h"

#include <sys/stat.h>

#include <utility>

#include "clients/cpp/upload.h"

namespace physd::physctl::preview {

SaveWatcher::SaveWatcher(std::filesystem::path file) : files_{std::move(file)} {
  FindFiles();
}

bool SaveWatcher::Poll() {
  if (Stamps() == seen_) return std::exchange(changing_, false);
  FindFiles();
  changing_ = true;
  return false;
}

// The scene file is stamped before it is read, so no later write is missed.
void SaveWatcher::FindFiles() {
  files_.resize(1);
  const Stamp scene = Stamps().front();
  if (const auto upload = client::GatherUpload(files_.front()); upload.ok()) {
    files_.insert(files_.end(), upload->buffer_files.begin(),
                  upload->buffer_files.end());
  }
  seen_ = Stamps();
  seen_.front() = scene;
}

std::vector<SaveWatcher::Stamp> SaveWatcher::Stamps() const {
  std::vector<Stamp> stamps;
  for (const std::filesystem::path& file : files_) {
    struct stat status = {};
    stat(file.c_str(), &status);  // A missing file has a stamp of zeros.
    stamps.emplace_back(status.st_ino, status.st_size, status.st_ctim.tv_sec,
                        status.st_ctim.tv_nsec);
  }
  return stamps;
}

}  // namespace physd::physctl::preview
