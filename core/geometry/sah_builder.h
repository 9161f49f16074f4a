// Builds a wide tree of boxes by the surface area heuristic (SAH).
//
// The chance that a search meets a box follows the box's area. So the entries
// are cut in two where the sum of each side's area times its leaves is least.
// Only the borders of a few bins along one axis are tried (Wald, 2007). Once
// all cuts are made, the halves are joined into nodes that are as full as they
// can be.
#ifndef PHYSD_CORE_GEOMETRY_SAH_BUILDER_H_
#define PHYSD_CORE_GEOMETRY_SAH_BUILDER_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "core/base/sort.h"
#include "core/base/tasks.h"
#include "core/math/bounds.h"

namespace physd::internal {

// An Entry has `bounds` and `item`. make_node(entries, height) returns the
// number of a new node. At height zero the entries are the caller's, and
// otherwise their items are nodes. The result depends on the entries and their
// order alone.
template <size_t kWidth, typename Entry, typename MakeNode>
class SahBuilder {
 public:
  // Returns the root, and leaves the entries overwritten.
  static uint32_t Build(std::span<Entry> entries, MakeNode make_node,
                        RunTasks run) {
    SahBuilder builder(entries, make_node);
    builder.CutAll(run);
    Siblings top = builder.Group(entries, 0);
    builder.Wrap(top);
    return top.entries[0].item;
  }

 private:
  static constexpr int kMostBins = 16;
  // Deeper cuts are at the median, so that no input makes the tree a list. It
  // takes three cuts to fill a node, so a tree is at most 26 nodes high.
  static constexpr int kMostSahDepth = 48;

  // A larger group is cut by an even sample of about this many entries.
  static constexpr size_t kSampleSize = 256;
  static constexpr uint8_t kNoCut = UINT8_MAX;

  // The children of a node that has yet to be made.
  struct Siblings {
    std::span<Entry> entries;
    int height;
  };

  struct Bin {
    void Add(const Bin& other) {
      bounds.Add(other.bounds);
      count += other.count;
    }
    // The padding keeps flat boxes, as in a planar world, from looking free.
    float Cost(float padding) const {
      const Vec3 size = bounds.high - bounds.low + Vec3(padding);
      const uint32_t leaves = (count + kWidth - 1) / kWidth;
      return dot(size, Vec3(Shuffle<1, 2, 0, 3>(size.lanes))) *
             static_cast<float>(leaves);
    }

    Bounds bounds;
    uint32_t count = 0;
  };

  // Even bins along the axis on which the entries' centres spread most.
  struct Binning {
    explicit Binning(std::span<const Entry> entries)
        : count(entries.size() > 4 * kMostBins ? kMostBins : kMostBins / 2),
          stride(entries.size() / kSampleSize | 1) {
      Bounds centers;
      for (size_t i = 0; i < entries.size(); i += stride)
        centers.Add(entries[i].bounds.center());
      axis = LargestAxis(centers.half_extents());
      start = centers.low[axis];
      width = (centers.high[axis] - start) / static_cast<float>(count);
      scale = 1 / width;
    }
    // In bins. The order of the operands turns NaN into zero.
    float PlaceOf(const Entry& entry) const {
      const Bounds& bounds = entry.bounds;
      const float center = 0.5F * (bounds.low[axis] + bounds.high[axis]);
      return std::min(std::max(0.0F, (center - start) * scale),
                      static_cast<float>(count) - 0.5F);
    }

    int count;
    size_t stride;
    int axis;
    float start;
    float width;
    float scale;
  };

  SahBuilder(std::span<Entry> entries, MakeNode& make_node)
      : all_(entries),
        cut_depths_(entries.size(), kNoCut),
        make_node_(make_node) {}

  // The first bin of the second half, or zero if no border parts the entries.
  static int FindBestBorder(std::span<const Entry> entries,
                            const Binning& binning) {
    std::array<Bin, kMostBins> bins;
    uint32_t total = 0;
    for (size_t i = 0; i < entries.size(); i += binning.stride, ++total)
      bins[static_cast<int>(binning.PlaceOf(entries[i]))].Add(
          {entries[i].bounds, 1});
    std::array<float, kMostBins> cost_from;
    Bin second;
    for (int bin = binning.count - 1; bin > 0; --bin) {
      second.Add(bins[bin]);
      cost_from[bin] = second.Cost(binning.width);
    }
    Bin first;
    int best = 0;
    float least = std::numeric_limits<float>::infinity();
    for (int bin = 1; bin < binning.count; ++bin) {
      first.Add(bins[bin - 1]);
      const float cost = first.Cost(binning.width) + cost_from[bin];
      const bool better =
          (cost < least) & (first.count > 0) & (first.count < total);
      least = better ? cost : least;
      best = better ? bin : best;
    }
    return best;
  }

