// The tree of a guard's owned and borrowed handles, with an index by handle. It takes no lock and makes
// no call; the guard's lock protects it.
#pragma once

#include "base/support.hpp"

namespace l0guard::core {

struct Node {
  enum class State : uint8_t {
    kFree,
    kHeld,
    kReleased,  // waiting for its children
    kBusy       // a thread is destroying it
  };

  void *handle;
  void *context;
  size_t value;  // the size of a range, or the policy of a descriptor
  l0guard_release_t release;
  void *user;
  l0guard_exit_handler_t module;  // whose code it needs, if any
  uint32_t parent;
  uint32_t child;  // the newest
  uint32_t older;  // siblings
  uint32_t newer;
  uint32_t chain;  // the next in its bucket, or in the free list
  uint32_t generation;
  uint8_t kind;
  uint8_t skip;  // the reason why it must not be destroyed, if there is one
  State state;
  bool borrowed;
};

static_assert(sizeof(Node) == 80);

class Table {
 public:
  // The parent of nodes that have none. No link points to it, so it also means "no node".
  static constexpr uint32_t kRoot = 0;

  Node &operator[](uint32_t index) { return chunks_[index / kChunk][index % kChunk]; }
  uint32_t size() const { return size_; }

  // Null if the ticket is stale.
  Node *at(uint32_t index, uint32_t generation);

  // Busy nodes are not found: the driver may already have given their handle to another object.
  uint32_t find(const void *handle);

  // Adds a copy, held, as the newest child of its `parent`. kRoot if memory is short.
  uint32_t add(const Node &wanted);

  // Makes a node the newest child of `parent`.
  void move(uint32_t index, uint32_t parent);

  void make_busy(uint32_t index);
  // Takes a busy node from its parent. Its `parent` is then kRoot.
  void orphan(uint32_t index);
  // Frees a busy node.
  void remove(uint32_t index);

  // Gives the memory back if no node is left. Nothing may be added afterwards.
  void retire();

 private:
  static constexpr uint32_t kChunk = 256;

  bool grow();
  uint32_t &bucket(const void *handle);

  Node **chunks_ = nullptr;
  uint32_t *buckets_ = nullptr;
  uint32_t bucket_count_ = 0;
  uint32_t size_ = 0;  // nodes ever used, the root among them
  uint32_t live_ = 0;
  uint32_t free_ = kRoot;
};

}  // namespace l0guard::core
