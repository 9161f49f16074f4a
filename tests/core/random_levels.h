// Seeded meshes and height fields, each with its triangles spelled out.
#ifndef PHYSD_TESTS_CORE_RANDOM_LEVELS_H_
#define PHYSD_TESTS_CORE_RANDOM_LEVELS_H_

#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "tests/core/random_shapes.h"
#include "tests/core/stage.h"

namespace physd {

struct RandomLevel {
  std::array<Vector3, 3> Triangle(size_t index) const {
    const uint32_t* corner = &mesh.indices[3 * index];
    return {mesh.vertices[corner[0]], mesh.vertices[corner[1]],
            mesh.vertices[corner[2]]};
  }
  size_t size() const { return mesh.indices.size() / 3; }
  // Up to `distance` from some vertex.
  Vector3 PointNear(RandomShapes& random, double distance) const {
    const Vector3 vertex =
        mesh.vertices[random.Below(static_cast<int>(mesh.vertices.size()))];
    const Vector3 direction = random.Direction();
    return vertex + direction * random.Between(0, distance);
  }

  Shape shape;
  TriangleMesh mesh;
};

// The mesh is as the documentation of HeightField describes it.
inline RandomLevel RandomHills(RandomShapes& random, uint32_t columns,
                               uint32_t rows, const Vector3& scale) {
  HeightField field = {columns, rows};
  TriangleMesh mesh;
  for (uint32_t i = 0; i < columns * rows; ++i) {
    const uint32_t column = i % columns;
    const uint32_t row = i / columns;
    const double hills = std::sin(0.3 * column) * std::cos(0.2 * row);
    field.heights.push_back(static_cast<float>(
        hills + (row % 16 < 8 ? random.Between(0, 0.3) : 0)));
    mesh.vertices.push_back(
        {scale.x * column, scale.y * field.heights[i], scale.z * row});
    if (column + 1 == columns || row + 1 == rows) continue;
    mesh.indices.insert(mesh.indices.end(), {i, i + columns, i + 1, i + 1,
                                             i + columns, i + columns + 1});
  }
  return {Must(Shape::Create(field, {.scale = scale})), mesh};
}

// Loose triangles, from 10 cm to 4 m wide.
inline RandomLevel RandomSoup(RandomShapes& random, uint32_t count) {
  TriangleMesh mesh;
  while (mesh.indices.size() < size_t{3} * count) {
    const Vector3 center = {random.Between(-9, 9), random.Between(-3, 3),
                            random.Between(-9, 9)};
    const double size = random.Spread(0.05, 2);
    for (int corner = 0; corner < 3; ++corner) {
      mesh.indices.push_back(mesh.vertices.size());
      mesh.vertices.push_back(center + random.Direction() * size);
    }
  }
  return {Must(Shape::Create(mesh)), mesh};
}

// The fields are of sizes that do and do not fill their trees' nodes, and some
// are mirrored.
inline std::vector<RandomLevel> RandomLevels(RandomShapes& random) {
  const TriangleMesh hills = RandomHills(random, 25, 21, {0.3, 1, 0.3}).mesh;
  return {RandomHills(random, 2, 2, {3, 1, 2}),
          RandomHills(random, 17, 9, {0.5, 1, 0.5}),
          RandomHills(random, 22, 36, {0.25, 0.7, -0.4}),
          RandomHills(random, 2, 150, {-1, -1, 0.3}),
          RandomHills(random, 270, 3, {0.1, 2, 1}),
          {Must(Shape::Create(hills)), hills},
          RandomSoup(random, 1),
          RandomSoup(random, 700)};
}

}  // namespace physd

#endif  // PHYSD_TESTS_CORE_RANDOM_LEVELS_H_
