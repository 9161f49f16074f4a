#include <bit>
#include <cmath>
#include <random>

#include "core/math/fused.h"
#include "gtest/gtest.h"
#include "tests/core/stage.h"

namespace physd {
namespace {

TEST(FusedInDoubles, RoundsOnceAsTheLibraryDoes) {
  std::mt19937 random(1);
  const auto with_bits = [&](uint32_t mask, int exponent) {
    const float sign = random() % 2 == 0 ? 1 : -1;
    return sign *
           std::ldexp(std::bit_cast<float>(
                          0x3F800000 | static_cast<uint32_t>(random() & mask)),
                      exponent);
  };
  int rounded_twice_wrongly = 0;
  for (int i = 0; i < 300'000; ++i) {
    // Factors of few bits often make a product that lies halfway between two
    // floats.
    const int exponent = i % 3 == 0 ? -70 : 0;
    const float a = with_bits(0x7FF800, exponent);
    const float b = with_bits(0x7FF800, exponent);
    const float c =
        with_bits(0x7FFFFF, 2 * exponent - static_cast<int>(random() % 80));
    ASSERT_EQ(internal::FusedInDoubles(a, b, c), std::fma(a, b, c))
        << a << " " << b << " " << c;
    rounded_twice_wrongly +=
        static_cast<float>(static_cast<double>(a) * b + c) != std::fma(a, b, c)
            ? 1
            : 0;
  }
  EXPECT_GT(rounded_twice_wrongly, 100);
}

// A number that underflows is slow on some processors, in every step that it
// stays.
TEST(Denormals, WhatFadesAwayDoesNotLingerAmongThem) {
  Stage stage({.gravity = {}, .disable_sleeping = true});
  BodyId last{};
  for (int i = 0; i < 10; ++i) {
    const BodyId link = stage.Add(
        Sphere{0.2},
        {.at = {i + 1.0, 0, 0},
         .velocity = kAxisY,
         .properties = {.linear_damping = 20, .angular_damping = 20}});
    stage.Join({.body_a = std::exchange(last, link),
                .body_b = link,
                .frame_a = {kAxisX},
                .kind = SphericalJoint()});
  }
  stage.Run(1200, [&] {
    for (const JointId joint : stage.world.JointIds()) {
      const double force = std::abs(stage.world.GetJointLoad(joint)->force.y);
      ASSERT_TRUE(force == 0 || force > 1e-30) << force;
    }
  });
  EXPECT_EQ(stage.world.GetState(last)->linear_velocity, Vector3());
}

}  // namespace

}  // namespace physd
