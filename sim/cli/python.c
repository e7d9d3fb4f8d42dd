#include "sim/cli/python.h"

#include "sim/cli/installation.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define PYTHON_ENV_VARIABLE "CLUSTERSIM_PYTHON"

/* `python -c` puts the working directory in sys.path[0]. Both scripts replace it with the package
 * directory, which is their first argument. */
#define SCRIPT_PRELUDE "import sys; sys.path[0] = sys.argv.pop(1)\n"

/* Prints the missing requirements. find_spec avoids the cost of importing the packages. */
static const char PROBE_SCRIPT[] =
    SCRIPT_PRELUDE "from importlib.util import find_spec\n"
                   "required = 'clustersim h5py jinja2 matplotlib pandas yaml'.split()\n"
                   "print('version 3.10' if sys.version_info < (3, 10) else\n"
                   "      ', '.join(name for name in required if not find_spec(name)))";

static const char LAUNCH_SCRIPT[] =
    SCRIPT_PRELUDE "import runpy; runpy.run_module(sys.argv.pop(1), run_name='__main__')";

static const char INSTALL_HINT[] =
    "Install Python 3.10 or later and the required packages, with `apt-get install python3-h5py "
    "python3-jinja2 python3-matplotlib python3-pandas python3-yaml` or `pip install ./scripts` in "
    "clustersim's source tree; " PYTHON_ENV_VARIABLE " selects the interpreter";

/* Returns the reason that `interpreter` cannot run the package in `import_directory`, or nullptr if
 * there is none. Free the result with g_free. */
static char *diagnose_interpreter(const char *interpreter, const char *import_directory)
{
    const char *command[] = {interpreter, "-c", PROBE_SCRIPT, import_directory, nullptr};
    g_autofree char *missing_requirements = nullptr;
    int wait_status = 0;
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): GSpawnFlags is a bit mask
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL;
    if (!g_spawn_sync(nullptr, (char **)command, nullptr, flags, nullptr, nullptr,
                      &missing_requirements, nullptr, &wait_status, nullptr) ||
        wait_status != 0)
        return g_strdup_printf("%s cannot be run", interpreter);
    return *g_strstrip(missing_requirements)
               ? g_strdup_printf("%s lacks %s", interpreter, missing_requirements)
               : nullptr;
}

/* Falls back to /usr/bin/python3, because the first python3 on PATH is often a virtual environment
 * without the system's packages. */
static const char *select_interpreter(const char *import_directory, Error *error)
{
    const char *configured_interpreter = g_getenv(PYTHON_ENV_VARIABLE);
    bool is_configured = configured_interpreter && *configured_interpreter;
    const char *candidates[] = {is_configured ? configured_interpreter : "python3",
                                is_configured ? nullptr : "/usr/bin/python3", nullptr};
    g_autoptr(GString) diagnostics = g_string_new(nullptr);
    for (const char **interpreter = candidates; *interpreter; interpreter++) {
        g_autofree char *diagnostic = diagnose_interpreter(*interpreter, import_directory);
        if (!diagnostic)
            return *interpreter;
        g_string_append_printf(diagnostics, "%s%s", diagnostics->len ? ", and " : "", diagnostic);
    }
    set_system_error(error, "%s. %s", diagnostics->str, INSTALL_HINT);
    return nullptr;
}

bool exec_python_module(const char *module, const char *const *arguments, Error *error)
{
    g_autofree char *executable_path = get_executable_path();
    if (!executable_path)
        return set_system_error(error,
                                "cannot determine the executable's path: /proc is not mounted");
    /* The build makes `python` a symbolic link to scripts/. Without that link, the wheel must be
     * installed. */
    g_autofree char *package_directory = find_installed_file("python");
    g_autofree char *import_directory =
        package_directory ? g_strdup(package_directory) : g_path_get_dirname(executable_path);
    const char *interpreter = select_interpreter(import_directory, error);
    if (!interpreter)
        return false;

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, interpreter, "-c", LAUNCH_SCRIPT, import_directory, module,
                            nullptr);
    g_strv_builder_addv(builder, (const char **)arguments);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    g_setenv("CLUSTERSIM", executable_path, TRUE);
    execvp(interpreter, command);
    return set_system_error(error, "cannot run %s: %s", interpreter, strerror(errno));
}
