#include "formats/perf_data/site_tree.h"

#include <algorithm>

#include "base/text.h"
#include "formats/common/foreign_function.h"
#include "names/unknown.h"
#include "sys/parallel.h"

namespace whyslow::formats::perf {

SiteTree::NodeId SiteTree::child(NodeId parent, uint32_t site) {
  if (parent) {
    const NodeId first = nodes_[parent].first_child;
    if (!first) {
      const NodeId only = nodes_.add({parent, site});
      return nodes_[parent].first_child = only;
    }
    if (nodes_[first].site == site) return first;
  }
  const auto [entry, added] = children_.try_emplace(uint64_t{parent.index()} << 32 | site, nodes_.size());
  if (added) nodes_.add({parent, site});
  return entry->second;
}

SiteTree::NodeId SiteTree::add(const Walk& walk) {
  NodeId node = walk.rootless ? child({}, kBrokenRoot) : NodeId();
  for (size_t depth = walk.sites.size(); depth > 0; --depth) node = child(node, walk.sites[depth - 1]->index);
  return node;
}

// Most of the time goes into the first look at each unit of the debug information. Files can do that side by side.
void SiteTree::look_up_sources(size_t first_site) {
  std::map<Module*, std::vector<uint64_t>> by_module;
  for (size_t index = first_site; index < code_.sites().size(); ++index) {
    const Site& site = code_.sites()[index];
    if (site.module->file) by_module[site.module].push_back(site.address);
  }
  const std::vector<std::pair<Module*, std::vector<uint64_t>>> work(by_module.begin(), by_module.end());
  sys::parallel_for(work.size(), sys::usable_processors(), [&work](size_t index) {
    const auto& [module, addresses] = work[index];
    if (module->debug_info.valid()) module->debug_info.get();
    symbols::DebugInfo* debug = module->file->debug_info();
    for (size_t i = 0; debug != nullptr && i < addresses.size(); ++i) {
      debug->scope_at(addresses[i]);
      debug->position_of(addresses[i]);
    }
  });
}

SiteTree::Place SiteTree::place_of(const Site& site) {
  const Module& module = *site.module;
  if (module.file) {
    symbols::Symbolizer& symbolizer =
        symbolizers_
            .try_emplace(&module, *module.file, builder_,
                         symbols::SymbolizerOptions{.kernel = module.kernel, .fingerprints = fingerprints_})
            .first->second;
    return {symbolizer.function(site.function),
            site.whole_function ? profile::LocationId() : symbolizer.location(site.address)};
  }
  profile::Function function{.object = builder_.object(module.path, module.build_id, module.kernel)};
  if (site.named) {
    function.symbol = builder_.string(module.names->name_at(site.address));
    // A JIT's names are no symbols: they may hold anything, and are shown as they are.
    function.name =
        module.generated ? function.symbol : builder_.string(shown_name(builder_.peek().text(function.symbol)));
  } else {
    function.name = builder_.string(
        module.path.empty() ? std::string(kUnknownFunction)
                            : names::unknown_in(module.path == kKernelName ? "kernel" : base_name(module.path)));
  }
  const profile::FunctionId id = builder_.function(function);
  return {id, builder_.location({.function = id})};
}

void SiteTree::symbolise() {
  look_up_sources(places_.size());
  places_.resize(code_.sites().size());
  for (NodeId id(stacks_.size()); id.index() < nodes_.size(); id = NodeId(id.index() + 1)) {
    const Node node = nodes_[id];
    if (node.site == kBrokenRoot) {
      stacks_.add(builder_.stack({}, builder_.function(kBrokenStack)));
      continue;
    }
    Place& place = places_[node.site];
    if (!place.function) place = place_of(code_.sites()[node.site]);
    const bool called = node.parent && nodes_[node.parent].site != kBrokenRoot;
    stacks_.add(builder_.stack(node.parent ? stacks_[node.parent] : profile::StackId(), place.function,
                               called ? location(node.parent) : profile::LocationId()));
  }
}

}  // namespace whyslow::formats::perf
