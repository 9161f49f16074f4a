#include "core/base/sort.h"

#include <random>
#include <vector>

#include "gtest/gtest.h"

namespace physd {
namespace {

TEST(ShellSort, AgreesWithTheLibraryAtEverySize) {
  std::mt19937 random(1);
  for (int count = 0; count < 3000; count += 1 + count / 50) {
    std::vector<int> items(count);
    for (int& item : items) item = static_cast<int>(random() % 1000);
    std::vector<int> expected = items;
    std::ranges::sort(expected, std::greater());
    internal::ShellSort(items, std::less(), std::negate());
    ASSERT_EQ(items, expected) << count;
  }
}

}  // namespace

}  // namespace physd