  // Sorts the entries into two groups, and returns the size of the first. The
  // order that std::partition leaves differs between libraries.
  static size_t Partition(std::span<Entry> entries, int depth) {
    const Binning binning(entries);
    const auto border = static_cast<float>(
        depth < kMostSahDepth ? FindBestBorder(entries, binning) : 0);
    if (border == 0) {
      Sort(entries, {}, [&](const Entry& entry) {
        return std::pair(binning.PlaceOf(entry), entry.item);
      });
      return entries.size() / 2;
    }
    // Neither group is empty, so neither scan leaves the span.
    for (size_t first = 0, last = entries.size() - 1;; ++first, --last) {
      while (binning.PlaceOf(entries[first]) < border) ++first;
      while (binning.PlaceOf(entries[last]) >= border) --last;
      if (first > last) return first;
      std::swap(entries[first], entries[last]);
    }
  }

  uint8_t* CutDepthsOf(std::span<Entry> entries) {
    return cut_depths_.data() + (entries.data() - all_.data());
  }

  // The second half is empty if the entries fit in a leaf.
  std::array<std::span<Entry>, 2> Cut(std::span<Entry> entries, int depth) {
    if (entries.size() <= kWidth) return {entries, {}};
    const size_t cut = Partition(entries, depth);
    CutDepthsOf(entries)[cut] = depth;
    return {entries.first(cut), entries.subspan(cut)};
  }

  void CutToLeaves(std::span<Entry> entries, int depth) {
    if (entries.size() <= kWidth) return;
    for (const std::span<Entry> half : Cut(entries, depth))
      CutToLeaves(half, depth + 1);
  }

  // The first cuts go a level at a time, until there are groups enough to keep
  // many threads busy.
  void CutAll(RunTasks run) {
    constexpr int kMostLevels = 7;
    constexpr size_t kLeastWorthCutting = 512;
    std::vector<std::span<Entry>> groups = {all_};
    int depth = 0;
    for (; depth < kMostLevels && all_.size() >> depth > kLeastWorthCutting;
         ++depth) {
      std::vector<std::span<Entry>> halves(2 * groups.size());
      run(groups.size(), [&](size_t i) {
        std::ranges::copy(Cut(groups[i], depth), &halves[2 * i]);
      });
      groups = std::move(halves);
    }
    run(groups.size(), [&](size_t i) { CutToLeaves(groups[i], depth); });
  }

  // Replaces siblings by their parent. A lone node needs none.
  void Wrap(Siblings& siblings) {
    if (siblings.entries.size() == 1 && siblings.height > 0) return;
    Bounds total;
    for (const Entry& entry : siblings.entries) total.Add(entry.bounds);
    const uint32_t node = make_node_(siblings.entries, siblings.height);
    siblings = {siblings.entries.first(1), siblings.height + 1};
    siblings.entries[0].bounds = total;
    siblings.entries[0].item = node;
  }

  // Leaves what stands for all the entries at their front.
  Siblings Group(std::span<Entry> entries, int depth) {
    if (entries.size() <= kWidth) return {entries, 0};
    const uint8_t* depths = CutDepthsOf(entries);
    const size_t cut =
        std::find(depths, depths + entries.size(), depth) - depths;
    Siblings a = Group(entries.first(cut), depth + 1);
    Siblings b = Group(entries.subspan(cut), depth + 1);
    if (a.height != b.height) Wrap(a.height < b.height ? a : b);
    if (a.entries.size() + b.entries.size() > kWidth) {
      Wrap(a);
      Wrap(b);
    }
    size_t count = a.entries.size();
    for (const Entry& entry : b.entries) entries[count++] = entry;
    return {entries.first(count), std::max(a.height, b.height)};
  }

  std::span<Entry> all_;
  // By entry, the depth of the cut that lies just before it.
  std::vector<uint8_t> cut_depths_;
  MakeNode& make_node_;
};

template <size_t kWidth, typename Entry, typename MakeNode>
uint32_t BuildBySah(std::span<Entry> entries, MakeNode make_node,
                    RunTasks run = RunInTurn) {
  return SahBuilder<kWidth, Entry, MakeNode>::Build(entries, make_node, run);
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_GEOMETRY_SAH_BUILDER_H_
