/*
 * A program that uses a virtual Adreno's node by its ioctls. test_command.py runs it, with the name
 * of a group of tests and the switches that the group expects.
 */
#include "drm/msm/description.h"
#include "drm/msm/uapi.h"

#include <errno.h>
#include <fcntl.h>
#include <libudev.h>
#include <linux/dma-buf.h>
#include <poll.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#define NODE "/dev/dri/renderD128"
#define PAGE 4096
#define RESULT 100 /* the word that a job writes */
#define FOREVER ((struct drm_msm_timespec){.tv_sec = INT32_MAX})

static int node;

struct buffer {
    uint32_t handle, address, *words;
};

static int call(unsigned long request, void *argument)
{
    return ioctl(node, request, argument) ? errno : 0;
}

static struct buffer create(void)
{
    struct drm_msm_gem_new request = {.size = PAGE, .flags = MSM_BO_WC};
    assert_int_equal(call(DRM_IOCTL_MSM_GEM_NEW, &request), 0);
    struct drm_msm_gem_info address = {.handle = request.handle, .info = MSM_INFO_GET_IOVA};
    struct drm_msm_gem_info offset = {.handle = request.handle, .info = MSM_INFO_GET_OFFSET};
    assert_int_equal(call(DRM_IOCTL_MSM_GEM_INFO, &address), 0);
    assert_int_equal(call(DRM_IOCTL_MSM_GEM_INFO, &offset), 0);
    void *words = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, node, (off_t)offset.value);
    assert_ptr_not_equal(words, MAP_FAILED);
    return (struct buffer){request.handle, (uint32_t)address.value, words};
}

struct job {
    struct buffer buffer;
    struct drm_msm_gem_submit_bo list[2];
    struct drm_msm_gem_submit_cmd stream;
    struct drm_msm_gem_submit submit;
};

static void prepare(struct job *job)
{
    struct buffer buffer = create();
    buffer.words[0] = msm_command_packet(MSM_CP_MEM_WRITE, 2);
    buffer.words[1] = buffer.address + 4 * RESULT;
    buffer.words[2] = 1;
    *job = (struct job){.buffer = buffer,
                        .list = {{.flags = MSM_SUBMIT_BO_WRITE, .handle = buffer.handle}},
                        .stream = {.type = MSM_SUBMIT_CMD_BUF, .size = 12},
                        .submit = {.flags = MSM_PIPE_3D0,
                                   .nr_bos = 1,
                                   .nr_cmds = 1,
                                   .bos = (uintptr_t)job->list,
                                   .cmds = (uintptr_t)&job->stream}};
}

static int submit(struct job *job)
{
    return call(DRM_IOCTL_MSM_GEM_SUBMIT, &job->submit);
}

static int wait_for(const struct job *job)
{
    return call(DRM_IOCTL_MSM_WAIT_FENCE,
                &(struct drm_msm_wait_fence){.fence = job->submit.fence, .timeout = FOREVER});
}

static uint64_t faults(void)
{
    struct drm_msm_param query = {.pipe = MSM_PIPE_3D0, .param = MSM_PARAM_FAULTS};
    assert_int_equal(call(DRM_IOCTL_MSM_GET_PARAM, &query), 0);
    return query.value;
}

static void plain_libudev_finds_the_node(void **state UTIL_UNUSED)
{
    struct udev *udev = udev_new();
    struct udev_enumerate *search = udev_enumerate_new(udev);
    udev_enumerate_add_match_subsystem(search, "drm");
    udev_enumerate_scan_devices(search);
    struct udev_list_entry *entry = udev_enumerate_get_list_entry(search);
    assert_non_null(entry);
    struct udev_device *device =
        udev_device_new_from_syspath(udev, udev_list_entry_get_name(entry));
    assert_string_equal(udev_device_get_devnode(device), NODE);
    assert_string_equal(udev_device_get_driver(udev_device_get_parent(device)), "msm");
    udev_device_unref(device);
    udev_enumerate_unref(search);
    udev_unref(udev);
}

