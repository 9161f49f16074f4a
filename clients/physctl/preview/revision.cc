#include "clients/physctl/preview/revision.h"

#include <map>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "clients/physctl/preview/name_paths.h"

namespace physd::physctl::preview {
namespace {

// A command may choose only ids below this. An exported scene has higher ones.
constexpr uint64_t kChosenIdLimit = uint64_t{1} << 31;
// Far from the ids that files and their scripts tend to use.
constexpr uint64_t kFirstSpareId = uint64_t{1} << 30;

// Hands out the ids of one kind.
class Ids {
 public:
  explicit Ids(uint64_t limit) : limit_(limit) {}

  void Reserve(uint64_t id) { used_.insert(id); }
  uint64_t Take(uint64_t wanted) {
    if (wanted != 0 && wanted < limit_ && used_.insert(wanted).second)
      return wanted;
    while (!used_.insert(spare_).second) ++spare_;
    return spare_;
  }

 private:
  uint64_t limit_;
  uint64_t spare_ = kFirstSpareId;
  std::set<uint64_t> used_;
};

// Moves the pose out of a body or a collider.
template <typename Message>
std::string TakePlace(Message& message) {
  v1::Pose pose;
  pose.mutable_position()->Swap(message.mutable_position());
  pose.mutable_rotation()->Swap(message.mutable_rotation());
  return pose.SerializeAsString();
}

std::string TakePlace(v1::Joint& joint) {
  std::string place = absl::StrCat(joint.body_a(), " ", joint.body_b());
  joint.clear_body_a();
  joint.clear_body_b();
  return place;
}

class Translator {
 public:
  Translator(const ImportedScene& file, const Revision& last,
             const Mirror& world, uint64_t id_limit)
      : paths_(file.nodes),
        last_(last),
        world_(world),
        next_{file.scene},
        body_ids_(id_limit),
        collider_ids_(id_limit),
        joint_ids_(id_limit) {}

  Revision Translate() && {
    ReserveIds();
    RenameShapes();
    NumberBodies();
    RenumberReferences();
    NumberJoints();
    return std::move(next_);
  }

 private:
  template <typename Message>
  using List = google::protobuf::RepeatedPtrField<Message>;

  void ReserveIds() {
    for (const auto& [id, body] : world_.bodies()) body_ids_.Reserve(id);
    for (const auto& [id, part] : world_.colliders()) collider_ids_.Reserve(id);
    for (const auto& [id, joint] : world_.joints()) joint_ids_.Reserve(id);
    for (const v1::Joint& joint : last_.scene.joints())
      joint_ids_.Reserve(joint.id());
    for (const v1::Body& body : last_.scene.bodies()) {
      body_ids_.Reserve(body.id());
      for (const v1::Collider& collider : body.colliders())
        collider_ids_.Reserve(collider.id());
    }
  }

  // A shape is known by its content, since an export renumbers `meshes/2`.
  void RenameShapes() {
    std::map<std::string, std::set<std::string>> known;
    for (const auto& [name, shape] : last_.scene.shapes())
      known[shape.SerializeAsString()].insert(name);
    google::protobuf::Map<std::string, v1::Shape> shapes;
    std::map<std::string, std::string> names;
    for (const auto& [name, shape] : next_.scene.shapes()) {
      const auto same = known.find(shape.SerializeAsString());
      names[name] = same == known.end()           ? FreeShapeName(name)
                    : same->second.contains(name) ? name
                                                  : *same->second.begin();
      shapes[names[name]] = shape;
    }
    next_.scene.mutable_shapes()->swap(shapes);
    for (v1::Body& body : *next_.scene.mutable_bodies()) {
      for (v1::Collider& collider : *body.mutable_colliders()) {
        if (collider.has_shape_name())
          collider.set_shape_name(names[collider.shape_name()]);
      }
    }
  }

