// The checker's table against std::map, with seeded keys that collide.
#include <map>
#include <random>
#include <vector>

#include "tools/check/sync.hpp"

int main() {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must replay
  std::vector<uintptr_t> keys(5000);
  for (uintptr_t &key : keys) key = random() | 1;
  l0guard::check::Table table;
  std::map<uintptr_t, uint32_t> model;
  for (uint32_t step = 0; step < 200000; ++step) {
    const uintptr_t key = keys[random() % keys.size()];
    const auto *entry = table.find(key);
    if (model.count(key) ? !entry || entry->first != model[key] : entry != nullptr) return 1;
    if (random() % 3) {
      table.put({key, step, 0});
      model[key] = step;
    } else {
      table.erase(key);
      model.erase(key);
    }
  }
  return 0;
}