static void plain_work_runs_only_when_awaited(void **state UTIL_UNUSED)
{
    struct job job;
    prepare(&job);
    job.submit.flags |= MSM_SUBMIT_FENCE_FD_OUT;
    assert_int_equal(submit(&job), 0);
    struct pollfd fence = {.fd = job.submit.fence_fd, .events = POLLIN};
    struct drm_msm_gem_cpu_prep ask = {.handle = job.buffer.handle,
                                       .op = MSM_PREP_READ | MSM_PREP_NOSYNC};
    assert_int_equal(call(DRM_IOCTL_MSM_GEM_CPU_PREP, &ask), EBUSY);
    assert_int_equal(poll(&fence, 1, 20), 0);
    assert_int_equal(job.buffer.words[RESULT], 0);
    /* The job keeps its buffer, and so does the mapping. */
    assert_int_equal(
        call(DRM_IOCTL_GEM_CLOSE, &(struct drm_gem_close){.handle = job.buffer.handle}), 0);
    assert_int_equal(wait_for(&job), 0);
    assert_int_equal(job.buffer.words[RESULT], 1);
    assert_int_equal(poll(&fence, 1, 0), 1);
}

static void plain_wrong_submits_are_refused(void **state UTIL_UNUSED)
{
    static const int errors[] = {EINVAL, EINVAL,   EINVAL, EINVAL, EINVAL, EINVAL,
                                 ENOENT, EALREADY, EFAULT, EINVAL, EBUSY};
    for (size_t i = 0; i < UTIL_COUNT(errors); i++) {
        struct job job;
        prepare(&job);
        job.submit.flags = i == 0   ? 0
                           : i == 9 ? MSM_PIPE_3D0 | MSM_SUBMIT_FENCE_FD_IN
                                    : MSM_PIPE_3D0;
        job.submit.fence_fd = node;
        job.list[0].handle += i == 1 ? 1000 : 0;
        job.list[0].flags *= i != 2;
        job.stream.size = i == 3 ? 10 : i == 4 ? PAGE + 4 : 12;
        job.stream.submit_idx = i == 5;
        job.submit.queueid = i == 6;
        job.list[1] = job.list[0];
        job.submit.nr_bos += i == 7;
        job.submit.cmds *= i != 8;
        call(DRM_IOCTL_MSM_GEM_MADVISE,
             &(struct drm_msm_gem_madvise){.handle = job.buffer.handle, .madv = i == 10});
        assert_int_equal(submit(&job), errors[i]);
    }
    assert_int_equal(call(DRM_IOCTL_MSM_WAIT_FENCE, &(struct drm_msm_wait_fence){.fence = 999}),
                     EINVAL);
    assert_int_equal(call(DRM_IOCTL_MSM_GEM_NEW, &(struct drm_msm_gem_new){.size = PAGE}), EINVAL);
    assert_ptr_equal(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, node, create().address), MAP_FAILED);
}

static void plain_relocations_and_sync_objects(void **state UTIL_UNUSED)
{
    struct job job;
    struct drm_syncobj_create object = {0};
    struct drm_msm_gem_submit_reloc reloc = {.submit_offset = 4, .reloc_offset = 4 * RESULT};
    assert_int_equal(call(DRM_IOCTL_SYNCOBJ_CREATE, &object), 0);
    struct drm_syncobj_wait wait = {.handles = (uintptr_t)&object.handle, .count_handles = 1};
    assert_int_equal(call(DRM_IOCTL_SYNCOBJ_WAIT, &wait), EINVAL);
    struct drm_msm_gem_submit_syncobj signal = {.handle = object.handle};
    prepare(&job);
    job.buffer.words[1] = 0;
    job.stream.relocs = (uintptr_t)&reloc;
    job.stream.nr_relocs = job.submit.nr_out_syncobjs = 1;
    job.submit.flags |= MSM_SUBMIT_SYNCOBJ_OUT;
    job.submit.out_syncobjs = (uintptr_t)&signal;
    job.submit.syncobj_stride = sizeof(signal);
    assert_int_equal(submit(&job), 0);
    assert_int_equal(call(DRM_IOCTL_SYNCOBJ_WAIT, &wait), ETIME);
    wait.timeout_nsec = INT64_MAX;
    assert_int_equal(call(DRM_IOCTL_SYNCOBJ_WAIT, &wait), 0);
    assert_int_equal(job.buffer.words[RESULT], 1);
}

