#include "guard/table.hpp"

namespace l0guard::core {

Node *Table::at(uint32_t index, uint32_t generation) {
  if (index == kRoot || index >= size_) return nullptr;
  Node &node = (*this)[index];
  return node.generation == generation && node.state != Node::State::kFree ? &node : nullptr;
}

// Handles that are near in memory stay near in the buckets, which keeps large tables in the cache. The
// count is odd, so that aligned handles spread.
uint32_t &Table::bucket(const void *handle) {
  return buckets_[static_cast<uint32_t>(reinterpret_cast<uintptr_t>(handle) >> 4) % bucket_count_];
}

uint32_t Table::find(const void *handle) {
  uint32_t index = bucket_count_ ? bucket(handle) : kRoot;
  while (index != kRoot && (*this)[index].handle != handle) index = (*this)[index].chain;
  return index;
}

// Adds a chunk. The directory and the buckets double together, whenever the chunks fill a power of two.
bool Table::grow() {
  const uint32_t chunks = size_ / kChunk;
  if (size_ >= 1U << 30) return false;
  if ((chunks & (chunks - 1)) == 0) {
    const uint32_t room = chunks ? 2 * chunks : 1;
    auto *directory = static_cast<Node **>(std::realloc(static_cast<void *>(chunks_), room * sizeof(Node *)));
    if (!directory) return false;
    chunks_ = directory;
    const uint32_t count = 2 * room * kChunk - 3;
    auto *buckets = static_cast<uint32_t *>(std::calloc(count, sizeof(uint32_t)));
    if (!buckets) return false;
    std::free(buckets_);
    buckets_ = buckets;
    bucket_count_ = count;
    for (uint32_t index = 1; index < size_; ++index) {
      Node &node = (*this)[index];
      if (node.state == Node::State::kBusy) continue;  // and none is free, or the table would not grow
      uint32_t &first = bucket(node.handle);
      node.chain = first;
      first = index;
    }
  }
  chunks_[chunks] = static_cast<Node *>(std::calloc(kChunk, sizeof(Node)));
  return chunks_[chunks] != nullptr;
}

uint32_t Table::add(const Node &wanted) {
  uint32_t index = free_;
  if (index != kRoot) {
    free_ = (*this)[index].chain;
  } else {
    if (size_ % kChunk == 0 && !grow()) return kRoot;
    if (size_ == 0) size_ = 1;
    index = size_++;
  }
  Node &node = (*this)[index];
  const uint32_t generation = node.generation + 1;
  node = wanted;
  node.generation = generation;
  node.state = Node::State::kHeld;
  move(index, wanted.parent);
  uint32_t &first = bucket(node.handle);
  node.chain = first;
  first = index;
  ++live_;
  return index;
}

void Table::move(uint32_t index, uint32_t parent) {
  orphan(index);
  Node &node = (*this)[index];
  node.parent = parent;
  node.older = (*this)[parent].child;
  if (node.older != kRoot) (*this)[node.older].newer = index;
  (*this)[parent].child = index;
}

void Table::make_busy(uint32_t index) {
  Node &node = (*this)[index];
  uint32_t *link = &bucket(node.handle);
  while (*link != index) link = &(*this)[*link].chain;
  *link = node.chain;
  node.state = Node::State::kBusy;
}

void Table::orphan(uint32_t index) {
  Node &node = (*this)[index];
  if (node.newer != kRoot) {
    (*this)[node.newer].older = node.older;
  } else if ((*this)[node.parent].child == index) {
    (*this)[node.parent].child = node.older;
  }
  if (node.older != kRoot) (*this)[node.older].newer = node.newer;
  node.parent = node.older = node.newer = kRoot;
}

void Table::remove(uint32_t index) {
  orphan(index);
  Node &node = (*this)[index];
  node.state = Node::State::kFree;
  node.chain = free_;
  free_ = index;
  --live_;
}

void Table::retire() {
  if (live_ != 0) return;
  for (uint32_t first = 0; first < size_; first += kChunk) std::free(chunks_[first / kChunk]);
  std::free(static_cast<void *>(chunks_));
  std::free(buckets_);
  *this = Table();
}

}  // namespace l0guard::core
