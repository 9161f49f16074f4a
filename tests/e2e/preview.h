#ifndef PHYSD_TESTS_E2E_PREVIEW_H_
#define PHYSD_TESTS_E2E_PREVIEW_H_

#include <optional>
#include <string>
#include <vector>

#include "nlohmann/json.hpp"
#include "tests/e2e/physctl.h"

namespace physd::e2e {

using nlohmann::json;

// Previews one file as kWorld, paused, so that only the test moves it.
class PreviewTest : public Physctl {
 protected:
  void Start(const std::string& file, const json& content,
             std::vector<std::string> flags = {}) {
    file_ = file;
    flags.insert(flags.begin(), {"preview", WriteFile(file, content.dump()),
                                 "--paused", "--name=world"});
    preview_.emplace(Command(flags));
    ASSERT_THAT(preview_->ReadLine(), HasSubstr("world follows"))
        << preview_->Finish().errors;
  }

  // Saves by rename, as many editors do. Returns what physctl says of it.
  std::string Save(const json& content) {
    std::filesystem::rename(WriteFile("new", content.dump()), folder_ / file_);
    return preview_->ReadLine();
  }

  std::vector<v1::Body> BodiesNamed(const std::string& name) {
    v1::ListBodiesRequest request;
    request.set_world(kWorld);
    const v1::ListBodiesResponse list = Must(client_.ListBodies(request));
    std::vector<v1::Body> bodies(list.bodies().begin(), list.bodies().end());
    std::erase_if(bodies,
                  [&](const auto& body) { return body.name() != name; });
    return bodies;
  }

  // Every id, pose, velocity and sleep.
  std::string StateHash() {
    v1::GetWorldRequest request;
    request.set_name(kWorld);
    request.set_include_state_hash(true);
    return Must(client_.GetWorld(request)).world().state_hash();
  }

  std::string file_;
  std::optional<Process> preview_;
};

}  // namespace physd::e2e

#endif  // PHYSD_TESTS_E2E_PREVIEW_H_
