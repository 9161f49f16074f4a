// A contact's manifolds. Nearly every contact has one, so that lies in place,
// and the list takes no more room than it does.
#ifndef PHYSD_CORE_STATE_MANIFOLD_LIST_H_
#define PHYSD_CORE_STATE_MANIFOLD_LIST_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "core/state/manifold.h"

namespace physd::internal {

// NOLINTBEGIN(readability-identifier-naming): spelt like a standard container.
class ManifoldList {
 public:
  ManifoldList() : other_() {}
  ManifoldList(const ManifoldList& other) : other_() { *this = other; }
  ManifoldList(ManifoldList&& other) noexcept : other_() {
    *this = std::move(other);
  }
  ManifoldList& operator=(const ManifoldList& other);
  ManifoldList& operator=(ManifoldList&& other) noexcept;
  ~ManifoldList() { clear(); }

  size_t size() const { return other_.count; }
  bool empty() const { return size() == 0; }
  const Manifold* begin() const { return size() > 1 ? other_.spilled : &only_; }
  Manifold* begin() { return size() > 1 ? other_.spilled : &only_; }
  const Manifold* end() const { return begin() + size(); }
  Manifold* end() { return begin() + size(); }
  const Manifold& operator[](size_t i) const { return begin()[i]; }
  Manifold& operator[](size_t i) { return begin()[i]; }
  Manifold& back() { return end()[-1]; }

  // These may move the manifolds.
  void resize(size_t count);
  void clear() {
    if (size() > 1) delete[] other_.spilled;
    std::construct_at(&other_);
  }
  Manifold& emplace_back() {
    resize(size() + 1);
    return back();
  }
  void pop_back() { resize(size() - 1); }

 private:
  // It starts as a Manifold does, so `count` may be read whichever is there: it
  // is then Manifold::one.
  struct Other {
    uint8_t count = 0;
    uint8_t capacity = 0;
    Manifold* spilled = nullptr;
  };

  union {
    Manifold only_;
    Other other_;
  };
};
// NOLINTEND(readability-identifier-naming)

}  // namespace physd::internal

#endif  // PHYSD_CORE_STATE_MANIFOLD_LIST_H_
