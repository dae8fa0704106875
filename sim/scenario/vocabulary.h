#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/scenario/key.h"

namespace faultline::sim {

class Firing;

// A value of `kind` in a [[fault]] or a [[step]].
struct FaultKind {
  std::string name;
  std::string summary;

  // Its own keys, beside those that every fault has.
  std::vector<Key> keys;

  // Does the harm. See sim/fault/firing.h.
  std::function<void(Firing&)> start;

  std::string default_target = "any";

  // Whether a node that is down can be a target.
  bool reaches_down_nodes = false;

  // Whether it harms files, so that it is wasted on a node that bypasses its simulated disk.
  bool strikes_disk = false;

  // It kills its targets, which restart when it ends.
  bool kills = false;

  // Whether there is something for `for` or `undo` to end.
  bool lasts = true;

  // Whether it adds servers, so that a file may name more than it starts with.
  bool adds_servers = false;

  // The targets that `swarm = true` chooses among. With none, the swarm leaves this kind out.
  std::vector<std::string> swarm_targets = {"any", "any", "leader", "follower", "minority"};

  // How often the swarm uses it, beside the others: 6 for a power loss, and 1 for a full disk.
  uint32_t swarm_weight = 3;
};

// All the words that a scenario for one system may use.
struct Vocabulary {
  std::string name;
  std::string summary;

  // By full name: "cluster.nodes", "options.raft.read".
  std::vector<Key> keys;
  std::vector<FaultKind> faults;

  // The keys of a step that performs a client operation; one of them is "do".
  std::vector<Key> operation_keys;

  // The labels that the system gives to Network::Send.
  std::vector<std::string> messages;

  // Which of the program's probes and buggify sites are this system's: "raft.". None means all.
  std::vector<std::string> mark_prefixes;

  // Throws InputError for keys that cannot go together. It sees what the file set, not yet drawn.
  std::function<void(const Settings&)> validate;

  void AddKeys(const std::vector<Key>& more);

  // For changing a default, a limit or what the swarm draws. They assert that the name exists.
  Key& key(std::string_view key_name);
  FaultKind& fault(std::string_view kind_name);
  Key& fault_key(std::string_view kind_name, std::string_view key_name);

  const FaultKind* FindFault(std::string_view kind_name) const;

  // Sorted.
  std::vector<std::string> Probes() const;
  std::vector<std::string> Sites() const;

  // `templates`, with the system's probes, sites and messages filled in as their words.
  std::vector<Key> WithWords(std::vector<Key> templates) const;
};

}  // namespace faultline::sim
