/*
 * Creates and destroys displays, contexts, surfaces, programs and textures, and checks that the
 * process does not grow. A share group and the device live throughout, as in a real program.
 *
 * The C library counts the blocks in its threads' caches as used, so turn those off:
 * GLIBC_TUNABLES=glibc.malloc.tcache_count=0
 *
 * usage: soak SECONDS PAUSE_MILLISECONDS [ROUNDS]
 */
#include "tests/egl/window.h"
#include "tests/robust/scene.h"
#include "util/clock.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PERIODS = 10, WARM_PERIODS = 2 };
enum { HEAP, RESIDENT, MAPPINGS, DESCRIPTORS, MEASURES };

static const char *const names[MEASURES] = {"heap KiB", "resident KiB", "mappings", "descriptors"};
/* What the C library's caches and LLVM's pooled state may add after the first periods. */
static const long slack[MEASURES] = {64, 4096, 8, 0};

static void measure(long values[MEASURES])
{
    char text[100] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(text, sizeof(text), file))
        abort();
    fclose(file);
    struct mallinfo2 heap = mallinfo2();
    values[HEAP] = (long)((heap.uordblks + heap.hblkhd) >> 10);
    values[RESIDENT] = strtol(strchr(text, ' '), NULL, 10) * (sysconf(_SC_PAGESIZE) >> 10);
    values[MAPPINGS] = count_mappings("");
    values[DESCRIPTORS] = count_entries("/proc/self/fd");
}

/* A compositor keeps every wl_registry until its client leaves, and this one is in our process. So
 * each window has a connection of its own. */
static bool run_round(const struct scene *lasting, unsigned round)
{
    struct scene scene = {.variety = round};
    if (round % 2 == 0) {
        scene.share = round % 4 ? lasting->context : NULL;
        scene.keeps_display = true;
        return scene_run(&scene) == SCENE_RIGHT;
    }
    struct window window = window_connect((struct compositor_options){0});
    scene.connection = window.connection;
    scene.window = window.native;
    wl_egl_window_resize(window.native, 40 + (int)(round % 50), 50, 0, 0);
    bool right = scene_run(&scene) == SCENE_RIGHT;
    window_close(&window);
    return right;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: soak SECONDS PAUSE_MILLISECONDS [ROUNDS]\n", stderr);
        return 2;
    }
    int64_t period = strtol(argv[1], NULL, 10) * INT64_C(1000000000) / PERIODS, start = util_now();
    long pause = strtol(argv[2], NULL, 10),
         least_rounds = argc > 3 ? strtol(argv[3], NULL, 10) : PERIODS;
    struct scene lasting = {0};
    if (scene_begin(&lasting) != SCENE_RIGHT)
        return 1;
    printf("%s\n%8s%8s", glGetString(GL_RENDERER), "seconds", "rounds");
    for (unsigned i = 0; i < MEASURES; i++)
        printf("%14s", names[i]);

    /* A period's least value leaves out what is merely in flight. A leak raises it all the same. */
    long least[PERIODS][MEASURES], warm[MEASURES] = {0};
    unsigned round = 0;
    for (unsigned index = 0; index < PERIODS; index++) {
        for (bool first = true; first || util_now() < start + (index + 1) * period ||
                                round < least_rounds * (index + 1) / PERIODS;
             first = false) {
            long values[MEASURES];
            if (!run_round(&lasting, round++))
                return 1;
            usleep((useconds_t)pause * 1000);
            measure(values);
            for (unsigned i = 0; i < MEASURES; i++)
                least[index][i] = first ? values[i] : UTIL_MIN(least[index][i], values[i]);
        }
        printf("\n%8d%8u", (int)((util_now() - start) / 1000000000), round);
        for (unsigned i = 0; i < MEASURES; i++) {
            printf("%14ld", least[index][i]);
            if (index <= WARM_PERIODS)
                warm[i] = UTIL_MAX(warm[i], least[index][i]);
        }
        fflush(stdout);
    }
    scene_end(&lasting);

    bool flat = true;
    for (unsigned i = 0; i < MEASURES; i++) {
        if (least[PERIODS - 1][i] > warm[i] + slack[i]) {
            printf("\nit grew by %ld %s", least[PERIODS - 1][i] - warm[i], names[i]);
            flat = false;
        }
    }
    puts(flat ? "\nflat" : "");
    return !flat;
}
