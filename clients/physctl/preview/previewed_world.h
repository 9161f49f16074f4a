#ifndef PHYSD_CLIENTS_PHYSCTL_PREVIEW_PREVIEWED_WORLD_H_
#define PHYSD_CLIENTS_PHYSCTL_PREVIEW_PREVIEWED_WORLD_H_

#include <optional>
#include <string>

#include "clients/physctl/invocation/invocation.h"
#include "clients/physctl/preview/revision.h"

namespace physd::physctl::preview {

// The world that follows the file. It prints what it does to the world, and
// deletes it at the end.
class PreviewedWorld {
 public:
  PreviewedWorld(const Invocation& call, std::string name);
  PreviewedWorld(const PreviewedWorld&) = delete;
  PreviewedWorld& operator=(const PreviewedWorld&) = delete;
  ~PreviewedWorld();

  // Reads the file. If it is not sound, the one before stays in force, and
  // the next Update labels the world with the fault, for the viewer to show.
  absl::Status Read();
  // Brings the world up to the newest sound file, whatever has become of it.
  // ALREADY_EXISTS if another world has its name.
  absl::Status Update();

 private:
  absl::Status Import();
  absl::Status Follow();
  absl::Status LabelFault();
  absl::Status Create();
  absl::Status FollowNewEpoch();
  absl::Status Restart(const std::string& reason);
  absl::Status Edit();
  void NoteStart(const v1::World& world, Revision revision,
                 const std::string& news);

  const Invocation& call_;
  // In a fleet it gains its shard when the world is first made.
  std::string name_;
  // The name of a save, which outlasts a reset, that shows the world is ours.
  std::string owner_save_;
  // 0 until the world is made.
  uint64_t epoch_ = 0;
  ImportedScene newest_;
  Revision applied_;
  // Whether `applied_` is older than `newest_`.
  bool behind_ = false;
  // Whether a reset would bring back something other than `applied_`.
  bool edited_ = false;
  // Why the world has to start again, if it does.
  std::optional<std::string> restart_;
  // What is wrong with the latest save, and what the world's label says is.
  std::string fault_;
  std::string labelled_fault_;
};

}  // namespace physd::physctl::preview

#endif  // PHYSD_CLIENTS_PHYSCTL_PREVIEW_PREVIEWED_WORLD_H_
