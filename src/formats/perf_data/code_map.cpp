#include "formats/perf_data/code_map.h"

#include <algorithm>
#include <array>

#include "formats/common/stack_roots.h"

namespace whyslow::formats::perf {

CodeMap::CodeMap(const Survey& survey, const Image& kernel, ModuleOpener& opener)
    : kernel_(kernel),
      opener_(opener),
      nowhere_{.problem = "Some addresses are in no mapping that the recording tells of, as after lost records."},
      guest_{.path = "[guest]", .problem = "Some samples are of a virtual machine: record inside it."},
      loaded_kernel_code_{
          .path = "[bpf]", .kernel = true, .names = std::make_shared<symbols::NameTable>(survey.kernel_code)} {}

Site& CodeMap::add_site(Module& module, uint64_t address) {
  Site& site = sites_.emplace_back(Site{.module = &module,
                                        .address = address,
                                        .index = static_cast<uint32_t>(sites_.size()),
                                        .mapped = &module != &nowhere_});
  if (module.file) {
    site.function = module.file->table().function_at(address);
    const symbols::CodeFunction& code = module.file->table().functions[site.function];
    site.named = !code.symbol.empty() || code.kind == symbols::CodeFunction::Kind::kStub;
    const bool is_entry = code.size > 0 && code.start == module.file->elf().header().e_entry;
    site.starts_threads = is_entry || starts_threads(code.symbol);
  } else if (module.names) {
    site.named = !module.names->name_at(address).empty();
  }
  return site;
}

Site& CodeMap::site_in(Module& module, uint64_t address) {
  // Without anything to name them, addresses tell nothing apart.
  if (!module.file && (!module.names || module.names->empty())) address = 0;
  Site*& site = by_address_[{&module, address}];
  if (site == nullptr) site = &add_site(module, address);
  return *site;
}

Site& CodeMap::somewhere_in(Module& module, uint64_t function_start) {
  Site*& site = by_function_[{&module, function_start}];
  if (site == nullptr) site = &add_site(module, function_start);
  site->whole_function = true;
  return *site;
}

Module& CodeMap::module_of(const Image& image, const Mapping* mapping) {
  const bool kernel = &image == &kernel_;
  if (mapping == nullptr && !kernel) return nowhere_;
  const bool generated = !kernel && ModuleOpener::is_generated(*mapping->file);
  const std::pair key{mapping == nullptr || generated ? nullptr : mapping->file, kernel      ? Processes::kKernel
                                                                                 : generated ? image.pid
                                                                                             : 0};
  if (const auto known = modules_.find(key); known != modules_.end()) return known->second;
  return modules_[key] = kernel      ? opener_.open_kernel(mapping)
                         : generated ? opener_.open_generated(image.pid, mapping->pid)
                                     : opener_.open_file(*mapping);
}

CodeMap::Resolved CodeMap::resolve(const Image& image, uint64_t address, uint64_t time) {
  if (&image == &kernel_ && !loaded_kernel_code_.names->name_at(address).empty()) {
    return {&site_in(loaded_kernel_code_, address)};
  }
  Era era;
  const Mapping* mapping = image.mapping_at(address, time, era);
  Module& module = module_of(image, mapping);
  return {&site_in(module, mapping == nullptr ? address : module.own_address(*mapping, address)), era};
}

}  // namespace whyslow::formats::perf
