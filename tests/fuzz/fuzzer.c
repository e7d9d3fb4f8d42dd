/* The libFuzzer entry point. The environment variable FUZZ_TARGET selects the target. */
#include "tests/fuzz/targets.h"

#include <stdint.h>
#include <stdlib.h>

static char *temporary_directory;

static void remove_temporary_directory()
{
    fuzz_remove_directory(temporary_directory);
}

// NOLINTNEXTLINE(readability-identifier-naming)
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (!temporary_directory) {
        temporary_directory = fuzz_create_directory();
        atexit(remove_temporary_directory);
        // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): a set of flags
        g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    }
    const char *target_name = g_getenv("FUZZ_TARGET");
    Error error;
    (void)fuzz_target_run(target_name ? target_name : "", (const char *)bytes, size,
                          temporary_directory, &error);
    return 0;
}