  std::string FreeShapeName(const std::string& wanted) {
    const auto in_use = [&](const std::string& name) {
      return last_.scene.shapes().contains(name) ||
             world_.shapes().contains(name);
    };
    if (!in_use(wanted)) return wanted;
    std::string name;
    do {
      name = absl::StrCat("preview/", ++spare_shapes_);
    } while (in_use(name) || next_.scene.shapes().contains(name));
    return name;
  }

  template <typename Message>
  std::vector<Traits> TraitsOf(const List<Message>& list) const {
    std::vector<Traits> all;
    for (const Message& original : list) {
      Message bare = original;
      bare.clear_id();
      if constexpr (std::is_same_v<Message, v1::Body>) {
        for (v1::Collider& part : *bare.mutable_colliders()) part.clear_id();
      }
      all.push_back({.path = paths_.Of(original.id(), original.name()),
                     .place = TakePlace(bare),
                     .content = bare.SerializeAsString(),
                     .file_id = original.id()});
    }
    return all;
  }

  template <typename Message>
  static void Number(const std::vector<std::optional<size_t>>& matches,
                     const List<Message>& before, List<Message>& after,
                     Ids& ids) {
    for (size_t i = 0; Message & message : after) {
      const std::optional<size_t> match = matches[i++];
      message.set_id(match ? before[static_cast<int>(*match)].id()
                           : ids.Take(message.id()));
    }
  }

  void NumberBodies() {
    List<v1::Body>& bodies = *next_.scene.mutable_bodies();
    next_.bodies = TraitsOf(bodies);
    const auto matches = Match(last_.bodies, next_.bodies);
    Number(matches, last_.scene.bodies(), bodies, body_ids_);
    for (int i = 0; i < bodies.size(); ++i) {
      live_ids_[next_.bodies[i].file_id] = bodies[i].id();
      NumberColliders(bodies[i], matches[i]);
    }
    live_ids_.erase(0);
  }

  // An id that is not in the file is the world's, or that of a body to come.
  uint64_t LiveId(uint64_t file_id) const {
    const auto live = live_ids_.find(file_id);
    return live == live_ids_.end() ? file_id : live->second;
  }

  void RenumberReferences() {
    for (v1::Body& body : *next_.scene.mutable_bodies()) {
      for (uint64_t& id : *body.mutable_ignored_bodies()) id = LiveId(id);
      if (body.attachment().has_parent()) {
        body.mutable_attachment()->set_parent(
            LiveId(body.attachment().parent()));
      }
    }
  }

  // A collider cannot change bodies, so it is matched only within its own.
  void NumberColliders(v1::Body& body, std::optional<size_t> match) {
    const v1::Body& before = match
                                 ? last_.scene.bodies(static_cast<int>(*match))
                                 : v1::Body::default_instance();
    std::span<const Traits> earlier;
    if (match) earlier = last_.colliders[*match];
    next_.colliders.push_back(TraitsOf(body.colliders()));
    Number(Match(earlier, next_.colliders.back()), before.colliders(),
           *body.mutable_colliders(), collider_ids_);
  }

  void NumberJoints() {
    List<v1::Joint>& joints = *next_.scene.mutable_joints();
    for (v1::Joint& joint : joints) {
      joint.set_body_a(LiveId(joint.body_a()));
      joint.set_body_b(LiveId(joint.body_b()));
    }
    next_.joints = TraitsOf(joints);
    Number(Match(last_.joints, next_.joints), last_.scene.joints(), joints,
           joint_ids_);
  }

  const NamePaths paths_;
  const Revision& last_;
  const Mirror& world_;
  Revision next_;
  Ids body_ids_;
  Ids collider_ids_;
  Ids joint_ids_;
  // Of bodies, by their ids in the file.
  std::map<uint64_t, uint64_t> live_ids_;
  int spare_shapes_ = 0;
};

}  // namespace

Revision FirstRevision(const ImportedScene& file) {
  return Translator(file, {}, {}, UINT64_MAX).Translate();
}

Revision NextRevision(const ImportedScene& file, const Revision& last,
                      const Mirror& world) {
  return Translator(file, last, world, kChosenIdLimit).Translate();
}

}  // namespace physd::physctl::preview
