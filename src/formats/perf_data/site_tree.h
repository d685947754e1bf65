#pragma once

#include <map>
#include <vector>

#include "formats/common/document.h"
#include "formats/perf_data/stack_walker.h"
#include "profile/builder.h"
#include "symbols/symbolizer.h"

namespace whyslow::formats::perf {

// The stacks of a recording, first as sites and later as the profile's. Names can so wait until the debug information
// has been unpacked, and each site is looked up once.
class SiteTree {
 public:
  using NodeId = Id<struct NodeTag>;

  SiteTree(CodeMap& code, profile::Builder& builder, const ReadOptions& options)
      : code_(code), builder_(builder), fingerprints_(options.fingerprints) {}

  NodeId add(const Walk& walk);
  // Makes the two below valid for all that has been added.
  void symbolise();
  profile::StackId stack(NodeId node) const { return stacks_[node]; }
  profile::LocationId location(NodeId node) const { return places_[nodes_[node].site].location; }

 private:
  static constexpr uint32_t kBrokenRoot = UINT32_MAX;

  struct Node {
    NodeId parent;
    uint32_t site;
    // Most nodes have one child, made right after them. Finding it here spares a miss in the cache.
    NodeId first_child;
  };
  struct Place {
    profile::FunctionId function;
    profile::LocationId location;
  };

  NodeId child(NodeId parent, uint32_t site);
  void look_up_sources(size_t first_site);
  Place place_of(const Site& site);

  CodeMap& code_;
  profile::Builder& builder_;
  bool fingerprints_;
  IdVector<NodeId, Node> nodes_;
  HashMap<uint64_t, NodeId> children_;
  std::vector<Place> places_;  // By site.
  IdVector<NodeId, profile::StackId> stacks_;
  std::map<const Module*, symbols::Symbolizer> symbolizers_;
};

}  // namespace whyslow::formats::perf
