/* Huge and damaged shaders, compiled and linked on a thread with a stack of 256 KB. */
#include "tests/glsl/support.h"

#include <pthread.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
enum { STACK_BYTES = 1 << 20 }; /* its red zones make every frame several times as large */
#else
enum { STACK_BYTES = 256 << 10 };
#endif

struct attempt {
    struct util_text source, log;
    enum util_status status;
};

static void *compile_and_link(void *data)
{
    struct attempt *attempt = data;
    struct compiler_shader *shader;
    struct compiler_program *program = NULL;
    attempt->status =
        compiler_shader_create(COMPILER_VERTEX, attempt->source.data, attempt->source.length,
                               &support_limits, &attempt->log, &shader);
    struct compiler_link_params params = {
        .vertex = shader, .limits = &support_limits, .options.level = 2};
    if (shader)
        attempt->status = compiler_program_link(&params, &attempt->log, &program);
    compiler_program_unref(program);
    compiler_shader_unref(shader);
    return NULL;
}

/* `limit` is a part of the refusal, or NULL if the shader must link. It frees the source. */
static void expect(struct util_text source, const char *limit)
{
    struct attempt attempt = {.source = source};
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    assert_int_equal(pthread_create(&thread, &attributes, compile_and_link, &attempt), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    if (limit ? attempt.status != UTIL_LIMIT || !strstr(util_text_string(&attempt.log), limit)
              : attempt.status != UTIL_OK)
        fail_msg("%.200s\nexpected: %s\nlog: %s", source.data, limit ? limit : "success",
                 util_text_string(&attempt.log));
    util_text_finish(&attempt.source);
    util_text_finish(&attempt.log);
}

/* The pattern has five parts between bars. The second and fourth are repeated. */
static struct util_text repeated(const char *pattern, unsigned count)
{
    struct util_text text = {0};
    for (unsigned part = 0; part < 5; part++) {
        size_t length = strcspn(pattern, "|");
        for (unsigned i = 0; i < (part % 2 ? count : 1); i++)
            util_text_append(&text, pattern, length);
        pattern += length + 1;
    }
    return text;
}

#define HEAD                                                                                       \
    "\n#define F(x) x\nattribute vec4 a; uniform int n[2]; vec4 f(vec4 x) { return x * a; }\n"     \
    "void main() { vec4 v = a; "
#define TAIL "; gl_Position = v; }"

static void nesting(UTIL_UNUSED void **state)
{
    static const struct {
        const char *pattern;
        unsigned allowed, refused;
        const char *limit;
    } shapes[] = {
        {HEAD "v = a|+a|||" TAIL, 4000, 200000, "operators in a row"},
        {HEAD "v = |(|a|)|" TAIL, 120, 200000, "nesting of expressions"},
        {HEAD "v = |- |a||" TAIL, 120, 200000, "nesting of expressions"},
        {HEAD "v = |f(|a|)|" TAIL, 120, 200000, "nesting of expressions"},
        {HEAD "v = |sin(|a|)|" TAIL, 120, 200000, "nesting of expressions"},
        {HEAD "v.x = float(|n[|0|]|)" TAIL, 120, 200000, "nesting of expressions"},
        {HEAD "v = a|.yzwx|||" TAIL, 120, 200000, "nesting of expressions"},
        {HEAD "|v += |a||" TAIL, 120, 200000, "nesting of expressions"},
        {HEAD "v = |v.x<a.y?v++:|a||" TAIL, 120, 20000, "nesting of expressions"},
        {HEAD "|{||}|" TAIL, 120, 200000, "nesting of statements"},
        {HEAD "|if(v++.x<a.y)|||" TAIL, 120, 20000, "nesting of statements"},
        {HEAD "|while(v++.x<a.y)|||" TAIL, 120, 20000, "nesting of statements"},
        {HEAD "v = |F(|a|)|" TAIL, 120, 200000, "macro"},
        {"|#if 1\n||#endif\n|" HEAD TAIL, 120, 200000, "nesting of #if"},
        {"#if |(|1|)|\n#endif" HEAD TAIL, 120, 200000, "nesting of expressions"},
        {"int |x|||;" HEAD TAIL, 1000, 200000, "length of a name"},
        {HEAD "|v++;|||" TAIL, 2000, 200000, "after inlining"},
        {HEAD "|;;;;;;|||" TAIL, 1000, 200000, "tokens in a shader"},
        {HEAD "|                      |||" TAIL, 1000, 200000, "bytes of source"},
    };
    for (size_t i = 0; i < UTIL_COUNT(shapes); i++) {
        expect(repeated(shapes[i].pattern, shapes[i].allowed), NULL);
        expect(repeated(shapes[i].pattern, shapes[i].refused), shapes[i].limit);
    }
}

static void deep_expression_in_deep_blocks(UTIL_UNUSED void **state)
{
    struct util_text blocks = repeated(HEAD "|if (v.x < a.y) {|v = @f(@a@)@;|}|" TAIL, 120);
    for (char *c = blocks.data; (c = strchr(c, '@'));)
        *c = '|';
    expect(repeated(blocks.data, 120), NULL);
    util_text_finish(&blocks);
}

/* Each of `count` lines is the pattern, with @ as its own number and $ as the one before. */
static struct util_text levels(const char *first, const char *pattern, const char *last,
                               unsigned count)
{
    struct util_text text = {0};
    util_text_printf(&text, "%s\n", first);
    for (unsigned level = 1; level <= count + 1; level++) {
        for (const char *c = level <= count ? pattern : last; *c; c++) {
            if (*c == '@' || *c == '$')
                util_text_printf(&text, "%u", level - (*c == '$'));
            else
                util_text_append(&text, c, 1);
        }
        util_text_append(&text, "\n", 1);
    }
    return text;
}

static void growth(UTIL_UNUSED void **state)
{
    static const struct {
        const char *first, *pattern, *last;
        unsigned allowed, refused;
        const char *limit;
    } shapes[] = {
        {"#define M0 ;", "#define M@ M$ M$", "void main() { M$ }", 10, 40, "macro expansion"},
        {"#define M0", "#define M@ M$ M$", "void main() { M$ }", 10, 40, "macro expansion"},
        {"#define M0(x) x", "#define M@(x) M$(x x)", "void main() { M$(;) }", 10, 40, "expansion"},
        {"#define M0", "#define M@ M$", "void main() { M$ }", 120, 10000, "nesting of macros"},
        {"void f0() { gl_Position++; }", "void f@() { f$(); f$(); }", "void main() { f$(); }", 10,
         40, "after inlining"},
        {"void f0() { gl_Position++; }", "void f@() { f$(); }", "void main() { f$(); }", 120, 10000,
         "nesting of calls"},
        {"struct S0 { int a; };", "struct S@ { S$ a, b; };", "void main() { S$ x; x = x; }", 10, 40,
         "array or structure"},
        {"struct S0 { int a; };", "struct S@ { S$ a[1]; };", "void main() { S$ x; }", 15, 10000,
         "nesting of structures"},
        {"", "vec4 a@[16384];", "void main() { a$[0].x++; }", 4, 10000, "in all variables"},
        {"", "", "float a[$0000]; void main() {}", 1, 20000, "array or structure"},
        {"void f(vec4 x[16384]) {} vec4 a[16384]; void main() {", "f(a);", "}", 1, 1000,
         "instructions"},
    };
    for (size_t i = 0; i < UTIL_COUNT(shapes); i++) {
        expect(levels(shapes[i].first, shapes[i].pattern, shapes[i].last, shapes[i].allowed), NULL);
        expect(levels(shapes[i].first, shapes[i].pattern, shapes[i].last, shapes[i].refused),
               shapes[i].limit);
    }
}

/* Words of a valid shader are dropped or replaced by others. Whatever links gave valid IR. */
static void damaged_shaders(UTIL_UNUSED void **state)
{
    static const char shader[] =
        "#define M( x , y ) x * y \n #if defined M && 1 < 2 \n attribute vec4 a ; \n #endif \n "
        "struct S { vec4 v ; float r [ 2 ] ; } ; uniform S u [ 2 ] ; uniform sampler2D t ; "
        "varying mat2 m ; const int n = 1 + 1 ; "
        "vec4 f ( inout S s , sampler2D t , int i ) { s . r [ i ] ++ ; if ( i > n ) return a ; "
        "return texture2D ( t , s . v . xy ) ; } "
        "void main ( ) { S s ; vec4 v = a ; for ( int i = 0 ; i < n ; i ++ ) { "
        "if ( v . x < 1.0 && v [ i ] ++ > 0.0 || s . v == u [ i ] . v ) continue ; else "
        "v . xy *= mat2 ( v ) ; do { v += f ( s , t , i ) ; break ; } while ( true ) ; } "
        "m = mat2 ( M( v , 2.0 ) ) ; gl_Position = v . x > 0.0 ? v , a : - max ( v , a ) ; } ";
    const char *words[sizeof(shader) / 2];
    unsigned count = 0, linked = 0, seed = 1;
    for (const char *word = shader; *word; word = strchr(word, ' ') + 1)
        words[count++] = word;

    for (unsigned round = 0; round < 20000; round++) {
        unsigned choices[4];
        for (unsigned i = 0; i < 4; i++) {
            seed = seed * 1664525 + 1013904223;
            choices[i] = (seed >> 8) % count;
        }
        struct attempt attempt = {0};
        for (unsigned i = 0; i < count; i++) {
            const char *word = words[i == choices[0] ? choices[1] : i];
            if (round % 4 || i < choices[2] || i > choices[2] + choices[3] % 4)
                util_text_append(&attempt.source, word, strcspn(word, " ") + 1);
        }
        compile_and_link(&attempt);
        linked += attempt.status == UTIL_OK;
        if (attempt.status != UTIL_OK &&
            (attempt.status != UTIL_INVALID || !strstr(util_text_string(&attempt.log), "error: ")))
            fail_msg("%s\n%s", attempt.source.data, util_text_string(&attempt.log));
        util_text_finish(&attempt.source);
        util_text_finish(&attempt.log);
    }
    assert_in_range(linked, 200, 10000);
}

static void the_log_is_bounded(UTIL_UNUSED void **state)
{
    struct attempt attempt = {.source = repeated("|#extension GL_X : warn\n||int;1;|", 1000)};
    compile_and_link(&attempt);
    unsigned lines = 0;
    for (const char *c = util_text_string(&attempt.log); *c; c++)
        lines += *c == '\n';
    assert_int_equal(attempt.status, UTIL_INVALID);
    assert_int_equal(lines, 20 + 20);
    util_text_finish(&attempt.source);
    util_text_finish(&attempt.log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nesting),         cmocka_unit_test(deep_expression_in_deep_blocks),
        cmocka_unit_test(growth),          cmocka_unit_test(the_log_is_bounded),
        cmocka_unit_test(damaged_shaders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
