/* Tests of hostlist expansion. */
#include "sim/util/hostlist.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void assert_expansion(const char *hostlist, const char *expected_hosts)
{
    g_auto(StringTable) hosts = {};
    Error error;
    assert_true(hostlist_expand(hostlist, (FileLocation){}, &hosts, &error));
    g_autoptr(GString) text = g_string_new(nullptr);
    FOR_EACH (host, hosts.strings)
        g_string_append_printf(text, text->len ? " %s" : "%s", *host);
    assert_string_equal(text->str, expected_hosts);
}

static void test_expansion_preserves_padding_and_order(void **)
{
    assert_expansion("gpu[08-10,7],login", "gpu08 gpu09 gpu10 gpu7 login");
    assert_expansion("n[9-11]", "n9 n10 n11");
    assert_expansion("r[1-2]-n[1,3].ib", "r1-n1.ib r1-n3.ib r2-n1.ib r2-n3.ib");
    assert_expansion(" a, b[1, 2] a,", "a b1 b2");
    assert_expansion("", "");
}

static void test_malformed_and_oversized_lists_are_rejected(void **)
{
    const char *hostlists[] = {
        "n[1-",  "n[]",    "n[3-1]",   "n[a-b]",           "n]",
        "n[1,]", "n[[1]]", "n[1-2-3]", "n[1-99999999999]", "n[1]-[0-999999999]"};
    for (size_t i = 0; i < G_N_ELEMENTS(hostlists); i++) {
        g_auto(StringTable) hosts = {};
        Error error;
        assert_false(hostlist_expand(hostlists[i], (FileLocation){"f", 3}, &hosts, &error));
        assert_true(g_str_has_prefix(error.message, "f:3: the host list"));
    }
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_expansion_preserves_padding_and_order),
        cmocka_unit_test(test_malformed_and_oversized_lists_are_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
