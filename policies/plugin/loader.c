#include "policies/plugin/loader.h"

#include "policies/plugin/descriptor.h"
#include "sim/util/pattern.h"

#include <dlfcn.h>
#include <libdeflate.h>
#include <link.h>

constexpr int MAX_MODULES = 100;
/* Defined by CSIM_MODULE. */
constexpr char DESCRIPTOR_SYMBOL[] = "clustersim_module";

/* Returns the error text, or nullptr if `bytes` is a complete ELF file. dlopen would crash on a
 * truncated file. The section header table is at the end, so only its bounds are checked. */
static const char *find_elf_error(const char *bytes, size_t size)
{
    ElfW(Ehdr) header;
    if (size < sizeof header || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return "is not a shared object; build it with cc -shared -fPIC";
    memcpy(&header, bytes, sizeof header);
    bool is_complete = header.e_shoff <= size &&
                       (size_t)header.e_shnum * header.e_shentsize <= size - header.e_shoff;
    return is_complete ? nullptr : "is truncated, or was built for another architecture";
}

/* Also sets the checksum in `module->file`. */
static bool validate_file(LoadedModule *module, const char *path, Error *error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return set_module_error(module, error, "cannot be loaded: file %s not found", path);
    g_autoptr(GError) file_error = nullptr;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, &file_error);
    if (!file)
        return set_module_error(module, error, "cannot be loaded: %s", file_error->message);
    const char *bytes = g_mapped_file_get_contents(file);
    size_t size = g_mapped_file_get_length(file);
    const char *error_text = find_elf_error(bytes, size);
    module->file.crc32 = libdeflate_crc32(0, bytes, size);
    return !error_text || set_module_error(module, error, "%s", error_text);
}

bool load_module(LoadedModule *module, const char *name, const ConfigNode *path_node, Error *error)
{
    *module = (LoadedModule){.name = g_intern_string(name),
                             .location = path_node->location,
                             .file.path = g_strdup(path_node->text)};
    /* dlopen would search the system's library directories for a path that has no slash. */
    g_autofree char *resolved_path = config_resolve_path(path_node);
    g_autofree char *current_directory = g_get_current_dir();
    g_autofree char *path = g_path_is_absolute(resolved_path)
                                ? g_strdup(resolved_path)
                                : g_build_filename(current_directory, resolved_path, nullptr);
    if (!validate_file(module, path, error))
        return false;
    module->library_handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!module->library_handle)
        return set_module_error(module, error, "cannot be loaded: %s", dlerror());
    module->descriptor = dlsym(module->library_handle, DESCRIPTOR_SYMBOL);
    return module->descriptor ? module_import_descriptor(module, error)
                              : set_module_error(module, error, "has no CSIM_MODULE(...)");
}

void unload_module(LoadedModule *module)
{
    g_free(module->settings);
    g_free(module->file.path);
    if (module->library_handle)
        dlclose(module->library_handle);
}

static bool validate_module_entry(const ConfigNode *module_entry, Error *error)
{
    if (!pattern_matches("^[A-Za-z][\\w-]*\\z", module_entry->key, 0))
        return set_input_error(
            error, module_entry->location,
            "module name '%s' must begin with a letter and contain only letters, digits, - and _",
            module_entry->key);
    if (module_entry->kind != CONFIG_SCALAR)
        return set_input_error(
            error, module_entry->location,
            "module '%s' must be the path of a shared object; its settings belong under policy",
            module_entry->key);
    return module_entry->is_trusted ||
           set_input_error(error, module_entry->location,
                           "module '%s' (%s) is native code that would run with your privileges; "
                           "if you trust it, use --allow-modules",
                           module_entry->key, module_entry->text);
}

bool load_modules(LoadedModules *modules, const ConfigNode *modules_node, Error *error)
{
    *modules = (LoadedModules){};
    if (!modules_node)
        return true;
    if (modules_node->kind != CONFIG_MAP || modules_node->items.count > MAX_MODULES)
        return set_input_error(
            error, modules_node->location,
            "modules must be a map of up to %d names to files, such as {custom: custom.so}",
            MAX_MODULES);
    modules->data = g_new0(LoadedModule, modules_node->items.count);
    FOR_EACH (item, modules_node->items) {
        const ConfigNode *module_entry = *item;
        if (module_entry->kind == CONFIG_NULL)
            continue;
        if (!validate_module_entry(module_entry, error))
            return false;
        if (loaded_modules_find(modules, module_entry->key))
            return set_input_error(error, module_entry->location, "duplicate module name '%s'",
                                   module_entry->key);
        if (!load_module(&modules->data[modules->count++], module_entry->key, module_entry, error))
            return false;
    }
    return true;
}

void unload_modules(LoadedModules *modules)
{
    FOR_EACH (module, *modules)
        unload_module(module);
    g_free(modules->data);
    *modules = (LoadedModules){};
}
