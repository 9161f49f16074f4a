// Rewriting a rectangle of a height field.
#include <algorithm>
#include <vector>

#include "core/base/sort.h"
#include "core/state/contact_graph.h"
#include "core/state/waking.h"
#include "core/world/body_setup.h"
#include "core/world/edits.h"
#include "core/world/raised_ground.h"
#include "physd/world.h"

namespace physd {
namespace internal {
namespace {

// The cells that have a corner in the rectangle, at any height that the field
// had or has, in the broad phase's coordinates.
Bounds RegionOfEdit(const Simulation& simulation, const FormerGround& before,
                    const GridRectangle& area) {
  const State& state = simulation.state;
  const Collider& collider = state.colliders[before.collider];
  const HeightGrid& grid = *collider.shape->mesh->grid();
  const Vec3 first =
      grid.Vertex(std::max(area.column, 1U) - 1, std::max(area.row, 1U) - 1);
  const Vec3 last = grid.Vertex(
      std::min(area.column + area.columns, grid.layout().columns - 1),
      std::min(area.row + area.rows, grid.layout().rows - 1));
  Bounds local;
  for (const Bounds& whole :
       {before.form.shape->bounds, collider.shape->bounds}) {
    local.Add(first.With(1, whole.low.y()));
    local.Add(last.With(1, whole.high.y()));
  }
  const PlacedShape placed = collider.Place(state.bodies[collider.body],
                                            simulation.broad_phase.origin());
  const Bounds region = local.Transformed(placed.rotation, placed.position);
  return region.Grown(kRoundingShare *
                      (abs(region.center()) + abs(Vec3(placed.position))));
}

// What they knew of their gaps and contacts with the ground no longer holds.
void RevisitOver(Simulation& simulation, uint32_t ground,
                 const Bounds& region) {
  State& state = simulation.state;
  std::vector<uint32_t> found;
  for (const BodyType type : {BodyType::kDynamic, BodyType::kKinematic})
    simulation.broad_phase.tree(type).ForEachOverlap(
        region, [&](uint32_t index) { found.push_back(index); });
  internal::Sort(found);
  for (const uint32_t index : found) {
    simulation.broad_phase.Revisit(index);
    const Contact* contact = FindContact(state, index, ground);
    if (contact == nullptr) continue;
    const auto& own = state.colliders[index].contacts;
    RefreshContact(state,
                   own[contact->collider_a == index ? contact->position_a
                                                    : contact->position_b]);
    if (!contact->manifolds.empty()) Wake(state, state.colliders[index].body);
  }
  state.characters_unsettled = state.components.ground_edited = true;
}

}  // namespace
}  // namespace internal

absl::Status World::EditHeightField(ColliderId id,
                                    const HeightFieldEdit& edit) {
  internal::State& state = simulation_->state;
  const uint32_t index = internal::IndexOf(state.collider_of_id, id);
  if (index == internal::kNone) return internal::Unknown(id);
  ColliderDefinition definition = state.DefinitionOf(index);
  absl::StatusOr<Shape> edited = definition.shape.Edited(edit);
  if (!edited.ok()) return edited.status();
  definition.shape = *std::move(edited);
  // The mass of a body that moves follows its shape.
  if (state.colliders[index].type != BodyType::kStatic)
    return UpdateCollider(definition);
  simulation_->history.NoteEdit(state, index);
  const internal::FormerGround before(state, index);
  DefineCollider(*simulation_, index, definition);
  ApplyColliderDefinition(state, index);
  const internal::Bounds& bounds = definition.shape.data().bounds;
  if (!before.form.shape->bounds.Contains(bounds) ||
      !bounds.Contains(before.form.shape->bounds))
    simulation_->broad_phase.Update(state, index);
  const internal::Bounds region =
      internal::RegionOfEdit(*simulation_, before, edit.area);
  internal::RevisitOver(*simulation_, index, region);
  if (!edit.heights.empty()) NoteRaisedGround(*simulation_, before, region);
  return absl::OkStatus();
}

}  // namespace physd
