/*
 * A plugin for qemu-user that counts the guest's instructions, as bench_mark() directs. Debian has
 * no header for version 1 of the interface, so it is declared here.
 */
#include "tools/bench/gpu/mark.h"

#include <inttypes.h>
#include <stdio.h>

#define EXPORT __attribute__((visibility("default")))

struct block;
enum inline_operation { ADD_64 };
typedef void on_translation(uint64_t plugin, struct block *block);
typedef void on_call(uint64_t plugin, unsigned processor, int64_t number, uint64_t first,
                     uint64_t second);

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, on_translation *callback);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t plugin, on_call *callback);
void qemu_plugin_register_vcpu_tb_exec_inline(struct block *block, enum inline_operation operation,
                                              void *pointer, uint64_t amount);
size_t qemu_plugin_tb_n_insns(const struct block *block);
EXPORT int qemu_plugin_install(uint64_t plugin, const void *information, int argc, char **argv);

EXPORT int qemu_plugin_version = 1;
static uint64_t count;
static _Atomic uint64_t skipped;
static _Thread_local uint64_t paused_at;

static void instrument(uint64_t plugin, struct block *block)
{
    (void)plugin;
    qemu_plugin_register_vcpu_tb_exec_inline(block, ADD_64, &count, qemu_plugin_tb_n_insns(block));
}

static void report(uint64_t plugin, unsigned processor, int64_t number, uint64_t first,
                   uint64_t second)
{
    (void)plugin, (void)processor, (void)number, (void)first;
    if (second == BENCH_REPORT)
        fprintf(stderr, "instructions %" PRIu64 "\n", count - skipped);
    else if (second == BENCH_PAUSE)
        paused_at = count;
    else if (second == BENCH_RESUME)
        skipped += count - paused_at;
}

int qemu_plugin_install(uint64_t plugin, const void *information, int argc, char **argv)
{
    (void)information, (void)argc, (void)argv;
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, instrument);
    qemu_plugin_register_vcpu_syscall_cb(plugin, report);
    return 0;
}
