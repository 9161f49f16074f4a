#ifndef PHYSD_TESTS_HOSTING_FOLDER_H_
#define PHYSD_TESTS_HOSTING_FOLDER_H_

#include <cstdlib>
#include <filesystem>
#include <string>

#include "gtest/gtest.h"

namespace physd::server {

// An empty folder, for as long as this lives.
struct Folder {
  Folder() {
    std::string pattern = testing::TempDir() + "physd-XXXXXX";
    path = mkdtemp(pattern.data());
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path); }

  std::filesystem::path path;
};

}  // namespace physd::server

#endif  // PHYSD_TESTS_HOSTING_FOLDER_H_