static void plain_another_process_imports_a_buffer(void **state UTIL_UNUSED)
{
    struct job job;
    prepare(&job);
    struct drm_prime_handle prime = {.handle = job.buffer.handle, .flags = DRM_RDWR};
    assert_int_equal(call(DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime), 0);
    assert_int_equal(call(DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime), 0);
    assert_int_equal(prime.handle, job.buffer.handle);
    assert_int_equal(lseek(prime.fd, 0, SEEK_END), PAGE);
    assert_int_equal(submit(&job), 0);
    int status;
    pid_t child = fork();
    if (child == 0) {
        node = open(NODE, O_RDWR);
        const uint32_t *words = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, prime.fd, 0);
        _exit(call(DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime) || prime.handle != 1 || words[RESULT] ||
              ioctl(prime.fd, DMA_BUF_IOCTL_SYNC, &(struct dma_buf_sync){DMA_BUF_SYNC_READ}) ||
              words[RESULT] != 1);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void unawaited(void **state UTIL_UNUSED)
{
    struct job job;
    prepare(&job);
    job.submit.flags |= MSM_SUBMIT_FENCE_FD_OUT;
    assert_int_equal(submit(&job), 0);
    assert_int_equal(poll(&(struct pollfd){.fd = job.submit.fence_fd, .events = POLLIN}, 1, -1), 1);
    assert_int_equal(job.buffer.words[RESULT], 1);
}

static void violating(void **state UTIL_UNUSED)
{
    struct job job;
    prepare(&job);
    job.buffer.words[1] += PAGE;
    assert_int_equal(submit(&job), 0);
    assert_int_equal(wait_for(&job), 0);
    assert_int_equal(faults(), 1);
}

static void failing(void **state UTIL_UNUSED)
{
    for (int i = 1; i <= 4; i++) {
        struct drm_msm_gem_new request = {.size = 400 << 10, .flags = MSM_BO_WC};
        assert_int_equal(call(DRM_IOCTL_MSM_GEM_NEW, &request), i == 2 ? EIO : i == 4 ? ENOMEM : 0);
    }
}

static void interrupted_then_unplugged(void **state UTIL_UNUSED)
{
    static const int errors[] = {0, EINTR, 0, 0, EINTR, ENODEV, ENODEV};
    for (size_t i = 0; i < UTIL_COUNT(errors); i++)
        assert_int_equal(call(DRM_IOCTL_VERSION, &(struct drm_version){0}), errors[i]);
}

static void hanging(void **state UTIL_UNUSED)
{
    for (unsigned i = 0; i < 2; i++) {
        struct job job;
        prepare(&job);
        assert_int_equal(submit(&job), 0);
        assert_int_equal(wait_for(&job), 0);
        assert_int_equal(job.buffer.words[RESULT], i);
        assert_int_equal(faults(), 1);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_libudev_finds_the_node),
        cmocka_unit_test(plain_work_runs_only_when_awaited),
        cmocka_unit_test(plain_wrong_submits_are_refused),
        cmocka_unit_test(plain_relocations_and_sync_objects),
        cmocka_unit_test(plain_another_process_imports_a_buffer),
        cmocka_unit_test(unawaited),
        cmocka_unit_test(violating),
        cmocka_unit_test(failing),
        cmocka_unit_test(interrupted_then_unplugged),
        cmocka_unit_test(hanging),
    };
    node = open(NODE, O_RDWR);
    cmocka_set_test_filter(argc > 1 ? argv[1] : "plain_*");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
