#ifndef PHYSD_SETTINGS_H_
#define PHYSD_SETTINGS_H_

#include <optional>
#include <vector>

#include "physd/vector.h"

namespace physd {

// Everything but `planar` may change between steps. An absent length or speed
// takes its default in metres, times `length_unit`; a given one is in the
// world's own units.
struct WorldSettings {
  // Steps per second, 1 to 10,000.
  double tick_rate_hz = 60;
  // The least solver substeps per step, 1 to 256.
  int substeps = 4;
  // Empty for one iteration each, or one count (1 to 64) per substep.
  std::vector<int> velocity_iterations;
  // Bounds the extra work for an island that would stretch or squash, 1 to 256.
  // It gets at most this many times the substeps, and from 4 up its strained
  // part may be solved directly, at a cost that this bounds too. 1 is no extra.
  int max_effort = 16;
  // Not scaled by `length_unit`.
  Vector3 gravity = {0, -9.81, 0};
  // Units per metre, 0.001 to 10,000. Scales length tolerances, nothing else.
  double length_unit = 1;
  // Bodies move in the xy plane, shapes are 2D and density is per area.
  bool planar = false;
  // Overlaps are reported, and no contact or joint is solved.
  bool collision_only = false;

  // Contact stiffness. At most an eighth of the substep rate takes effect.
  // Below both that and the default, contacts are left soft under load.
  double contact_frequency_hz = 45;
  double contact_damping_ratio = 10;
  // The fastest that overlapping bodies are pushed apart. Default 3 m/s.
  std::optional<double> max_push_out_speed;
  // The share of a step's impulses that the next starts from, 0 to 1.
  double warm_start_coefficient = 1;
  // Slower impacts do not bounce. Default 5 cm/s.
  std::optional<double> restitution_threshold;
  // A touch lasts until the gap exceeds this, and a sliding body passes over a
  // ledge lower than this. Default 5 mm.
  std::optional<double> contact_tolerance;
  // The farthest that contacts look ahead, for bodies that name no margin.
  // Absent is unbounded. They always look 2 cm ahead, or less above 120 Hz.
  std::optional<double> speculative_margin;

  bool disable_sleeping = false;
  // An island sleeps when no point of it has been faster than `sleep_speed`
  // (default 5 cm/s) for `sleep_seconds`.
  std::optional<double> sleep_speed;
  double sleep_seconds = 0.5;

  // How far back queries can look, 0 to 10.
  double history_seconds = 0;

  // A moving body whose centre of mass leaves this box is lost: see BodyLost.
  // Each coordinate within 1e9. A planar world ignores z.
  Vector3 bounds_min = {-1e9, -1e9, -1e9};
  Vector3 bounds_max = {1e9, 1e9, 1e9};

  bool operator==(const WorldSettings&) const = default;
};

// Returns `settings` with the defaults that follow `length_unit` filled in.
WorldSettings EffectiveSettings(WorldSettings settings);

}  // namespace physd

#endif  // PHYSD_SETTINGS_H_
