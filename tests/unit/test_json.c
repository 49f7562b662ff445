// The parser and the number printers, against the C library where that has an opinion.
#include <stdio.h>

#include "core/base/map.h"
#include "protocol/json/number.h"
#include "protocol/json/write.h"
#include "tests/unit/fixture.h"

static JsonDocument document;

// The text is written over, and so is the byte after it.
static const Json *parse(const char *text) {
    static char copy[256];
    return json_parse(&document, copy, (size_t)snprintf(copy, sizeof copy, "%s", text));
}

TEST(only_rfc_8259_in_utf8_is_taken) {
    const char *good[] = {"-0",      "1E+2", " [ ] ", "{\"\":null}", "\"\\ud83d\\ude00\\/\"",
                          "\"\x7f\""};
    const char *bad[] = {"",
                         "01",
                         "1.",
                         ".5",
                         "+1",
                         "-",
                         "1e",
                         "NaN",
                         "[1,]",
                         "[1 2]",
                         "{\"a\"}",
                         "{\"a\":1,}",
                         "{a:1}",
                         "'a'",
                         "\"\t\"",
                         "\"\\x\"",
                         "\"\\u12\"",
                         "\"\\udc00\"",
                         "\"\xc0\x80\"",
                         "\"\xed\xa0\x80\"",
                         "\"\xf4\x90\x80\x80\"",
                         "\"\xe2\x82\"",
                         "1 2",
                         "[}",
                         "tru",
                         "\"a",
                         "\f1",
                         "/**/1"};
    for (size_t index = 0; index < COUNT_OF(good); index++) assert_non_null(parse(good[index]));
    for (size_t index = 0; index < COUNT_OF(bad); index++) {
        if (parse(bad[index])) fail_msg("took %s", bad[index]);
    }
}

TEST(a_whole_number_is_exact_or_refused) {
    int64_t number = 0;
    assert_true(json_integer(parse("1.25e2"), &number));
    assert_int_equal(number, 125);
    assert_true(json_integer(parse("-9007199254740991"), &number));
    assert_false(json_integer(parse("9007199254740992"), &number));
    assert_false(json_integer(parse("1.00000000000000000001"), &number));
}

TEST(any_real_reads_back_the_same) {
    for (uint64_t seed = 1; seed <= 100000; seed++) {
        uint64_t bits = hash_mix(seed, 7);
        double wide = 0;
        float narrow = 0;
        char text[2 * NUMBER_ROOM];
        memcpy(&wide, &bits, sizeof wide);
        memcpy(&narrow, &bits, sizeof narrow);
        if (!isfinite(wide) || !isfinite(narrow)) continue;
        *put_shortest(text, wide, false) = '\0';
        assert_true(strtod(text, NULL) == wide && json_double(parse(text)) == wide);
        *put_shortest(text, narrow, true) = '\0';
        assert_true(strtof(text, NULL) == narrow && json_float(parse(text)) == narrow);
        snprintf(text, sizeof text, "%.*f", (int)(seed % 9), (double)(bits >> 30) / 997);
        assert_true(json_double(parse(text)) == strtod(text, NULL));
        assert_true(json_float(parse(text)) == strtof(text, NULL));
    }
}

TEST(rounding_leaves_no_trailing_zeros_and_no_negative_zero) {
    const struct {
        double number;
        int decimals;
        const char *text;
    } cases[] = {{1.5, 0, "2"},
                 {-0.004, 2, "0"},
                 {10.10, 2, "10.1"},
                 {999.996, 2, "1000"},
                 {-0.05, 3, "-0.05"},
                 {123456789.125, 2, "123456789.13"},
                 {1e-9, 9, "0.000000001"},
                 {NAN, 2, "\"NaN\""}};
    for (size_t index = 0; index < COUNT_OF(cases); index++) {
        char text[2 * NUMBER_ROOM];
        *put_rounded(text, cases[index].number, false, cases[index].decimals) = '\0';
        assert_string_equal(text, cases[index].text);
    }
}

TEST(a_column_is_rounded_as_each_of_its_numbers_is) {
    enum { COUNT = 19 };
    static const float edges[] = {0,      -0.0F, 0.5F,       -0.0005F, 0.9995F,
                                  9.996F, 99.5F, 9998.9999F, 9999.5F,  NAN};
    for (uint64_t seed = 0; seed < 40000; seed++) {
        float column[COUNT];
        char run[COUNT * NUMBER_ROOM], each[COUNT * NUMBER_ROOM], *end = each;
        int decimals = (int)(seed % 5);
        for (size_t row = 0; row < COUNT; row++) {
            uint64_t bits = hash_mix(seed, row);
            column[row] = bits % 9 ? (float)(int16_t)(bits >> 8) /
                                         (float)(4 + (bits >> 32) % (1u << seed % 17))
                                   : edges[(bits >> 8) % COUNT_OF(edges)];
            end = put_rounded(end, column[row], true, decimals);
            *end++ = ',';
        }
        *end = *put_rounded_run(run, (const char *)column, sizeof(float), COUNT, decimals) = '\0';
        assert_string_equal(run, each);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_rfc_8259_in_utf8_is_taken),
        cmocka_unit_test(a_whole_number_is_exact_or_refused),
        cmocka_unit_test(any_real_reads_back_the_same),
        cmocka_unit_test(rounding_leaves_no_trailing_zeros_and_no_negative_zero),
        cmocka_unit_test(a_column_is_rounded_as_each_of_its_numbers_is),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    json_free(&document);
    return failed;
}
